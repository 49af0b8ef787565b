//! The steps of `Call`: masks, `SkipNan`, conversions, casts and given outputs. They have a catalog, since
//! those steps of every op and type would take over 10 GB to compile.

mod fused;
mod selection;

use lanefold::dynamic::{
    Accumulator, Call, Catalog, DType, DynView, DynViewMut, Filter, Kernels, Op, Options, family,
};
use lanefold::{Bitmap, Error, Groups, Slices, View, ViewMut, Windows};

use crate::values::{numbers, zeros_and_ones};

const NAN: f32 = f32::NAN;

fn matrix<T>(elements: &[T; 6]) -> DynView<'_>
where
    for<'a> View<'a, T>: Into<DynView<'a>>,
{
    View::new(elements, &[2, 3]).unwrap().into()
}

enum Sample {}

const SAMPLED: Kernels = Kernels::ALL.dtypes(&[DType::I32, DType::F32]);

impl Catalog for Sample {
    const KERNELS: &[Kernels] = &[
        SAMPLED.ops(&[
            Op::Sum,
            Op::Mean,
            Op::Count,
            Op::Min,
            Op::MinMax,
            Op::Median,
            Op::Quantile { q: 0.5 },
        ]),
        SAMPLED.ops(&[
            Op::Dot,
            Op::Mul,
            Op::Softmax,
            Op::LayerNorm { eps: 0.0 },
            Op::UnitLength,
            Op::QuantizeI8,
        ]),
        SAMPLED
            .ops(&[
                Op::Max,
                Op::ArgMax,
                Op::ArgMinMax,
                Op::LpNorm { p: 2.0 },
                Op::RmsNorm { eps: 0.0 },
            ])
            .filters(&[Filter::None]),
        // `take` must also work where only a filter's kernels are listed.
        Kernels::of::<family::ReduceSlices>()
            .ops(&[Op::ArgMin])
            .dtypes(&[DType::F32])
            .filters(&[Filter::Mask, Filter::SkipNan]),
    ];
}

fn options() -> Options<Sample> {
    Options::new().catalog()
}

fn rows() -> Options<Sample> {
    options().axes(&[-1])
}

#[test]
#[cfg(target_endian = "little")]
fn a_mask_takes_each_type_that_is_built_and_a_conversion_takes_all() {
    let (mask, halves) = (&[true, true, false], Slices::offsets(&[0, 2, 3]));
    let is_built = |dtype: DType| matches!(dtype, DType::I32 | DType::F32);
    for &dtype in DType::ALL {
        let words = zeros_and_ones(dtype);
        let x =
            &DynView::from_bytes(dtype, bytemuck::cast_slice(&words), &[2, 3], &[3, 1], 0).unwrap();
        let target =
            if dtype.name().starts_with("complex") { DType::ComplexF32 } else { DType::F32 };
        if is_built(target) {
            let converted = Call::reduce(Op::Sum, x, &rows()).converted(target).run();
            assert_eq!(converted.as_ref().unwrap()[0].view().dtype(), target);
            assert_eq!(numbers(converted)[0].1, [2.0, 1.0]);
        }

        let means = Call::reduce(Op::Mean, x, &rows()).mask(mask).run();
        if !is_built(dtype) {
            assert!(matches!(means, Err(Error::UnsupportedType { .. })), "{dtype:?}");
            continue;
        }
        assert_eq!(numbers(means)[0].1, [0.5, 0.0]);
        assert_eq!(
            numbers(Call::reduce_pair(Op::Dot, x, x, &rows()).mask(mask).run())[0].1,
            [1.0, 0.0]
        );
        let slices = Call::reduce_slices(Op::Sum, x, 1, halves, &options()).mask(mask);
        assert_eq!(numbers(slices.run())[0].1, [1.0, 0.0, 0.0, 0.0]);
    }
}

#[test]
fn nan_and_a_mask_are_left_out_in_either_order() {
    let (x, mask) = (&matrix(&[1.0, NAN, 5.0, 2.0, 4.0, NAN]), &[false, true, true]);
    let mean = || Call::reduce(Op::Mean, x, &rows());
    assert_eq!(numbers(mean().skip_nan().run())[0].1, [3.0, 3.0]);
    assert_eq!(numbers(mean().skip_nan().mask(mask).run())[0].1, [5.0, 4.0]);
    assert_eq!(numbers(mean().mask(mask).skip_nan().run())[0].1, [5.0, 4.0]);
    assert!(numbers(mean().mask(mask).run())[0].1.iter().all(|it| it.is_nan()));

    let sums = || Call::reduce_slices(Op::Sum, x, 1, Slices::offsets(&[0, 2, 3]), &options());
    assert_eq!(numbers(sums().skip_nan().run())[0].1, [1.0, 5.0, 6.0, 0.0]);
    assert_eq!(numbers(sums().skip_nan().mask(mask).run())[0].1, [0.0, 5.0, 4.0, 0.0]);

    let line = &View::new(&[1i32, 2, 4], &[3]).unwrap().into();
    let sum = Call::reduce(Op::Sum, line, &options()).mask(Bitmap::new(&[0b101], 0));
    assert_eq!(numbers(sum.run())[0].1, [5.0]);
}

