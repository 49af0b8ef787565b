//! The cases for fused work. Their goals are beside other libraries, so `scripts/compare` judges them.

use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;

use lanefold::{
    Isa, Normalization, Normalize, RealElement, View, normalize, op, reduce, reduce_many,
};

use super::own_op::WeightedDistance;
use super::{Case, Contest, Sample, data, name, roof};

pub fn without_floors() -> Vec<Case> {
    let shares = [([32, 32_000], 1), ([8192, 128], 1), ([104_857, 10], 1), ([21, 50_176], 0)];
    let mut cases = Vec::from(
        shares.map(|(shape, axis)| lines::<_, f32>(op::Softmax, shape, axis, ("", |call, _| call))),
    );
    for shape in [[1365, 768], [16_384, 64]] {
        cases.extend([
            lines::<_, f32>(
                op::LayerNorm { eps: 1e-5 },
                shape,
                1,
                (" scaled and shifted", |call, row| call.scale(row).shift(row)),
            ),
            lines::<_, f32>(
                op::RmsNorm { eps: 1e-6 },
                shape,
                1,
                (" scaled", |call, row| call.scale(row)),
            ),
        ]);
    }
    cases.extend([
        lines::<_, f32>(op::QuantizeI8, [1365, 768], 1, ("", |call, _| call)),
        three_inputs(349_520),
        described([32_768, 16]),
    ]);
    cases
}

type Call<'a, O, T> = Normalize<'a, O, T, <O as Normalization<T>>::Output>;

/// A label, and the steps that give a call a row as its scale or its shift.
type Steps<O, T> = (&'static str, for<'a> fn(Call<'a, O, T>, &'a [T]) -> Call<'a, O, T>);

/// Into a given output, against the roof.
pub fn lines<O: Normalization<T>, T: Sample + RealElement>(
    op: O,
    shape: [usize; 2],
    axis: isize,
    (label, steps): Steps<O, T>,
) -> Case {
    let (name, len) = (name::<T>(&op, &shape, label, &[axis]), shape[0] * shape[1]);
    against_roof(name, len * size_of::<T>(), len * size_of::<O::Output>(), move || {
        let (elements, row) = (data::<T>(len), data::<T>(shape[1]));
        let output = RefCell::new(
            normalize(op, &View::new(&elements, &shape).unwrap()).serial().run().unwrap(),
        );
        move |isa| {
            let x = View::new(black_box(&elements), &shape).unwrap();
            let call = steps(normalize(op, &x).axis(axis).isa(isa).serial(), &row);
            call.run_into(&mut black_box(&output).borrow_mut().view_mut()).unwrap();
        }
    })
}

fn three_inputs(len: usize) -> Case {
    against_roof(format!("WeightedDistance f32 {len}"), 12 * len, 4, move || {
        let all = data::<f32>(3 * len);
        move |isa| {
            let [x, y, weights] = [0, 1, 2].map(|at| &black_box(&all)[at * len..][..len]);
            black_box(
                reduce_many(WeightedDistance, (x, y, weights)).isa(isa).serial().scalar().unwrap(),
            );
        }
    })
}

/// Three statistics of each column, with 5% of the elements NaN.
fn described(shape: [usize; 2]) -> Case {
    let (len, name) = (
        shape[0] * shape[1],
        name::<f64>(&format_args!("SkipNan(Count, MeanVar, MinMax)"), &shape, "", &[0]),
    );
    against_roof(name, 8 * len, 40 * shape[1], move || {
        let holes = data::<f64>(len).into_iter().zip(data::<u8>(len));
        let table =
            Vec::from_iter(holes.map(|(x, noise)| if noise % 20 == 7 { f64::NAN } else { x }));
        move |isa| {
            let (ops, x) = (
                (op::Count, op::MeanVar { ddof: 1 }, op::MinMax),
                View::new(black_box(&table), &shape).unwrap(),
            );
            black_box(reduce(op::SkipNan(ops), &x).axis(0).isa(isa).serial().run().unwrap());
        }
    })
}

pub fn against_roof<F: Fn(Isa) + 'static>(
    name: String,
    read: usize,
    written: usize,
    prepare: impl Fn() -> F + 'static,
) -> Case {
    let contest = move || Contest {
        ours: Box::new(prepare()),
        rivals: roof::routines(&Rc::new(data::<u8>(read)), read, written),
    };
    Case { name, bytes: read, rival: "roof", floor: None, prepare: Box::new(contest) }
}
