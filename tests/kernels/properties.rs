//! Random shapes, strides, axes and data, from fixed seeds, for every op and type.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::cuts::{Bags, Cuts};
use crate::harness::effort;
use crate::labels::Labels;
use crate::layout::{Layout, layouts};
use crate::moving::Moving;
use crate::pairs::{PAIRS, Pair};
use crate::parts::Parts;
use crate::values::{Data, STYLES};

/// Inputs at least this large are shared between threads.
pub const THREADED_BYTES: usize = 2 << 20;

/// Its seed follows from the names.
pub fn runner(op: &str, type_name: &str, cases: u32) -> TestRunner {
    let name = op.bytes().chain(type_name.bytes());
    let rng_seed = RngSeed::Fixed(
        name.fold(0u64, |seed, byte| seed.wrapping_mul(131) + u64::from(byte) % 131),
    );
    TestRunner::new(Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    })
}

fn for_random_inputs(
    pair: Pair,
    cases: u32,
    layouts: impl Strategy<Value = Layout>,
    check: impl Fn(Pair, &Data, &Layout, u64),
) {
    let outcome = runner(pair.op, pair.type_name, cases).run(
        &(layouts, select(&STYLES[..]), proptest::num::u64::ANY),
        |(layout, style, seed)| {
            check(
                pair.with_parameter(seed),
                &Data::random(pair.element, layout.span(), style, seed),
                &layout,
                seed,
            );
            Ok(())
        },
    );
    outcome.unwrap();
}

fn check_pair(pair: Pair) {
    for (cases, max_size) in effort([(150, 2000), (20, 80_000)], [(16, 1000), (2, 10_000)]) {
        for_random_inputs(pair, cases, layouts(max_size, false), |pair, data, layout, _| {
            drop(pair.check(data, layout))
        });
    }
    let large = layouts(2 * THREADED_BYTES / pair.element.bytes, true);
    // Checking that many narrow elements is slow, so `u8` stands for them.
    let cases = if pair.element.bytes >= 4 { 1 } else { u32::from(pair.type_name == "u8") };
    for_random_inputs(pair, effort(cases, 0), large, |pair, data, layout, _| {
        drop(pair.check_threads(data, layout))
    });
}

/// Makes the parts of an axis from its length, the elements that they should have in all, and a seed.
pub type RandomParts<P> = fn(usize, usize, u64) -> P;

/// The layout with one axis reduced, mostly its longest, and parts of that with about `elements` in all.
pub fn parted<P>(
    layout: &Layout,
    elements: usize,
    seed: u64,
    random: RandomParts<P>,
) -> (Layout, P) {
    let rank = layout.shape.len();
    let longest = (0..rank).max_by_key(|&axis| layout.shape[axis]).unwrap();
    let axis = if seed >> 8 & 3 == 0 { (seed >> 10) as usize % rank } else { longest };
    let layout = Layout::strided(&layout.shape, &layout.strides, &[axis]);
    let lines: usize = layout.axes(false).iter().map(|axis| axis.0.max(1)).product();
    let parts = random(layout.shape[axis], elements / lines + 1, seed);
    (layout, parts)
}

/// An emulator runs so many small and large cases.
fn check_parts_of_pair<P: Parts>(pair: Pair, random: RandomParts<P>, [small, large]: [u32; 2]) {
    for (cases, max_size) in effort([(50, 2000), (5, 40_000)], [(small, 1000), (large, 5000)]) {
        let layouts = layouts(max_size, false).prop_filter("no axis", |it| !it.shape.is_empty());
        for_random_inputs(pair, cases, layouts, |pair, data, layout, seed| {
            let (layout, parts) = parted(layout, max_size, seed, random);
            pair.check_parts(data, &layout, &parts);
        });
    }
    // Threads see only the layout and the size of an element.
    let (size, cases) = (THREADED_BYTES / pair.element.bytes, u32::from(pair.type_name == "f64"));
    for_random_inputs(
        pair,
        effort(cases, 0),
        layouts(2 * size, true),
        |pair, data, layout, seed| {
            let (layout, parts) = parted(layout, size, seed, random);
            pair.check_parts_on_threads(data, &layout, &parts);
        },
    );
}

fn check_op(op: &str, check: fn(Pair)) {
    let pairs: Vec<_> = PAIRS.iter().copied().filter(|pair| pair.op == op).collect();
    assert!(!pairs.is_empty());
    pairs.into_iter().for_each(check);
}

/// Five tests for each op, on all of its types and filters. Every op takes `u8`.
macro_rules! property_test {
    ($op:ident, $function:ident, u8, $element:ty) => {
        mod $function {
            #[test]
            fn along_axes() {
                super::check_op(stringify!($op), super::check_pair);
            }

            #[test]
            fn in_slices() {
                super::check_op(stringify!($op), |it| {
                    super::check_parts_of_pair(it, super::Cuts::random, [6, 1])
                });
            }

            #[test]
            fn in_bags() {
                super::check_op(stringify!($op), |it| {
                    super::check_parts_of_pair(it, super::Bags::random, [2, 0])
                });
            }

            #[test]
            fn in_groups() {
                super::check_op(stringify!($op), |it| {
                    super::check_parts_of_pair(it, super::Labels::random, [3, 0])
                });
            }

            #[test]
            fn in_scans_and_windows() {
                super::check_op(stringify!($op), |it| {
                    super::check_parts_of_pair(it, super::Moving::random, [2, 0])
                });
            }
        }
    };
    ($($other:tt)*) => {};
}

lanefold::for_each_reduction!(property_test);
