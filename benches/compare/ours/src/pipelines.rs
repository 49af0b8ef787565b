//! The jobs of `driver/pipelines.py`, as a user would write them.

use lanefold::op::SkipNan;
use lanefold::{
    Array, Error, Groups, View, Windows, broadcast, normalize, op, reduce, reduce_all_pairs,
    reduce_groups, reduce_windows, scan, select,
};
use worker::{Case, EPS, Numbers, Way, way};

use crate::view;

const ROUNDS: usize = 10;

pub fn transformer(case: &'static Case) -> Way {
    let inputs: [View<f32>; 7] = std::array::from_fn(|number| view(&case.inputs[number]));
    let call = move || -> Result<_, Error> {
        let [first, second, scale, shift, scores, logits, draws] = &inputs;
        let norm = |x| normalize(op::LayerNorm { eps: EPS }, x).scale(scale).shift(shift).run();
        let block = [norm(first)?, norm(second)?, normalize(op::Softmax, scores).run()?];

        let (values, ids) = select(logits).axis(1).largest(case.kept)?;
        let running = scan(op::Sum, &normalize(op::Softmax, &values).run()?, 1).run()?;
        let below = broadcast(op::Less, &running, draws).run()?;
        let places = reduce(op::CountNonzero, &below).axis(1).run()?;
        let tokens = ids.rows().zip(places.iter()).map(|(ids, &place)| ids[place as usize]);
        Ok((Vec::from(block.map(Array::into_vec)), Vec::from_iter(tokens)))
    };
    way("its calls", move || call().unwrap())
}

pub fn k_means(case: &'static Case) -> Way {
    let (points, count) = (view::<f32>(&case.inputs[0]), case.parts[0]);
    let round = move |points: &View<f32>, centres: &View<f32>| {
        let (_, labels) = reduce_all_pairs(op::SquaredEuclidean, points, centres).smallest(1)?;
        reduce_groups(op::Mean, points, 0, Groups::labels(labels.as_slice(), count)).run()
    };
    let call = move || {
        let first = round(&points, &points.slice_axis(0, ..count, 1)?)?;
        (1..ROUNDS).try_fold(first, |centres, _| round(&points, &centres.view()))
    };
    way("its calls", move || call().unwrap().into_vec())
}

pub fn table(case: &'static Case) -> Way {
    let (x, labels) = (view::<f64>(&case.inputs[0]), case.inputs[1].read::<i64>());
    let (groups, windows) = (Groups::labels(labels, case.parts[0]), Windows::trailing(case.window));
    let call = move || -> Result<_, Error> {
        let ops = (op::Count, op::MeanVar { ddof: 1 }, op::MinMax);
        let description = reduce(SkipNan(ops), &x).axis(0).run()?;
        let quartiles = select(&x).axis(0).skip_nan().quantiles(&[0.25, 0.5, 0.75])?;
        let rest = [
            reduce_groups(SkipNan(op::Mean), &x, 0, groups).run()?,
            reduce_windows(SkipNan(op::Mean), &x, 0, windows).run()?,
            reduce_windows(SkipNan(op::Std { ddof: 1 }), &x, 0, windows).run()?,
        ];
        Ok((description, quartiles, rest))
    };
    Way::new(
        "its calls",
        move || call().unwrap(),
        |(description, quartiles, rest)| {
            let columns = Vec::from_iter(description.iter().zip(quartiles.rows()).map(
                |(&(count, (mean, variance), (min, max)), q)| {
                    [count as f64, mean, variance.sqrt(), min, max, q[0], q[1], q[2]]
                },
            ));
            let by_field = (0..8).flat_map(|field| columns.iter().map(move |it| it[field]));
            (Vec::from_iter(by_field), Vec::from(rest.map(Array::into_vec))).numbers()
        },
    )
}
