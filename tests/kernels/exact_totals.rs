//! Integer totals are an error just where the exact one does not fit. The other tests make such a call
//! again with `Wrapping`, and check its values.

use dashu_int::IBig;
use lanefold::Error;
use proptest::prelude::*;

use crate::accuracy::{layouts as line_layouts, spread};
use crate::cuts::Cuts;
use crate::harness::{ISAS, POOLS, effort};
use crate::layout::Layout;
use crate::masks::mix;
use crate::pairs::{PAIRS, Pair, Results};
use crate::properties::runner;
use crate::two_inputs::layouts::Layouts;
use crate::two_inputs::ops::{PAIR_OPS, PairOp};
use crate::values::{Class, Data, Type, Value};

fn range(element: Type) -> [i128; 2] {
    [element.lowest(), element.largest].map(|limit| match limit {
        Value::Int(limit) => limit,
        _ => unreachable!(),
    })
}

fn values(line: &[i128]) -> Vec<Value> {
    line.iter().map(|&it| Value::Int(it)).collect()
}

/// Every result must be `exact` if 64 bits hold it, and the call must otherwise fail.
#[track_caller]
fn judge(outcome: Results, exact: &IBig, element: Type, case: &dyn std::fmt::Debug) {
    let fitting = match element.class {
        Class::Signed => i64::try_from(exact).ok().map(i128::from),
        _ => u64::try_from(exact).ok().map(i128::from),
    };
    let is_right = match (&outcome, fitting) {
        (Ok(results), Some(exact)) => results.iter().all(|&it| it == Value::Int(exact)),
        (outcome, fitting) => matches!(outcome, Err(Error::Overflow { .. })) && fitting.is_none(),
    };
    assert!(is_right, "{outcome:?}, where the total is {exact}: {case:?}");
}

fn strict(op: &str) -> impl Iterator<Item = Pair> {
    let pairs = PAIRS.iter().filter(move |pair| pair.op == op && pair.element.is_integer());
    pairs.map(|pair| pair.without_wrapping())
}

fn strict_dots() -> impl Iterator<Item = PairOp> {
    let ops = PAIR_OPS.iter().filter(|op| op.op == "Dot" && op.element.is_integer());
    ops.map(|op| op.without_wrapping())
}

fn check_line(pair: Pair, line: &[i128], exact: &IBig) {
    for (layout, &isa) in line_layouts(line.len()).zip(ISAS.iter().cycle().skip(line.len())) {
        let (data, case) =
            (spread(pair.element, &layout, &values(line)), (pair.to_string(), &layout, line));
        judge(pair.run(data.bytes(), &layout, None, isa), exact, pair.element, &case);
        let whole = Cuts::ranges([[0, line.len()]; 3]);
        judge(pair.try_parts(data.bytes(), &layout, None, &whole, isa), exact, pair.element, &case);
    }
}

/// Lines of numbers at and near the type's limits. Of signed ones, most are taken back by a later one.
fn lines(element: Type) -> impl Strategy<Value = Vec<i128>> {
    let [lowest, largest] = range(element);
    let number = prop_oneof![
        Just(lowest),
        Just(largest),
        lowest..=largest,
        largest / 3..=largest / 2,
        0..3i128
    ];
    let taken_back = proptest::collection::vec(0..=largest, 0..if lowest < 0 { 90 } else { 1 });
    (proptest::collection::vec(number, 1..4), taken_back, 0..70usize).prop_map(
        |(kept, there, zeros)| {
            let back = there.iter().map(|it| -it);
            there.iter().copied().chain(kept).chain(vec![0; zeros]).chain(back).collect()
        },
    )
}

#[test]
fn a_sum_is_exact_or_an_error() {
    for pair in strict("Sum").filter(|pair| pair.element.bytes == 8) {
        check_line(
            pair,
            &[1_800_000_000_000_000_000; 6],
            &(IBig::from(18) * IBig::from(10).pow(17) * 6),
        );
        let outcome =
            runner("Sum", pair.type_name, effort(150, 10)).run(&lines(pair.element), |line| {
                check_line(pair, &line, &line.iter().map(|&it| IBig::from(it)).sum());
                Ok(())
            });
        outcome.unwrap();
    }
}

#[test]
fn a_product_is_exact_or_an_error() {
    for pair in strict("Prod").filter(|pair| pair.element.class != Class::Bool) {
        let [lowest, largest] = range(pair.element);
        let edges = [
            [2; 62].to_vec(),
            [2; 63].to_vec(),
            [2; 64].to_vec(),
            [3; 40].to_vec(),
            [7; 400].to_vec(),
        ];
        let random =
            (0..effort(200, 10)).map(|seed| {
                Vec::from_iter((0..8 + seed % 30).map(|at| {
                    1 + (mix(99 * seed + at) % (3 + 1000 / (1 + seed))) as i128 % largest
                }))
            });
        for line in edges.into_iter().chain(random).chain([vec![largest, 1], vec![lowest, 1]]) {
            for last in [1, 0, -1].into_iter().filter(|&last| last >= lowest) {
                let line = [&line[..], &[last]].concat();
                check_line(pair, &line, &line.iter().map(|&it| IBig::from(it)).product());
            }
        }
    }
}

