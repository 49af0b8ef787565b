//! Random shapes, strides, axes and data, from fixed seeds, for every op and type.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::harness::effort;
use crate::layout::{Layout, layouts};
use crate::pairs::{PAIRS, Pair};
use crate::values::{Data, STYLES};

/// Inputs at least this large are shared between threads.
const THREADED_BYTES: usize = 2 << 20;

fn for_random_inputs(
    pair: Pair,
    cases: u32,
    layouts: impl Strategy<Value = Layout>,
    check: impl Fn(Pair, &Data, &Layout),
) {
    let name = pair.op.bytes().chain(pair.type_name.bytes());
    let rng_seed = RngSeed::Fixed(
        name.fold(0u64, |seed, byte| seed.wrapping_mul(131) + u64::from(byte) % 131),
    );
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    });
    let outcome = runner.run(
        &(layouts, select(&STYLES[..]), proptest::num::u64::ANY),
        |(layout, style, seed)| {
            check(
                pair.with_parameter(seed),
                &Data::random(pair.element, layout.span(), style, seed),
                &layout,
            );
            Ok(())
        },
    );
    outcome.unwrap();
}

fn check_pair(pair: Pair) {
    for (cases, max_size) in effort([(150, 2000), (20, 80_000)], [(16, 1000), (2, 10_000)]) {
        for_random_inputs(pair, cases, layouts(max_size, false), |pair, data, layout| {
            drop(pair.check(data, layout))
        });
    }
    let large = layouts(2 * THREADED_BYTES / pair.element.bytes, true);
    // Checking that many narrow elements is slow, so `u8` stands for them.
    let cases = if pair.element.bytes >= 4 { 1 } else { u32::from(pair.type_name == "u8") };
    for_random_inputs(pair, effort(cases, 0), large, |pair, data, layout| {
        drop(pair.check_threads(data, layout))
    });
}

fn check_op(op: &str) {
    let pairs: Vec<_> = PAIRS.iter().copied().filter(|pair| pair.op == op).collect();
    assert!(!pairs.is_empty());
    pairs.into_iter().for_each(check_pair);
}

/// A test for each op, on all of its types and gates. Every op takes `u8`.
macro_rules! property_test {
    ($op:ident, $function:ident, u8, $element:ty) => {
        #[test]
        fn $function() {
            check_op(stringify!($op));
        }
    };
    ($($other:tt)*) => {};
}

lanefold::for_each_reduction!(property_test);
