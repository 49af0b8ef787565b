//! The bits of pair ops: a row alone and in a batch, and the order of a grid as scalar code.

use lanefold::Isa;

use super::layouts::Layouts;
use super::ops::{PAIR_OPS, PairOp};
use crate::harness::{ISAS, effort};
use crate::layout::Layout;
use crate::values::{Data, Style, Value};

#[test]
fn a_row_has_the_same_bits_alone_in_a_batch_and_against_a_query() {
    const ROWS: usize = 70;
    for (number, op) in PAIR_OPS.iter().filter(|op| !op.is_masked && !op.skips_nan).enumerate() {
        let (step, size) = (effort(7, 61), op.element.bytes);
        for len in [3].into_iter().chain((1..=300).skip(number % step).step_by(step)) {
            let corpus = Data::random(op.element, ROWS * len, Style::Spread, 1);
            let query = Data::random(op.element, len, Style::Spread, 2);
            let queries = Data::new(op.element, ROWS * len, |at| query.values[at % len]);
            let (many, one) = (Layout::packed(&[ROWS, len], &[1]), Layout::packed(&[len], &[0]));
            let rows = corpus.bytes().chunks(len * size);
            let alone = Vec::from_iter(
                rows.clone().map(|row| op.run_on_slices(row, query.bytes()).unwrap()),
            );
            let swapped =
                Vec::from_iter(rows.map(|row| op.run_on_slices(query.bytes(), row).unwrap()));
            let run = |x: &Data, y: &Data, layouts| {
                op.run_at([x.bytes(), y.bytes()], &layouts, Isa::detect()).1
            };
            assert!(
                run(&corpus, &queries, Layouts::along(many.clone(), many.clone())) == alone,
                "{op}, {len}"
            );
            assert!(
                run(&corpus, &query, Layouts::along(many.clone(), one.clone())) == alone,
                "{op}, {len}"
            );
            assert!(run(&query, &corpus, Layouts::along(one, many)) == swapped, "{op}, {len}");
        }
    }
}

/// The dot product in the order that `docs/numerics.md` gives for a grid.
fn grid_dot(x: &[Value], y: &[Value], fuses: bool) -> f32 {
    if let Some(levels) = (x.len().div_ceil(512) - 1).checked_ilog2() {
        let cut = 512 << levels;
        return grid_dot(&x[..cut], &y[..cut], fuses) + grid_dot(&x[cut..], &y[cut..], fuses);
    }
    let passes = x.chunks(64).zip(y.chunks(64)).map(|(x, y)| {
        let factors = x.iter().zip(y).map(|(x, y)| (x.float() as f32, y.float() as f32));
        factors.fold(-0.0, |sum, (x, y)| if fuses { x.mul_add(y, sum) } else { x * y + sum })
    });
    passes.reduce(|sum, pass| sum + pass).unwrap()
}

#[test]
fn a_grid_has_the_documented_order() {
    let (op, rows, columns) = (PairOp::named("Dot", "f32"), 7, effort(70, 19));
    for len in [1, 3, 64, 65, 512, 513, 2600] {
        let [x, y] = [rows, columns]
            .map(|count| Data::random(op.element, count * len, Style::Spread, count as u64));
        for &isa in ISAS.iter() {
            let fuses = isa != Isa::Baseline || cfg!(target_arch = "aarch64");
            let pairs =
                x.values.chunks(len).flat_map(|x| y.values.chunks(len).map(move |y| (x, y)));
            let expected =
                Vec::from_iter(pairs.map(|(x, y)| Value::Float(grid_dot(x, y, fuses).into())));
            let (_, results) =
                op.run_at([x.bytes(), y.bytes()], &Layouts::table(rows, columns, len), isa);
            assert!(results == expected, "{len} elements on {isa}");
        }
    }
}
