//! Scans and windows: the faults that users have reported in other libraries, and the sizes at which the methods change.
//! Random ones are in `properties`.

use half::f16;
use lanefold::op::{self, SkipNan};
use lanefold::{Error, Windows, reduce_windows, scan};

use crate::harness::{ISAS, POOLS, agrees, effort};
use crate::layout::Layout;
use crate::masks::mix;
use crate::moving::{Kind, Moving, REVERSED, SCAN};
use crate::pairs::{PAIRS, Pair};
use crate::values::{Data, STYLES, Style, Value};

/// The results of a call, which must be the same on every instruction set.
macro_rules! results {
    ($call:expr) => {{
        let mut each = ISAS.iter().map(|&isa| $call.isa(isa).run().unwrap().into_vec());
        let first = each.next().unwrap();
        assert!(each.all(|it| {
            it.iter()
                .zip(&first)
                .all(|(a, b)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan())
        }));
        first
    }};
}

#[test]
fn a_scan_is_not_one_running_total() {
    let len = effort(3_000_000, 30_000);
    let (last, exact) =
        (results!(scan(op::Sum, &vec![0.1f32; len], 0))[len - 1], f64::from(0.1f32) * len as f64);
    assert!((f64::from(last) / exact - 1.0).abs() < 1e-6, "{last}");
    assert_eq!(results!(scan(op::Sum, &[f16::from_f32(0.5); 5000], 0))[4999], 2500.0);
}

#[test]
fn a_block_does_not_overflow_by_itself() {
    let factors = [&[0f32][..], &[100.0; 63]].concat();
    assert_eq!(results!(scan(op::Prod, &factors, 0)), [0.0; 64]);
}

#[test]
fn a_scan_has_no_finite_seed() {
    let x = [f32::NEG_INFINITY, f32::NEG_INFINITY, 5.0];
    assert_eq!(results!(scan(op::Max, &x, 0)), x);
    // Every element ties with the identity, whose position is 0.
    let lowest = scan(op::ArgMax, &[f32::NEG_INFINITY; 100], 0).reverse().run().unwrap();
    assert!(lowest.into_vec().into_iter().eq(0..100));
}

#[test]
fn nothing_is_subtracted_out_of_a_window() {
    for &isa in ISAS.iter() {
        let x = [1e12, 1.0, 2.0, 4.0, 7.0, 11.0f64];
        let found =
            reduce_windows(op::Var { ddof: 1 }, &x, 0, Windows::full(3)).isa(isa).run().unwrap();
        for (found, thirds) in found.as_slice()[1..].iter().zip([7.0, 19.0, 37.0]) {
            assert!((found * 3.0 / thirds - 1.0).abs() < 1e-15, "{found}");
        }
    }
    let sums = results!(reduce_windows(
        op::Sum,
        &[1.0, f32::INFINITY, 2.0, 3.0, 4.0],
        0,
        Windows::full(2)
    ));
    assert_eq!(sums, [f32::INFINITY, f32::INFINITY, 5.0, 7.0]);
}

#[test]
fn missing_values_are_counted() {
    let x = [5.0, f32::NAN, 7.0, 8.0, 9.0];
    let peaks =
        results!(reduce_windows(SkipNan(op::Max), &x, 0, Windows::trailing(3)).min_count(3));
    assert!(peaks[..4].iter().all(|it| it.is_nan()) && peaks[4] == 9.0, "{peaks:?}");
}

#[test]
fn only_a_result_that_is_returned_can_overflow() {
    let x = [i64::MAX, 1, -5, 2];
    assert!(matches!(scan(op::Sum, &x, 0).run(), Err(Error::Overflow { .. })));
    assert_eq!(scan(op::Sum, &x[..2], 0).exclusive().run().unwrap().as_slice(), [0, i64::MAX]);
    let sums = reduce_windows(op::Sum, &x, 0, Windows::trailing(3)).min_count(3).run().unwrap();
    assert_eq!(sums.as_slice(), [0, 0, i64::MAX - 4, -2]);
}

