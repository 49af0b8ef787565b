//! Random layouts: permuted, reversed, with gaps, repeated and empty, along axes and in slices.

use lanefold::op;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::data::{Data, offsets, random};
use crate::harness::Agreement::SameBits;
use crate::harness::{Case, REORDERED, Reduced, check, check_masked};

const MAX_ELEMENTS: usize = 12_000;

fn cases() -> impl Strategy<Value = Case> {
    let len = prop_oneof![1 => Just(0usize), 20 => 1..6usize, 10 => 6..70usize, 4 => 70..5000usize];
    let step =
        prop_oneof![8 => Just(1isize), 2 => Just(-1), 2 => Just(2), 1 => Just(-3), 1 => Just(0)];
    let axes = vec((len, step, any::<u8>(), any::<bool>()), 0..5);
    (axes, 0..4u8, vec(0..1200i32, 0..24)).prop_map(|(mut axes, how, mut indices)| {
        let (mut order, mut size) = (Vec::from_iter(0..axes.len()), 1);
        for (len, ..) in &mut axes {
            *len = (*len).min(MAX_ELEMENTS / size);
            size *= (*len).max(1);
        }
        order.sort_by_key(|&axis| axes[axis].2);
        let (mut strides, mut offset, mut extent) = (vec![0; axes.len()], 0, 1);
        for axis in order {
            let (len, step, ..) = axes[axis];
            strides[axis] = step * extent as isize;
            offset += len.saturating_sub(1) * strides[axis].min(0).unsigned_abs();
            extent *= (len * step.unsigned_abs()).max(1);
        }
        let chosen = Vec::from_iter((0..axes.len() as isize).filter(|&axis| axes[axis as usize].3));
        // Some indices lie past the end of the axis.
        if let Some(&axis) = chosen.first() {
            indices
                .iter_mut()
                .for_each(|index| *index = *index * (axes[axis as usize].0 as i32 + 1) / 1000);
        }
        let reduced = match (how, chosen.first()) {
            (0, Some(&axis)) => {
                indices.sort_unstable();
                Reduced::Offsets(axis, indices.into_iter().map(i64::from).collect())
            }
            (1, Some(&axis)) => Reduced::Ranges(axis, indices.as_chunks().0.to_vec()),
            _ => Reduced::Axes(chosen),
        };
        Case { shape: axes.iter().map(|axis| axis.0).collect(), strides, offset, reduced }
    })
}

fn for_cases(seed: u64, cases_to_run: u32, test: impl Fn(&Case)) {
    let config = Config {
        cases: cases_to_run,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&cases(), |case| {
        test(&case);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn exact_sums_equal_those_of_the_cpu() {
    for_cases(1, 600, |case| {
        check(op::Sum, &Data::Wild.elements::<i16>(1, case.data_len()), case, SameBits)
    });
}

#[test]
fn positions_equal_those_of_the_cpu_among_ties_and_nan() {
    for_cases(2, 400, |case| {
        check(op::ArgMax, &Data::Special.elements::<f32>(2, case.data_len()), case, SameBits);
        check(op::ArgMax, &Data::Tame.elements::<u8>(2, case.data_len()), case, SameBits);
    });
}

#[test]
fn variances_agree_with_those_of_the_cpu() {
    for_cases(3, 200, |case| {
        check(op::Var { ddof: 1 }, &Data::Tame.elements::<f32>(3, case.data_len()), case, REORDERED)
    });
}

#[test]
fn masks_leave_out_what_they_do_on_the_cpu() {
    for_cases(4, 200, |case| {
        let mask = Vec::from_iter(
            (0..case.shape.iter().product()).map(|at| random(4, at).is_multiple_of(3)),
        );
        let op = op::SkipNan((op::Count, op::ArgMin));
        check_masked(op, &Data::Special.elements::<f32>(4, case.data_len()), &mask, case, SameBits);
    });
}

#[test]
fn contiguous_rows_have_the_bits_of_the_cpu_in_any_batch() {
    for len in [1, 2, 3, 5, 16, 17, 64, 65, 2079, 2080, 9000] {
        // The rows have gaps between them, and so start at every alignment.
        let case = Case {
            shape: vec![9, len],
            strides: vec![len as isize + 1, 1],
            offset: 1,
            reduced: Reduced::Axes(vec![1]),
        };
        for kind in [Data::Wild, Data::Huge] {
            let data = kind.elements::<f32>(5, case.data_len());
            check((op::Mean, op::Var { ddof: 0 }, op::LogSumExp), &data, &case, SameBits);
        }
    }
}

#[test]
fn masked_slices_have_the_bits_of_the_cpu() {
    let case = Case::line(offsets([0, 2, 16, 17, 64, 65, 2080, 9000]));
    let mask = Vec::from_iter((0..case.data_len()).map(|at| !random(6, at).is_multiple_of(3)));
    let data = Data::Wild.elements::<f32>(6, case.data_len());
    check_masked((op::Mean, op::Var { ddof: 1 }), &data, &mask, &case, SameBits);
}