#[test]
fn groups_take_every_filter_in_a_call_and_in_batches() {
    let (x, mask) = (&matrix(&[1.0, NAN, 5.0, 2.0, 4.0, 8.0]), &[false, true, true]);
    let (groups, all) = (Groups::labels(&[1, 0, 1], 2), &options());
    let sums = || Call::reduce_groups(Op::Sum, x, -1, groups, all);
    assert_eq!(numbers(sums().skip_nan().run()), [(vec![2, 2], vec![0.0, 6.0, 4.0, 10.0])]);
    assert_eq!(numbers(sums().skip_nan().mask(mask).run())[0].1, [0.0, 5.0, 4.0, 8.0]);
    assert_eq!(numbers(sums().mask(&[true, false, false]).run())[0].1, [0.0, 1.0, 0.0, 2.0]);
    let peaks = lanefold::dynamic::reduce_groups(Op::ArgMax, x, 1, groups, all);
    assert_eq!(numbers(peaks)[0].1, [1.0, 2.0, 1.0, 2.0]);

    let y = &matrix(&[1i32, 2, 3, 4, 5, 6]);
    let mut batches =
        Accumulator::<family::Reduce, _>::new(&[Op::Sum, Op::Min], DType::I32, all).unwrap();
    batches.update_groups(y, 1, groups).unwrap();
    batches.update_groups_masked(y, 1, groups, mask).unwrap();
    let results = numbers(batches.finish());
    assert_eq!([&results[0].1, &results[1].1], [&[4.0, 7.0, 10.0, 16.0], &[2.0, 1.0, 5.0, 4.0]]);
    assert!(matches!(batches.update_groups(x, 1, groups), Err(Error::TypeMismatch { .. })));
}

#[test]
fn a_wrong_output_for_a_huge_count_of_groups_is_refused_before_any_allocation() {
    let (x, groups) = (&matrix(&[1.0f32; 6]), Groups::labels(&[2, 0, 1], usize::MAX / 8));
    let (first, second) = (&mut [0.0f32; 2], &mut [0.0f32; 2]);
    let outputs = &mut [first, second].map(|it| ViewMut::new(it, &[2, 1]).unwrap().into());
    let outcome =
        Call::reduce_groups(Op::Sum, x, 1, groups, &options()).and(Op::Min).run_into(outputs);
    assert!(matches!(outcome, Err(Error::OutputShape { .. })), "{outcome:?}");
}

#[test]
fn scans_and_windows_take_every_step() {
    let (x, mask, all) =
        (&matrix(&[1.0, NAN, 5.0, 2.0, 4.0, 8.0]), &[false, true, true], &options());
    let totals = || Call::scan(Op::Sum, x, -1, all).skip_nan();
    assert_eq!(numbers(totals().run()), [(vec![2, 3], vec![1.0, 1.0, 6.0, 2.0, 6.0, 14.0])]);
    assert_eq!(numbers(totals().reverse().exclusive().run())[0].1, [5.0, 5.0, 0.0, 12.0, 8.0, 0.0]);
    assert_eq!(numbers(totals().mask(mask).run())[0].1, [0.0, 0.0, 5.0, 0.0, 4.0, 12.0]);

    let y = &matrix(&[1i32, 3, 2, 6, 5, 4]);
    assert_eq!(
        numbers(lanefold::dynamic::scan(Op::ArgMax, y, 1, all))[0].1,
        [0.0, 1.0, 1.0, 0.0, 0.0, 0.0]
    );
    assert_eq!(
        numbers(lanefold::dynamic::reduce_windows(Op::Min, y, 0, Windows::full(2), all))[0].1,
        [1.0, 3.0, 2.0]
    );
    let pairs = Call::reduce_windows(Op::Sum, y, 1, Windows::full(2), all).and(Op::Count);
    let results = numbers(pairs.mask(mask).min_count(2).run());
    assert_eq!([&results[0].1, &results[1].1], [&[0.0, 5.0, 0.0, 9.0], &[0.0, 2.0, 0.0, 2.0]]);
    assert!(matches!(Call::scan(Op::Sum, y, 1, &rows()).run(), Err(Error::UnsupportedStep { .. })));
}