/// Zeros follow terms of all sizes, so a carry that rounded below the last result would show.
#[test]
fn a_cumulative_sum_never_decreases() {
    let len = effort(700_000, 9000);
    let term = |at: usize| (mix(at) % 1000) as f32 / 7.0 * [0.0, 0.0, 1e-6, 1.0][mix(at + len) % 4];
    let terms = Vec::from_iter((0..len).map(term));
    for pool in &POOLS[..effort(4, 1)] {
        assert!(pool.install(|| results!(scan(op::Sum, &terms, 0))).is_sorted());
        assert!(
            pool.install(|| results!(scan(op::Sum, &terms, 0).reverse())).iter().rev().is_sorted()
        );
    }
}

/// After a 1, each small term rounds away nearly half a unit. All sums of these terms are exact in `f64`.
#[test]
fn every_sum_is_within_the_bound_of_its_own_terms() {
    let (len, roundoff) = (effort(300_000, 5000), 2f64.powi(-24));
    for period in effort(&[1, 32, 120, 2048, 1 << 20][..], &[120]) {
        let term = |at: usize| {
            if at.is_multiple_of(*period) { 1.0 } else { (63.0 / 64.0 * roundoff) as f32 }
        };
        let terms = Vec::from_iter((0..len).map(term));
        let (ones, small) = (|end: usize| end.div_ceil(*period), f64::from(term(1)));
        for window in effort(&[8, 121, 122, 1100, 70_000, usize::MAX][..], &[121, 1100]) {
            let sums = results!(reduce_windows(op::Sum, &terms, 0, Windows::trailing(*window)));
            for (end, sum) in (1usize..).zip(sums) {
                let (start, sum) = (end.saturating_sub(*window), f64::from(sum));
                let large = ones(end) - ones(start);
                let exact = large as f64 + (end - start - large) as f64 * small;
                assert!(
                    (sum - exact).abs() <= 128.0 * roundoff * exact,
                    "{sum} at {end} in {window}"
                );
            }
        }
    }
}

/// Each method, with enough windows to fill panels and to leave some over.
fn each_method(len: usize) -> impl Iterator<Item = Moving> {
    let windows = [3, 9, 17, 18, 50, 121, 122, 300, 1200].map(Kind::Centered);
    let kinds = [SCAN, REVERSED, Kind::Ranges(20), Kind::Ranges(1500)].into_iter().chain(windows);
    let stepped = [(12, 4), (100, 7)]
        .map(|(window, step)| Moving { step, ..Moving::new(Kind::Full(window), len) });
    let counted = [(40, 25), (300, 200)].map(|(window, min_count)| Moving {
        min_count,
        ..Moving::new(Kind::Trailing(window), len)
    });
    kinds.map(move |kind| Moving::new(kind, len)).chain(stepped).chain(counted)
}

/// The commonest ops have kernels of their own for a contiguous line, which the same line with gaps does not take.
#[test]
fn a_long_line_has_the_same_bits_with_gaps() {
    let len = effort(9001, 2300);
    for (number, pair) in PAIRS.iter().enumerate() {
        let is_common = ["f32", "f64"].contains(&pair.type_name);
        let every = effort(if is_common { 1 } else { 4 }, if is_common { 17 } else { 68 });
        for (case, moving) in
            each_method(len).enumerate().filter(|(case, _)| (number + case) % every == 0)
        {
            let data = Data::random(pair.element, len, STYLES[(number + case) % STYLES.len()], 1);
            let results = pair.check_parts(&data, &Layout::packed(&[len], &[0]), &moving);
            if !pair.is_masked && effort(true, false) {
                let spread = Data::new(pair.element, 2 * len, |at| data.values[at / 2]);
                let layout = &Layout::strided(&[len], &[2], &[0]);
                for &isa in ISAS.iter().filter(|&&isa| agrees(pair.op, isa)) {
                    assert!(
                        pair.run_parts(spread.bytes(), layout, None, &moving, isa) == results,
                        "{pair}, {moving:?}"
                    );
                }
            }
        }
    }
}

