//! Calls from many threads at once, from inside rayon, and with an op that panics.

use std::panic::{AssertUnwindSafe, catch_unwind};

use lanefold::{Slices, View, broadcast, op, reduce, reduce_all_pairs, reduce_pair, reduce_slices};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::child::in_child;
use crate::noise;

pub const CALLS: usize = 7;

/// The bits of one of some calls, which cover every family and are large enough to share.
pub fn bits(data: &[f32], call: usize) -> Vec<u32> {
    let x = &View::new(data, &[data.len() / 256, 256]).unwrap();
    let few = &x.slice_axis(0, ..4, 1).unwrap();
    let offsets = Vec::from_iter((0..3000).chain([data.len()]));
    let results = match call % CALLS {
        0 => reduce(op::Sum, x).run(),
        1 => reduce(op::Sum, x).axis(1).run(),
        2 => reduce_slices(op::Sum, data, 0, Slices::offsets(&offsets)).run(),
        3 => reduce_pair(op::Euclidean, x, &data[..256]).axis(0).run(),
        4 => reduce_all_pairs(op::Euclidean, few, x).run(),
        5 => reduce_all_pairs(op::Euclidean, few, x).smallest(5).map(|nearest| nearest.0),
        _ => broadcast(op::Sub, x, &data[..256]).run(),
    };
    bytemuck::cast_slice(results.unwrap().as_slice()).to_vec()
}

pub fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

#[test]
fn callers_on_any_threads_get_the_same_bits() {
    in_child(|| {
        let data = &noise(600 << 10);
        let expected = pool(1).install(|| Vec::from_iter((0..CALLS).map(|call| bits(data, call))));
        let check =
            &|call: usize| assert!(bits(data, call) == expected[call % CALLS], "call {call}");
        let (two, five) = (&pool(2), &pool(5));
        std::thread::scope(|scope| {
            for first in 0..4 {
                let calls = move || first..first + CALLS;
                scope.spawn(move || calls().for_each(check));
                scope.spawn(move || calls().into_par_iter().for_each(check));
                scope.spawn(move || five.install(|| calls().into_par_iter().for_each(check)));
                // Each pool's threads wait for the other's.
                let (outer, inner) = if first % 2 == 0 { (two, five) } else { (five, two) };
                let nested = move |call| inner.install(|| check(call));
                scope.spawn(move || outer.install(|| calls().into_par_iter().for_each(nested)));
            }
        });
    });
}

lanefold::reductions! {
    /// A sum that must not be negative.
    op Fragile {
        types { f32 => { lane: f32, output: f32 } }
        state = V;

        fn identity() -> State { V::splat(-0.0) }
        fn step(sum: State, x: V) -> State { sum + x }
        fn merge(a: State, b: State) -> State { a + b }

        fn finish(sum: State) -> Output {
            assert!(sum.get() >= 0.0, "a fragile sum broke");
            sum.get()
        }
    }
}

#[test]
fn a_panic_in_a_users_op_reaches_the_caller_and_leaves_the_pool_working() {
    in_child(|| {
        let offsets = Vec::from_iter((0..=4096).map(|row| row * 256));
        for (pool, row) in [(pool(1), 9), (pool(3), 0), (pool(3), 2000), (pool(3), 4095)] {
            let (mut data, mut output) = (vec![1f32; 1 << 20], vec![7.0; 4096]);
            data[row * 256] = -1000.0;
            let x = &View::new(&data, &[4096, 256]).unwrap();
            let (rows, slices) = (reduce(Fragile, x).axis(1), Slices::offsets(&offsets));
            let calls: [&mut (dyn FnMut() + Send); 3] =
                [&mut || _ = rows.run(), &mut || _ = rows.run_into(&mut output), &mut || {
                    _ = reduce_slices(Fragile, &data, 0, slices).run()
                }];
            for call in calls {
                let panic = catch_unwind(AssertUnwindSafe(|| pool.install(call))).unwrap_err();
                assert_eq!(panic.downcast_ref(), Some(&"a fragile sum broke"));
            }
            assert!(output[row] == 7.0 && output.iter().all(|sum| [7.0, 256.0].contains(sum)));
            assert_eq!(pool.install(|| reduce(Fragile, x).scalar()), Ok(1_047_575.0));
        }
    });
}
