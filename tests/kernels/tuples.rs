//! Each op of a tuple gives the bits that it gives alone, and those are judged elsewhere.

use lanefold::op::{ArgMax, ArgMin, Count, LogSumExp, Mean, MeanVar, MinMax, SkipNan, Std, Sum};
use lanefold::{
    Accumulator, Array, Error, View, Windows, reduce, reduce_groups, reduce_slices, reduce_windows,
    scan,
};
use proptest::sample::select;

use crate::cuts::Cuts;
use crate::harness::{POOLS, effort};
use crate::labels::Labels;
use crate::layout::{Layout, layouts};
use crate::masks::Mask;
use crate::pairs::elements;
use crate::properties::{THREADED_BYTES, runner};
use crate::values::{Data, Outcome, STYLES, Type, Value};

const MEAN_VAR: MeanVar = MeanVar { ddof: 1 };

#[inline(never)]
fn values<R: Outcome>(array: Array<R>) -> (Vec<usize>, Vec<Value>) {
    (array.shape().to_vec(), array.as_slice().iter().flat_map(|it| it.values()).collect())
}

/// Compares `$run` of a tuple with that of each member. The tuple fails if any member does.
macro_rules! compare {
    ($layout:ident, |$op:ident| $run:expr, $wrap:expr, $($member:expr => $index:tt),*) => {{
        let alone: Result<Vec<_>, Error> = [$({ let $op = $wrap($member); $run.map(values) }),*].into_iter().collect();
        let $op = $wrap(($($member),*));
        let together = $run.map(|it| it.unzip().unwrap()).map(|it| vec![$(values(it.$index)),*]);
        assert!(together == alone, "{:?}, {:?}", $op, $layout);
    }};
}

/// The same, for a tuple with no filter, with a mask and under `SkipNan`.
macro_rules! compare_all {
    ($layout:ident, |$op:ident| $plain:expr, $masked:expr) => {{
        use std::convert::identity;
        compare!($layout, |$op| $plain, identity, Count => 0, MEAN_VAR => 1, MinMax => 2, ArgMax => 3, Sum => 4, LogSumExp => 5);
        compare!($layout, |$op| $masked, identity, Sum => 0, Std { ddof: 0 } => 1);
        compare!($layout, |$op| $plain, SkipNan, Mean => 0, ArgMin => 1, Count => 2);
    }};
}

fn for_random_inputs(name: &str, check: fn(&View<'_, f32>, &Layout, u64)) {
    let sizes = [(100, 2000, false), (30, 200_000, true), (8, THREADED_BYTES / 2, true)];
    for (cases, max_size, fill) in
        effort(&sizes[..], &[(8, 1000, false), (1, 100_000, true)]).iter().copied()
    {
        let inputs = (layouts(max_size, fill), select(&STYLES[..]), proptest::num::u64::ANY);
        let outcome = runner(name, "f32", cases).run(&inputs, |(layout, style, seed)| {
            let data = Data::random(Type::of::<f32>(), layout.span(), style, seed);
            let x = View::strided(
                elements(data.bytes()),
                &layout.shape,
                &layout.strides,
                layout.offset(),
            );
            POOLS[seed as usize % 4].install(|| check(&x.unwrap(), &layout, seed));
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn along_axes() {
    for_random_inputs("axes", |x, layout, _| {
        let (axes, mask) = (&layout.reduced_axes(), Mask::new(layout));
        compare_all!(
            layout,
            |op| reduce(op, x).axes(axes).run(),
            reduce(op, x).axes(axes).mask(&mask.view()).run()
        );
    });
}

#[test]
fn in_slices() {
    for_random_inputs("slices", |x, layout, seed| {
        let Some(axis) = (0..layout.shape.len()).max_by_key(|&axis| layout.shape[axis]) else {
            return;
        };
        let (len, mask) = (layout.shape[axis], Mask::new(layout));
        let (cuts, axis) = (Cuts::random(len, len + 1, seed), axis as isize);
        cuts.with_slices(&|slices| {
            compare_all!(
                layout,
                |op| reduce_slices(op, x, axis, slices).run(),
                reduce_slices(op, x, axis, slices).mask(&mask.view()).run()
            );
        });
    });
}

#[test]
fn in_groups() {
    for_random_inputs("groups", |x, layout, seed| {
        let Some(axis) = (0..layout.shape.len()).max_by_key(|&axis| layout.shape[axis]) else {
            return;
        };
        let (len, mask) = (layout.shape[axis], Mask::new(layout));
        let (labels, axis) = (Labels::random(len, len + 1, seed), axis as isize);
        labels.with_groups(&|groups| {
            compare_all!(
                layout,
                |op| reduce_groups(op, x, axis, groups).run(),
                reduce_groups(op, x, axis, groups).mask(&mask.view()).run()
            );
        });
    });
}

#[test]
fn in_scans_and_windows() {
    for_random_inputs("windows", |x, layout, seed| {
        let Some(axis) = (0..layout.shape.len()).max_by_key(|&axis| layout.shape[axis]) else {
            return;
        };
        // Each result is compared, so an emulator takes only the small inputs.
        if layout.shape.iter().product::<usize>() > effort(usize::MAX, 1000) {
            return;
        }
        let (len, axis, mask) =
            ([3, 40, 700][seed as usize / 4 % 3], axis as isize, Mask::new(layout));
        if seed / 12 % 4 == 0 {
            compare_all!(
                layout,
                |op| scan(op, x, axis).run(),
                scan(op, x, axis).reverse().mask(&mask.view()).run()
            );
        } else {
            compare_all!(
                layout,
                |op| reduce_windows(op, x, axis, Windows::centered(len)).min_count(len / 2).run(),
                reduce_windows(op, x, axis, Windows::trailing(len).step(3))
                    .mask(&mask.view())
                    .run()
            );
        }
    });
}

#[test]
fn in_an_accumulator() {
    for_random_inputs("chunks", |x, layout, _| {
        let (axes, mask) = (&layout.reduced_axes(), Mask::new(layout));
        macro_rules! thrice {
            ($op:ident, $update:ident $(, $mask:expr)?) => {{
                let mut all = Accumulator::new($op).axes(axes);
                all.update(x).and_then(|()| all.$update(x $(, $mask)?)).and_then(|()| all.merge(all.clone()))
                    .and_then(|()| all.finish())
            }};
        }
        compare_all!(layout, |op| thrice!(op, update), thrice!(op, update_masked, &mask.view()));
    });
}