#[test]
fn ids_weights_and_flags_pick_rows() {
    let (x, all) = (&matrix(&[1f32, 2.0, 3.0, 4.0, 5.0, 6.0]), &options());
    let weights = &View::new(&[1i32, 10, 100], &[3]).unwrap().into();
    let bag = |op, x| Call::reduce_slices(op, x, 0, Slices::offsets(&[0, 3]), all).take(&[1, 0, 1]);
    assert_eq!(numbers(bag(Op::Sum, x).run())[0].1, [9.0, 12.0, 15.0]);
    assert_eq!(numbers(bag(Op::ArgMin, x).skip_nan().run())[0].1, [1.0; 3]);
    assert_eq!(numbers(bag(Op::ArgMin, x).mask(&[true]).run())[0].1, [1.0; 3]);
    assert_eq!(numbers(bag(Op::Sum, x).weights(weights).run())[0].1, [414.0, 525.0, 636.0]);
    assert_eq!(
        numbers(bag(Op::Sum, x).weights(weights).mask(&[true, false, true]).run())[0].1,
        [414.0, 0.0, 636.0]
    );
    let integers = &matrix(&[1i32; 6]);
    for refused in [bag(Op::Max, x).weights(weights), bag(Op::Sum, integers).weights(weights)] {
        let error = refused.run().unwrap_err().to_string();
        assert!(error.contains("weights"), "{error}");
    }

    let nearest = Call::reduce_all_pairs(Op::Dot, x, x, all).among(&[true, false]).largest(5);
    assert_eq!(numbers(nearest), [(vec![2, 1], vec![14.0, 32.0]), (vec![2, 1], vec![0.0; 2])]);
}

#[test]
fn a_catalog_has_only_what_it_lists() {
    let x = &matrix(&[1f32; 6]);
    assert!(Sample::lists::<family::Reduce>(Op::Max, DType::F32, Filter::None));
    assert!(!Sample::lists::<family::Reduce>(Op::Max, DType::F32, Filter::Mask));
    assert!(!Sample::lists::<family::Scan>(Op::ArgMin, DType::F32, Filter::Mask));
    for call in
        [Call::reduce(Op::Max, x, &rows()).mask(&[true]), Call::reduce(Op::Prod, x, &rows())]
    {
        assert!(matches!(call.run(), Err(Error::UnsupportedOp { .. })));
    }
}

#[test]
fn if_empty_has_the_type_of_the_one_array_of_results() {
    let (x, six) = (&matrix(&[1f32, 2.0, 3.0, 4.0, 5.0, 6.0]), &matrix(&[0i8; 6]));
    let value = &View::strided(&[0i8, -9], &[], &[], 1).unwrap().into();
    let lowest =
        |op| Call::reduce(op, x, &options().axes(&[0])).mask(&[true, false, true]).if_empty(value);
    assert_eq!(numbers(lowest(Op::Min).cast(DType::I8).run())[0].1, [1.0, -9.0, 3.0]);
    for (call, expected) in [
        (lowest(Op::Min), "expected elements of type f32, but found i8"),
        (lowest(Op::MinMax).cast(DType::I8), "several arrays does not take the option if_empty"),
        (lowest(Op::Min).cast(DType::I8).if_empty(six), "does not hold the 6 elements"),
    ] {
        let error = call.run().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }

    let batches =
        Accumulator::<family::Reduce, _>::new(&[Op::Min], DType::I32, &options()).unwrap();
    let mut batches = batches.converting().cast(DType::I8).if_empty(value);
    assert_eq!(numbers(batches.finish())[0].1, [-9.0]);
    batches.update(x).unwrap();
    assert_eq!(numbers(batches.finish())[0].1, [1.0]);
}

