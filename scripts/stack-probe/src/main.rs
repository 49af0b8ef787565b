//! Runs the ops with the largest states and the longest steps, on a thread with as many KiB of stack as
//! the argument says. Their data needs a retry wherever the op has one. An overflow aborts.

use std::fmt::Debug;

use lanefold::num_complex::Complex64;
use lanefold::{
    Accumulator, Element, Groups, Isa, PairReduction, Reduction, Slices, View, Windows, broadcast,
    broadcast_in_place, normalize, op, reduce, reduce_all_pairs, reduce_groups, reduce_pair,
    reduce_slices, reduce_windows, select,
};

const SHAPES: [[usize; 2]; 4] = [[1, 64], [128, 2], [70, 40], [3, 2100]];

/// Calls `call` with each shape, full of `value`, each axis, and each instruction set.
fn each_input<T: Element>(op: &dyn Debug, value: T, call: impl Fn(&View<'_, T>, isize, Isa)) {
    for &isa in Isa::ALL.iter().filter(|isa| isa.is_available()) {
        println!("{op:?} of {} on {isa}", std::any::type_name::<T>());
        for shape in SHAPES {
            let data = vec![value; shape[0] * shape[1]];
            (0..2).for_each(|axis| call(&View::new(&data, &shape).unwrap(), axis, isa));
        }
    }
}

fn slices() -> Slices<'static> {
    Slices::offsets(&[0, 1, 3, 9, 30, 130, 3000])
}

fn one_input<O: Reduction<T>, T: Element>(op: O, value: T) {
    each_input(&op, value, |x, axis, isa| {
        _ = reduce(op, x).axis(axis).isa(isa).run();
        _ = reduce_slices(op, x, axis, slices()).isa(isa).run();
        let labels = Vec::from_iter((0..x.shape()[axis as usize]).map(|at| at % 2));
        _ = reduce_groups(op, x, axis, Groups::labels(&labels, 2)).isa(isa).run();
        _ = reduce_slices(op, x, axis, slices()).take(&labels).isa(isa).run();
        _ = reduce_windows(op, x, axis, Windows::centered(150)).isa(isa).run();
        let mut batches = Accumulator::new(op).axis(axis).isa(isa);
        _ = batches.update(x).and(batches.update(x)).and(batches.finish());
    });
}

fn masked<O: Reduction<T>, T: Element>(op: O, value: T) {
    each_input(&op, value, |x, axis, isa| {
        _ = reduce_slices(op, x, axis, slices()).mask(&[true]).isa(isa).run();
        let windows = Windows::ranges(&[[0, 9], [1, 3000]]);
        _ = reduce_windows(op, x, axis, windows).min_count(2).mask(&[true]).isa(isa).run();
    });
}

fn two_inputs<O: PairReduction<T, Output: PartialOrd + Default>, T: Element>(op: O, value: T) {
    each_input(&op, value, |x, axis, isa| {
        _ = reduce_pair(op, x, x).axis(axis).isa(isa).run();
        let few = x.slice_axis(1 - axis, ..x.shape()[1 - axis as usize].min(6), 1).unwrap();
        _ = reduce_all_pairs(op, &few, &few).axis(axis).isa(isa).smallest(2);
    });
}

fn every_call() {
    let huge = Complex64::new(f64::MAX, f64::NAN);
    one_input(op::Sum, u8::MAX);
    one_input(op::Prod, huge);
    one_input(op::Var { ddof: 0 }, f32::NAN);
    one_input(op::Var { ddof: 0 }, u64::MAX);
    one_input(op::LpNorm { p: 1.5 }, 0f32);
    one_input(op::LogSumExp, 1e9f64);
    masked(op::ArgMinMax, 1u8);
    masked(op::Std { ddof: 0 }, huge);
    two_inputs(op::CosineDistance, 1f64);
    two_inputs(op::Dot, i64::MAX);
    two_inputs(op::Correlation, f64::MAX);
    each_input(&"a tuple", f32::NAN, |x, axis, isa| {
        let (ops, large) =
            ((op::Var { ddof: 0 }, op::LpNorm { p: 1.5 }), x.insert_axis(0).unwrap());
        let large = large.broadcast_to(&[30, x.shape()[0], x.shape()[1]]).unwrap();
        _ = reduce(ops, &large).axis(axis + 1).isa(isa).serial().run();
        _ = reduce_slices(ops, &large, axis + 1, slices()).isa(isa).serial().run();
    });
    each_input(&"normalize", f64::MAX, |x, axis, isa| {
        _ = normalize(op::LogSoftmax, x).axis(axis).isa(isa).run_with_statistics();
        _ = normalize(op::LayerNorm { eps: 0.0 }, x)
            .axis(axis)
            .scale(x)
            .isa(isa)
            .run_with_statistics();
    });
    each_input(&"selection", f64::NAN, |x, axis, isa| {
        let (median, long) = (op::SkipNan(op::Median), x.insert_axis(0).unwrap());
        let long = long.broadcast_to(&[2, x.shape()[0], x.shape()[1]]).unwrap();
        _ = reduce(median, x).axis(axis).isa(isa).run();
        _ = reduce(median, &long).mask(&View::new(&[true; 2], &[2, 1, 1]).unwrap()).isa(isa).run();
        _ = reduce_windows(median, x, axis, Windows::centered(150)).isa(isa).run();
        _ = select(x).axis(axis).isa(isa).largest(4);
        let rising = Vec::from_iter(0..x.shape()[1] as i64);
        _ = select(&rising).isa(isa).quantiles(&[0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9]);
    });
    each_input(&op::Div, huge, |x, _, isa| {
        let mut y = broadcast(op::Div, x, x).isa(isa).run().unwrap();
        broadcast_in_place(op::Div, &mut y, x).isa(isa).run().unwrap();
    });
}

fn main() {
    let kib: usize = std::env::args().nth(1).and_then(|it| it.parse().ok()).expect("a size in KiB");
    std::thread::Builder::new().stack_size(kib << 10).spawn(every_call).unwrap().join().unwrap();
}
