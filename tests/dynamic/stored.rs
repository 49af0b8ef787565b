//! A stored accumulator of every op and type. A change to an op's state fails here until the old one is migrated.

use std::collections::HashMap;
use std::io::Write;

use lanefold::dynamic::family::{Reduce, ReducePair};
use lanefold::dynamic::{
    Accumulator, Call, Catalog, DType, DynArray, DynView, Filter, Kernels, Op, Options,
};
use lanefold::num_complex::Complex32;
use lanefold::{Error, View, op};

use crate::values::numbers;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/stored/v1/every-op.txt");

enum States {}

impl Catalog for States {
    const KERNELS: &[Kernels] = &[
        Kernels::of::<Reduce>().and::<ReducePair>().filters(&[Filter::None]),
        Kernels::of::<Reduce>().and::<ReducePair>().filters(&[Filter::Mask]).dtypes(&[DType::F32]),
    ];
}

/// Some of seven rows of two, from which elements of `dtype` can be converted.
fn rows(dtype: DType, range: std::ops::Range<usize>) -> DynView<'static> {
    static REALS: [u8; 14] = [3, 1, 2, 5, 4, 7, 9, 0, 1, 6, 8, 2, 5, 3];
    static BOOLS: [bool; 14] =
        [true, true, true, false, true, true, true, false, true, false, true, true, true, false];
    static COMPLEX: std::sync::LazyLock<[Complex32; 14]> =
        std::sync::LazyLock::new(|| REALS.map(|it| Complex32::new(it.into(), 1.0)));
    let (shape, elements) = (&[range.len(), 2], 2 * range.start..2 * range.end);
    match dtype {
        DType::Bool => View::new(&BOOLS[elements], shape).unwrap().into(),
        DType::ComplexF32 | DType::ComplexF64 => {
            View::new(&COMPLEX[elements], shape).unwrap().into()
        }
        _ => View::new(&REALS[elements], shape).unwrap().into(),
    }
}

/// The bytes after five rows, the results of `sample` after a sixth, and those of one call on all six.
type Outcome = (Vec<u8>, [Result<Vec<DynArray>, Error>; 2]);

/// The other input of a pair op is one row further on.
fn accumulate(op: Op, dtype: DType, is_masked: bool, sample: &[u8]) -> Result<Outcome, Error> {
    let options = &Options::new().axes(&[0]).catalog::<States>();
    let [first, second, last, all] = [0..3, 3..5, 5..6, 0..6]
        .map(|it| [rows(dtype, it.clone()), rows(dtype, it.start + 1..it.end + 1)]);
    if let Ok(new) = Accumulator::<Reduce, _>::new(&[op], dtype, options) {
        let mut own = new.converting();
        if is_masked { own.update_masked(&first[0], &[true]) } else { own.update(&first[0]) }?;
        own.update(&second[0])?;
        let read = own
            .clone()
            .restore(sample)
            .and_then(|mut it| it.update(&last[0]).and_then(|()| it.finish()));
        return Ok((
            own.to_bytes()?,
            [read, Call::reduce(op, &all[0], options).converted(dtype).run()],
        ));
    }
    let (mut own, [x, y]) =
        (Accumulator::<ReducePair, _>::new(&[op], dtype, options)?.converting(), &first);
    if is_masked { own.update_pair_masked(x, y, &[true]) } else { own.update_pair(x, y) }?;
    own.update_pair(&second[0], &second[1])?;
    let read = own
        .clone()
        .restore(sample)
        .and_then(|mut it| it.update_pair(&last[0], &last[1]).and_then(|()| it.finish()));
    Ok((
        own.to_bytes()?,
        [read, Call::reduce_pair(op, &all[0], &all[1], options).converted(dtype).run()],
    ))
}

#[test]
fn every_op_and_type_has_a_sample_that_goes_on_to_the_right_result() {
    let text = std::fs::read_to_string(SAMPLES).unwrap();
    let mut samples =
        HashMap::<_, _>::from_iter(text.lines().map(|it| it.rsplit_once(' ').unwrap()));
    let mut lacking = String::new();
    for (&op, &dtype) in Op::ALL.iter().flat_map(|op| DType::ALL.iter().map(move |it| (op, it))) {
        for is_masked in [false, true] {
            let key = format!(
                "{} {} {}",
                op.name(),
                dtype.name(),
                if is_masked { "masked" } else { "plain" }
            );
            let hex = samples.get(&*key).copied().unwrap_or_default().as_bytes().chunks(2);
            let sample = Vec::from_iter(
                hex.map(|it| u8::from_str_radix(str::from_utf8(it).unwrap(), 16).unwrap()),
            );
            let Ok((bytes, [read, whole])) = accumulate(op, dtype, is_masked, &sample) else {
                continue;
            };
            if samples.remove(&*key).is_none() {
                lacking += &format!(
                    "{key} {}\n",
                    String::from_iter(bytes.iter().map(|it| format!("{it:02x}")))
                );
                continue;
            }
            let [read, whole] =
                [read, whole].map(|it| Vec::from_iter(numbers(it).into_iter().flat_map(|it| it.1)));
            let is_close = |(a, b): (&f64, &f64)| {
                (a - b).abs() <= 1e-5 * b.abs().max(1.0) || a.is_nan() && b.is_nan()
            };
            assert!(
                read.len() == whole.len() && read.iter().zip(&whole).all(is_close),
                "{key}: {read:?}, not {whole:?}"
            );
        }
    }
    assert!(samples.is_empty(), "these can no longer be read: {:?}", samples.keys());
    if std::env::var_os("LANEFOLD_ADD_SAMPLES").is_some() {
        let mut file = std::fs::OpenOptions::new().append(true).open(SAMPLES).unwrap();
        return file.write_all(lacking.as_bytes()).unwrap();
    }
    assert!(lacking.is_empty(), "run this with LANEFOLD_ADD_SAMPLES=1 to add:\n{lacking}");
}

#[test]
fn a_typed_accumulator_and_a_dynamic_one_read_each_other() {
    let mut typed = lanefold::Accumulator::new(op::Wrapping(op::Sum));
    typed.update(&[u64::MAX, 3]).unwrap();
    let options = &Options::new().catalog::<States>();
    let dynamic = Accumulator::<Reduce, _>::new(&[Op::WrappingSum], DType::U64, options).unwrap();
    let dynamic = dynamic.restore(&typed.to_bytes().unwrap()).unwrap();
    assert_eq!(numbers(dynamic.finish())[0].1, [2.0]);
    assert_eq!(typed.restore(&dynamic.to_bytes().unwrap()).unwrap().scalar(), Ok(2));
}