#[test]
fn converted_inputs_may_differ_in_type() {
    let (x, y, all) = (&matrix(&[1u8, 2, 3, 4, 5, 6]), &matrix(&[0.5f32; 6]), &options());
    let product = Call::broadcast(Op::Mul, x, y, all).converted(DType::F32);
    assert_eq!(numbers(product.run())[0].1, [0.5, 1.0, 1.5, 2.0, 2.5, 3.0]);
    assert_eq!(
        numbers(Call::reduce_pair(Op::Dot, x, y, all).converted(DType::F32).run())[0].1,
        [10.5]
    );
    let table = Call::reduce_all_pairs(Op::Dot, y, x, all).converted(DType::F32);
    assert_eq!(numbers(table.run())[0].1, [3.0, 7.5, 3.0, 7.5]);
    let best = table.cast(DType::I8).largest(1).unwrap();
    assert_eq!([0, 1].map(|at| best[at].view().dtype()), [DType::I8, DType::U64]);
    assert_eq!(numbers(Ok(best)), [(vec![2, 1], vec![7.0; 2]), (vec![2, 1], vec![1.0; 2])]);
}

#[test]
fn outputs_take_any_strides_and_keep_their_gaps() {
    let x = &matrix(&[3i32, 9, -1, 8, 2, 5]);
    let mut sums = [7u8; 3];
    let output = DynViewMut::from_bytes(DType::U8, &mut sums, &[2], &[-2], 2).unwrap();
    Call::reduce(Op::Sum, x, &rows()).cast(DType::U8).run_into(&mut [output]).unwrap();
    assert_eq!(sums, [15, 7, 11]);

    let (mut lowest, mut highest) = ([7u64; 2], [7u64; 3]);
    let call = Call::reduce(Op::ArgMinMax, x, &rows());
    assert_eq!(call.dtypes().unwrap(), [DType::U64; 2]);
    let outputs = [ViewMut::new(&mut lowest, &[2]), ViewMut::strided(&mut highest, &[2], &[2], 0)];
    call.run_into(&mut outputs.map(|it| it.unwrap().into())).unwrap();
    assert_eq!((lowest, highest), ([2, 1], [1, 7, 0]));
}

#[test]
fn many_pairs_of_results_reach_transposed_outputs() {
    let elements = Vec::from_iter(0..2 * 40 * 30);
    let x = &View::new(&elements, &[2, 40, 30]).unwrap().into();
    let [mut least, mut most] = [vec![0f32; 1200], vec![0f32; 1200]];
    let outputs = [&mut least, &mut most].map(|it| ViewMut::strided(it, &[40, 30], &[1, 40], 0));
    let call = Call::reduce(Op::MinMax, x, &options().axes(&[0])).cast(DType::F32);
    call.run_into(&mut outputs.map(|it| it.unwrap().into())).unwrap();
    for at in 0..1200 {
        let first = (at % 40 * 30 + at / 40) as f32;
        assert_eq!((least[at], most[at]), (first, first + 1200.0));
    }
}

#[test]
fn a_refused_call_names_the_cause_and_writes_nothing() {
    let x = &matrix(&[1i32, 2, 3, 4, 5, 6]);
    let complex = &View::new(&[lanefold::num_complex::Complex32::ONE], &[1]).unwrap().into();
    let (mut first, mut second, mut floats) = ([7i32; 2], [7i32; 3], [7f32; 2]);
    let mut into = |outputs: &[usize]| {
        let all: [DynViewMut<'_>; 3] = [
            ViewMut::new(&mut first, &[2]).unwrap().into(),
            ViewMut::new(&mut second, &[3]).unwrap().into(),
            ViewMut::new(&mut floats, &[2]).unwrap().into(),
        ];
        let chosen = all.into_iter().enumerate().filter(|it| outputs.contains(&it.0));
        Call::reduce(Op::MinMax, x, &rows()).run_into(&mut Vec::from_iter(chosen.map(|it| it.1)))
    };
    let sum = |x| Call::reduce(Op::Sum, x, &rows());
    let errors: [(Result<(), Error>, &str); 9] = [
        (into(&[]), "the number of outputs is 0, but the call needs 2"),
        (into(&[0, 1]), "[3]"),
        (into(&[0, 2]), "expected elements of type i32, but found f32"),
        (sum(x).skip_nan().run().map(drop), "does not take i32, but takes "),
        (sum(x).mask(&[true; 2]).run().map(drop), "the mask has shape [2]"),
        (sum(x).cast(DType::Bool).run().map(drop), "i64 cannot be cast to bool"),
        (sum(x).converted(DType::ComplexF32).run().map(drop), "i32 cannot be cast to complex_f32"),
        (
            sum(complex).converted(DType::F32).dtypes().map(drop),
            "complex_f32 cannot be cast to f32",
        ),
        (Call::reduce(Op::LpNorm { p: -1.0 }, x, &rows()).run().map(drop), "LpNorm needs"),
    ];
    for (outcome, expected) in errors {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!((first, second, floats), ([7; 2], [7; 3], [7.0; 2]));
}
