//! Random shapes, strides, axes and data, from fixed seeds, for every op of `normalize` and type.

use proptest::prelude::*;
use proptest::sample::select;

use super::ops::{LINE_OPS, LineOp};
use crate::harness::effort;
use crate::layout::{Layout, layouts};
use crate::properties::{THREADED_BYTES, runner};
use crate::values::{Data, STYLES, Style};

fn for_random_inputs(
    op: LineOp,
    cases: u32,
    layouts: impl Strategy<Value = Layout>,
    check: fn(LineOp, &Data, &Layout, usize),
) {
    let inputs = (layouts, select(&STYLES[..]), proptest::num::u64::ANY);
    let outcome = runner(op.op, op.type_name, cases).run(&inputs, |(layout, style, seed)| {
        let eps = [0.0, 1e-5, 1e-30, 3.0][(seed >> 40) as usize % 4];
        check(
            op.with_eps(eps),
            &Data::random(op.element, layout.span(), style, seed),
            &layout,
            seed as u16 as usize,
        );
        Ok(())
    });
    outcome.unwrap();
}

fn check_op(name: &str) {
    let ops = Vec::from_iter(LINE_OPS.iter().copied().filter(|it| it.op == name));
    assert!(!ops.is_empty());
    for op in ops {
        for (cases, max_size) in effort([(200, 2000), (12, 80_000)], [(16, 1000), (1, 10_000)]) {
            for_random_inputs(op, cases, layouts(max_size, false), |op, data, layout, seed| {
                drop(op.check(data, layout, seed))
            });
        }
        let large = layouts(THREADED_BYTES / 3, true);
        for_random_inputs(op, effort(1, 0), large, |op, data, layout, seed| {
            op.check_threads(data, layout, seed)
        });
    }
}

/// A test for each op, on all of its types and filters.
macro_rules! property_test {
    ($op:ident, u8, $element:ty) => {
        paste::paste! {
            #[test]
            fn [<$op:snake>]() {
                check_op(stringify!($op));
            }
        }
    };
    ($($other:tt)*) => {};
}

lanefold::for_each_normalization!(property_test);

#[test]
fn lines_longer_than_the_cache_are_shared_between_threads() {
    let layouts = [
        Layout::packed(&[600_001], &[0]),
        Layout::packed(&[280_000, 2], &[0]),
        Layout::strided(&[2, 530, 531], &[531, -1062, 1], &[1, 2]),
    ];
    let styles = [Style::Spread, Style::Extremes, Style::Offset, Style::Holes];
    for (number, op) in LINE_OPS.iter().enumerate().take(effort(usize::MAX, 0)) {
        let (layout, style) =
            (&layouts[number % 3], styles[number % (3 + usize::from(op.skips_nan))]);
        op.check_threads(
            &Data::random(op.element, layout.span(), style, number as u64),
            layout,
            number,
        );
    }
}

#[test]
#[cfg(unix)]
fn nothing_outside_the_input_is_read() {
    let mut fenced = crate::guard_pages::Fenced::new(1, 8);
    for (op, len) in LINE_OPS.iter().flat_map(|op| (1..effort(70, 12)).map(move |len| (op, len))) {
        let data = Data::random(op.element, 3 * len, Style::Spread, 1);
        for (shape, axis, at_end) in [
            ([3, len], 1, true),
            ([3, len], 0, true),
            ([len, 3], 0, true),
            ([len, 3], 1, len % 2 == 0),
        ] {
            let layout = &Layout::packed(&shape, &[axis]);
            let run = |bytes: &[u8]| op.with_request(bytes, layout, len, |it| (op.run)(&it));
            assert!(
                run(fenced.place(data.bytes(), at_end)) == run(data.bytes()),
                "{op}, {layout:?}"
            );
        }
    }
}