/// Lines go side by side where they lie, or staged, and either one block at a time or several.
#[test]
fn each_of_many_lines_has_the_bits_that_it_has_alone() {
    let pairs =
        PAIRS.iter().filter(|it| !it.is_masked && ["f32", "f64", "u8"].contains(&it.type_name));
    for (number, pair) in pairs.enumerate() {
        let (len, width) =
            effort([(2200, 3), (2100, 32), (150, 300), (400, 128)][number % 4], (70, 32));
        let every = effort(5, 51);
        for (case, moving) in
            each_method(len).enumerate().filter(|(case, _)| (number + case) % every == 0)
        {
            let data =
                Data::random(pair.element, len * width, STYLES[(number + case) % STYLES.len()], 2);
            let moving = Moving { judged: moving.judged / width, ..moving };
            let results = pair.check_parts(&data, &Layout::packed(&[len, width], &[0]), &moving);
            let line = Data::new(pair.element, len, |at| data.values[at * width + width - 1]);
            let alone = pair.run_parts(
                line.bytes(),
                &Layout::packed(&[len], &[0]),
                None,
                &moving,
                lanefold::Isa::detect(),
            );
            let last = results.chunks(pair.values_per_result()).skip(width - 1).step_by(width);
            assert!(last.flatten().eq(&alone), "{pair}, {moving:?}");
        }
    }
}

/// Threads share the lines or the axis. Some data needs a retry from part of the way on.
#[test]
fn every_way_of_sharing_gives_the_same_bits() {
    let cases = [
        ("Sum", "f32", false),
        ("Mean", "f32", true),
        ("Var", "f64", false),
        ("ArgMax", "f32", false),
    ];
    for (number, (op, type_name, skips_nan)) in cases.into_iter().enumerate().take(effort(4, 0)) {
        let is_wanted =
            |it: &&Pair| (it.op, it.type_name, it.skips_nan) == (op, type_name, skips_nan);
        let Some(pair) = PAIRS.iter().find(is_wanted) else { continue };
        let mut data = Data::random(
            pair.element,
            330_000,
            if skips_nan { Style::Holes } else { Style::Spread },
            3,
        );
        (200_000..200_002).for_each(|at| data.set(pair.element, at, pair.element.largest));
        for shape in [[330_000, 1], [[110_000, 3], [1100, 300]][number % 2]] {
            let len = shape[0];
            let long =
                Moving { min_count: len / 9, ..Moving::new(Kind::Centered(len * 7 / 4), len) };
            let others =
                [SCAN, REVERSED, Kind::Trailing(100), Kind::Full(len / 5), Kind::Ranges(200)];
            for moving in others.map(|kind| Moving::new(kind, len)).into_iter().chain([long]) {
                pair.check_parts_on_threads(
                    &data,
                    &Layout::packed(&shape, &[0]),
                    &Moving { judged: 3 * len, ..moving },
                );
            }
        }
    }
}

/// Two of the largest number overflow the sums of a few windows. Their retry must leave the others' bits as they are.
#[test]
fn a_retry_changes_only_its_own_windows() {
    let (pair, moving) = (Pair::named("Mean", "f32"), Moving::new(Kind::Full(20), 1500));
    for width in [1, 32].into_iter().take(effort(2, 1)) {
        let layout = &Layout::packed(&[1500, width], &[0]);
        let mut data = Data::random(pair.element, 1500 * width, Style::Spread, 4);
        let before = pair.check_parts(&data, layout, &moving);
        [100, 101]
            .into_iter()
            .for_each(|row| data.set(pair.element, row * width, pair.element.largest));
        let after = pair.check_parts(&data, layout, &moving);
        for (at, (before, after)) in before.iter().zip(after).enumerate() {
            let holds_one = at % width == 0 && (81..=101).contains(&(at / width));
            assert!(
                if holds_one {
                    matches!(after, Value::Float(1e37..=1e38))
                } else {
                    *before == after
                },
                "{at}: {after:?}"
            );
        }
    }
}