fn check_dot(op: PairOp, x: &[i128], y: &[i128]) {
    let exact = x.iter().zip(y).map(|(&x, &y)| IBig::from(x) * IBig::from(y)).sum();
    for (layout, &isa) in line_layouts(x.len()).zip(ISAS.iter().cycle().skip(x.len())) {
        let data = [x, y].map(|line| spread(op.element, &layout, &values(line)));
        for all_pairs in
            [false, true].into_iter().filter(|&all| !all || layout.span() <= 6 * x.len())
        {
            let layouts = Layouts { inputs: [layout.clone(), layout.clone()], all_pairs };
            let outcome = op.try_at(data.each_ref().map(Data::bytes), &layouts, isa);
            judge(outcome.map(|it| it.1), &exact, op.element, &(op.to_string(), &layouts, x, y));
        }
    }
}

#[test]
fn a_dot_product_is_exact_or_an_error() {
    for op in strict_dots().filter(|op| op.element.bytes >= 4) {
        let [lowest, largest] = range(op.element);
        check_dot(op, &[1_800_000_000; 3], &[1_800_000_000; 3]);
        // For i64, these come to 2¹²⁸, whose lowest 128 bits are all 0.
        check_dot(op, &[lowest; 4], &[lowest; 4]);
        let factor = prop_oneof![Just(lowest), Just(largest), lowest..=largest, 0..3i128];
        let inputs = (lines(op.element), factor, any::<bool>());
        let outcome =
            runner("Dot", op.type_name, effort(150, 10)).run(&inputs, |(x, factor, cancels)| {
                // The numbers that are taken back all meet one factor, so their products are too.
                let is_taken_back = |it: &i128| *it != 0 && x.contains(&-it);
                let y = Vec::from_iter(
                    x.iter().map(|it| if is_taken_back(it) || !cancels { factor } else { 1 }),
                );
                check_dot(op, &x, &y);
                Ok(())
            });
        outcome.unwrap();
    }
}

/// Narrow integers need billions of terms to overflow, which an axis of stride 0 gives at no cost.
#[test]
#[cfg(target_pointer_width = "64")]
fn so_are_the_totals_of_very_many_narrow_integers() {
    let repeated = |len: usize, repeats: usize| Layout::strided(&[repeats, len], &[0, 1], &[0, 1]);
    for (len, bits) in [2, 300]
        .into_iter()
        .flat_map(|len| (20..=53).step_by(effort(1, 11)).map(move |bits| (len, bits)))
    {
        let (layout, count) =
            (repeated(len, (1 << bits) + 1), IBig::from(len / 2) * ((1u64 << bits) + 1));
        let cases = |element| {
            let [lowest, largest] = range(element);
            [[largest, largest], [lowest, lowest], [largest, lowest]].map(|two| {
                (Data::new(element, len, |at| Value::Int(two[at % 2])), two.map(IBig::from))
            })
        };
        for pair in strict("Sum") {
            for (data, [a, b]) in cases(pair.element) {
                let outcome = pair.run(data.bytes(), &layout, None, ISAS[0]);
                judge(outcome, &((a + b) * &count), pair.element, &(pair.to_string(), &layout));
            }
        }
        for op in strict_dots() {
            for (data, [a, b]) in cases(op.element) {
                let outcome = op.try_at(
                    [data.bytes(); 2],
                    &Layouts::along(layout.clone(), layout.clone()),
                    ISAS[0],
                );
                judge(
                    outcome.map(|it| it.1),
                    &((&a * &a + &b * &b) * &count),
                    op.element,
                    &(op.to_string(), &layout),
                );
            }
        }
    }
}

#[test]
fn one_overflow_among_many_results_is_found_on_any_threads() {
    for pair in strict("Sum").filter(|pair| pair.element.bytes == 8).take(effort(2, 1)) {
        let len = 300_000;
        let mut data = Data::new(pair.element, len, |_| Value::Int(1));
        data.set(pair.element, len - 7777, pair.element.largest);
        for layout in [[len / 3, 3], [300, len / 300]].map(|shape| Layout::packed(&shape, &[1])) {
            for pool in POOLS.iter() {
                let outcome = pool.install(|| pair.run(data.bytes(), &layout, None, ISAS[0]));
                assert!(
                    matches!(outcome, Err(Error::Overflow { op: "Sum", .. })),
                    "{pair}, {layout:?}"
                );
            }
        }
    }
}
