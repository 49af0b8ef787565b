//! Random shapes, strides and data, from fixed seeds, for every broadcast op and type.

use lanefold::Isa;
use proptest::prelude::*;
use proptest::sample::select;

use super::ops::{BROADCAST_OPS, BroadcastOp, MIXED, Request};
use super::oracle;
use crate::harness::{ISAS, POOLS, effort};
use crate::layout::{Layout, offsets};
use crate::properties::{THREADED_BYTES, runner};
use crate::two_inputs::layouts::{Layouts, along_axes, arranged};
use crate::values::{Data, STYLES};

/// The layout with no axis reduced.
fn whole(layout: Layout) -> Layout {
    Layout { reduced: vec![false; layout.shape.len()], ..layout }
}

/// An output that is row-major, lies as `x` does, or lies any other way.
fn output_for(x: &Layout, seed: usize) -> Layout {
    let mut output = arranged(x.shape.clone(), x.reduced.clone(), seed, false);
    if seed.is_multiple_of(4) {
        let (mut order, mut size) = (Vec::from_iter(0..x.shape.len()), 1);
        order.sort_by_key(|&axis| x.strides[axis].unsigned_abs().wrapping_sub(1));
        for axis in order {
            output.strides[axis] = if x.strides[axis] < 0 { -size } else { size };
            size *= x.shape[axis].max(1) as isize;
        }
    }
    output
}

fn check(op: BroadcastOp, cases: u32, layouts: impl Strategy<Value = Layouts>, on_threads: bool) {
    let inputs = (layouts, select(&STYLES[..]), 0..1usize << 30);
    let outcome = runner(op.op, op.type_name, cases).run(&inputs, |(layouts, style, seed)| {
        let data = [0, 1].map(|side| {
            Data::random(op.inputs[side], layouts.inputs[side].span(), style, (seed + side) as u64)
        });
        let both = layouts.broadcast().map(whole);
        let (inputs, output) = (
            [0, 1].map(|side| (data[side].bytes(), &layouts.inputs[side])),
            &output_for(&both[0], seed),
        );
        let run = |isa| (op.run)(&Request { inputs, output, isa });
        let (results, places) =
            (run(Isa::detect()), both.each_ref().map(|it| offsets(&it.axes(false))));
        let origins = layouts.inputs.each_ref().map(Layout::offset);
        assert_eq!(results.len(), places[0].len());
        for (number, &result) in results.iter().enumerate() {
            let operands = [0, 1].map(|side| {
                data[side].values[origins[side].wrapping_add_signed(places[side][number])]
            });
            if let Err(expected) = oracle::judge(&op, operands, result) {
                panic!(
                    "{} of {} {operands:?} is {result:?}, expected {expected}, into {output:?}",
                    op.op, op.type_name
                );
            }
        }
        for &isa in ISAS.iter().filter(|&&isa| isa != Isa::detect()) {
            assert!(run(isa) == results, "{isa} differs: {} of {}", op.op, op.type_name);
        }
        for pool in POOLS.iter().filter(|_| on_threads) {
            assert!(
                pool.install(|| run(Isa::detect())) == results,
                "{} threads differ",
                pool.current_num_threads()
            );
        }
        Ok(())
    });
    outcome.unwrap();
}

fn check_all(ops: impl Iterator<Item = BroadcastOp>) {
    let ops = Vec::from_iter(ops);
    assert!(!ops.is_empty());
    for op in ops {
        for (cases, max_size) in effort([(100, 2000), (12, 100_000)], [(10, 1000), (1, 10_000)]) {
            check(op, cases, along_axes(max_size, false), false);
        }
        // Threads see only the layouts and the sizes of the elements.
        let cases = if op.op == "Sub" && op.common.bytes >= 8 { 2 } else { 0 };
        check(op, effort(cases, 0), along_axes(2 * THREADED_BYTES / op.common.bytes, true), true);
    }
}

#[test]
fn mixed_types() {
    check_all(MIXED.iter().copied());
}

/// A test for each op, on all of its types. Every op takes `u8`.
macro_rules! property_test {
    ($op:ident, u8, $element:ty) => {
        paste::paste! {
            #[test]
            fn [<$op:snake>]() {
                check_all(BROADCAST_OPS.iter().copied().filter(|it| it.op == stringify!($op)));
            }
        }
    };
    ($($other:tt)*) => {};
}

lanefold::for_each_broadcast!(property_test);

#[test]
#[cfg(unix)]
fn nothing_is_read_before_or_after_either_operand() {
    let mut fences = [0, 1].map(|_| crate::guard_pages::Fenced::new(1, 2));
    for (number, op) in BROADCAST_OPS.iter().chain(&*MIXED).enumerate() {
        let (data, step) =
            (op.inputs.map(|it| Data::random(it, 3 * 140, STYLES[0], 9)), effort(3, 47));
        for len in (1..=140).skip(number % step).step_by(step) {
            let layouts = [Layout::packed(&[3, len], &[]), Layout::packed(&[len], &[])];
            let run = |bytes: [&[u8]; 2], isa| {
                (op.run)(&Request {
                    inputs: [0, 1].map(|side| (bytes[side], &layouts[side])),
                    output: &layouts[0],
                    isa,
                })
            };
            let expected = run(data.each_ref().map(Data::bytes), Isa::detect());
            for at_end in [false, true] {
                let mut sides = 0..2;
                let bytes = fences.each_mut().map(|fenced| {
                    let side = sides.next().unwrap();
                    &*fenced.place(
                        &data[side].bytes()[..layouts[side].span() * op.inputs[side].bytes],
                        at_end,
                    )
                });
                assert!(
                    ISAS.iter().all(|&isa| run(bytes, isa) == expected),
                    "{} of {}",
                    op.op,
                    op.type_name
                );
            }
        }
    }
}
