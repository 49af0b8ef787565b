//! The cases for groups, gathers and filters. Most of their goals are beside other libraries, so `scripts/compare` judges them.

use std::cell::RefCell;
use std::hint::black_box;

use lanefold::{
    Groups, Reduction, Slices, View, op, reduce_all_pairs, reduce_groups, reduce_slices,
};

use super::fused::against_roof;
use super::sample::below;
use super::{Case, Contest, Sample, data, name};

pub fn with_floors() -> Vec<Case> {
    vec![among([100_000, 384], 20)]
}

pub fn without_floors() -> Vec<Case> {
    let line = [1 << 19, 1];
    let mut cases =
        Vec::from([4, 1000, 100_000].map(|count| groups::<_, f64>(op::Sum, line, count, EVEN)));
    cases.extend([
        groups::<_, f64>(op::Var { ddof: 0 }, line, 1000, EVEN),
        groups::<_, f64>(op::Sum, line, 1000, SORTED),
        groups::<_, f64>(op::Sum, line, 1000, SKEWED),
        groups::<_, f64>(op::Sum, [1 << 24, 1], 10_000_000, EVEN),
        groups::<_, f32>(op::Sum, [16_384, 64], 64, EVEN),
        groups::<_, f32>(op::Mean, [349_525, 3], 16, EVEN),
        bags([100_000, 128], [256, 32]),
    ]);
    cases
}

/// A name, and what changes random labels.
type Labelling = (&'static str, fn(&mut [i64]));

const EVEN: Labelling = ("", |_| {});
const SORTED: Labelling = (" sorted", <[i64]>::sort_unstable);
const SKEWED: Labelling = (" skewed", |labels| labels.iter_mut().for_each(|it| *it >>= *it % 11));

/// Into a given output, against a roof that also reads the labels.
fn groups<O: Reduction<T>, T: Sample>(
    op: O,
    shape: [usize; 2],
    count: usize,
    (kind, arrange): Labelling,
) -> Case {
    let name = name::<T>(&op, &shape, &format!(" in {count}{kind} groups"), &[0]);
    let read = shape[0] * (shape[1] * size_of::<T>() + size_of::<i64>());
    against_roof(name, read, count * shape[1] * size_of::<O::Output>(), move || {
        let (elements, mut labels) = (data::<T>(shape[0] * shape[1]), below(count, shape[0]));
        arrange(&mut labels);
        let x = View::new(&elements, &shape).unwrap();
        let output = RefCell::new(
            reduce_groups(op, &x, 0, Groups::labels(&labels, count)).serial().run().unwrap(),
        );
        move |isa| {
            let x = View::new(black_box(&elements), &shape).unwrap();
            let call = reduce_groups(op, &x, 0, Groups::labels(&labels, count)).isa(isa).serial();
            call.run_into(&mut black_box(&output).borrow_mut().view_mut()).unwrap();
        }
    })
}

/// Against a roof that reads as many bytes in order.
fn bags(shape: [usize; 2], [count, len]: [usize; 2]) -> Case {
    let name = name::<f32>(&op::Sum, &shape, &format!(" in {count} bags of {len}"), &[0]);
    against_roof(name, 4 * count * len * shape[1], 4 * count * shape[1], move || {
        let (table, ids) = (data::<f32>(shape[0] * shape[1]), below(shape[0], count * len));
        let offsets = Vec::from_iter((0..=ids.len()).step_by(len));
        move |isa| {
            let table = View::new(black_box(&table), &shape).unwrap();
            let call = reduce_slices(op::Sum, &table, 0, Slices::offsets(&offsets)).take(&ids);
            black_box(call.isa(isa).serial().run().unwrap());
        }
    })
}

/// The ten best of one row in so many, against only the products of those rows.
fn among(shape: [usize; 2], one_in: usize) -> Case {
    let prepare = move || {
        let (query, corpus): (&[f32], &[f32]) =
            (data(shape[1]).leak(), data(shape[0] * shape[1]).leak());
        let flags: &[bool] =
            Vec::from_iter(below(one_in, shape[0]).into_iter().map(|it| it == 0)).leak();
        let ours = move |isa| {
            let corpus = View::new(black_box(corpus), &shape).unwrap();
            let call = reduce_all_pairs(op::Dot, query, &corpus).among(flags);
            black_box(call.isa(isa).serial().largest(10).unwrap());
        };
        let kept =
            Vec::from_iter(corpus.chunks(shape[1]).zip(flags).filter(|it| *it.1).map(|it| it.0));
        let each_row = move || kept.iter().for_each(|row| _ = black_box(lanefold::dot(query, row)));
        Contest { ours: Box::new(ours), rivals: vec![Box::new(each_row)] }
    };
    Case {
        name: name::<f32>(&op::Dot, &shape, &format!(" among 1 in {one_in}"), &[1]),
        bytes: 4 * shape[0] * shape[1] / one_in,
        rival: "dot",
        floor: Some(100),
        prepare: Box::new(prepare),
    }
}
