//! A backend can record every built-in reduction of real numbers whole. Interpreting the record gives the
//! bits of the library's own scalar loop. The test is here since this binary has every op and type.

// Elsewhere the baseline fuses multiplies with adds, for the ops whose elements are converted.
#![cfg(target_arch = "x86_64")]

mod recorded_op;
mod tape;

use half::{bf16, f16};
use lanefold::__private::{Convert, Declaration, Declared};
use lanefold::dynamic::{self, DType, DynArray, DynView, Op, Options};
use lanefold::{Error, Isa, View, for_each_pair_reduction, for_each_reduction, op, reduce};
use recorded_op::{Outputs, RecordedOp};
use tape::bits;

/// Two rows of three, with gaps, so that the loop is scalar, and folds each row in order.
const SHAPE: &[usize] = &[2, 3];
const STRIDES: &[isize] = &[7, 2];
const PLACES: [usize; 6] = [0, 2, 4, 7, 9, 11];

/// The op's programs, and those of its retry.
macro_rules! record {
    ($op:ty, $type:ty) => {{
        type Own = Declared<$op, $type>;
        type Retry = <Own as Declaration<$type>>::Retry;
        [
            RecordedOp::new::<Own, $type>(Outputs::nodes),
            RecordedOp::new::<Retry, $type>(Outputs::nodes),
        ]
    }};
}

/// The bits of twelve elements: ordinary ones, or with each kind that takes a path of its own.
fn elements(dtype: DType, seed: u64) -> [u64; 12] {
    let (largest, least) = match dtype {
        DType::F16 => (6e4, 1e-7),
        DType::F64 => (1.7e308, 1e-310),
        _ => (3e38, 1e-40),
    };
    std::array::from_fn(|index| {
        let random = (seed * 12 + index as u64 + 1)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(23)
            .wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let fraction = random as i64 as f64 / 2f64.powi(63);
        let float = match seed % 8 {
            0 => fraction * largest,
            1 => fraction * least,
            2 => [f64::NAN, f64::INFINITY, -0.0, 0.0, 1.5, -2.0][(random >> 40) as usize % 6],
            3 => 1.0 + fraction / 4096.0,
            4 => 0.0,
            _ => fraction * 9.0,
        };
        match dtype {
            DType::F16 => bits(float.convert::<f16>()),
            DType::Bf16 => bits(float.convert::<bf16>()),
            DType::F32 => bits(float as f32),
            DType::F64 => bits(float),
            DType::Bool => u64::from(float > 0.0),
            _ => {
                (if seed.is_multiple_of(8) { random } else { (float * 5.0) as i64 as u64 })
                    & u64::MAX >> (64 - 8 * size(dtype))
            }
        }
    })
}

fn size(dtype: DType) -> usize {
    dtype.name().trim_start_matches(char::is_alphabetic).parse().map_or(1, |bits: usize| bits / 8)
}

/// The bits of a number, with one value for every NaN.
fn canonical(dtype: DType, bits: u64) -> u64 {
    let is_nan = match dtype {
        DType::F16 => f16::from_bits(bits as u16).is_nan(),
        DType::Bf16 => bf16::from_bits(bits as u16).is_nan(),
        DType::F32 => f32::from_bits(bits as u32).is_nan(),
        DType::F64 => f64::from_bits(bits).is_nan(),
        _ => false,
    };
    if is_nan { u64::MAX } else { bits }
}

/// The op with each parameter that takes a path of its own.
fn variants(op: Op) -> Vec<(Op, f64)> {
    let with_ddof = |make: fn(usize) -> Op| [0, 1, 6].map(|ddof| (make(ddof), ddof as f64)).into();
    match op {
        Op::Var { .. } => with_ddof(|ddof| Op::Var { ddof }),
        Op::Std { .. } => with_ddof(|ddof| Op::Std { ddof }),
        Op::MeanVar { .. } => with_ddof(|ddof| Op::MeanVar { ddof }),
        Op::Covariance { .. } => with_ddof(|ddof| Op::Covariance { ddof }),
        Op::LpNorm { .. } => [1.0, 2.0, 3.0, 1.7, 1e7].map(|p| (Op::LpNorm { p }, p)).into(),
        Op::Mismatches { .. } => [0.0, 0.3, 1.5].map(|eps| (Op::Mismatches { eps }, eps)).into(),
        _ => vec![(op, 0.0)],
    }
}

type Library<'a> = &'a dyn Fn(&[DynView<'_>]) -> Result<Vec<DynArray>, Error>;

/// Compares the two on many inputs, and returns how many of those needed a retry.
fn compare(
    name: &str,
    [op, retry]: &[RecordedOp; 2],
    (dtype, inputs): (DType, u64),
    parameter: f64,
    library: Library<'_>,
) -> usize {
    let mut retries = 0;
    for seed in 0..24 {
        // The last inputs of a pair are equal, which a distance treats apart.
        let data = Vec::from_iter(
            (0..inputs)
                .map(|input| elements(dtype, seed + if seed < 16 { 800 * input } else { 0 })),
        );
        let aligned = Vec::from_iter(data.iter().map(|elements| {
            let bytes =
                elements.iter().flat_map(|it| it.to_le_bytes().into_iter().take(size(dtype)));
            let mut words = [0u64; 12];
            bytemuck::bytes_of_mut(&mut words)
                .iter_mut()
                .zip(bytes)
                .for_each(|(to, from)| *to = from);
            words
        }));
        let view = |words| {
            DynView::from_bytes(
                dtype,
                &bytemuck::bytes_of(words)[..12 * size(dtype)],
                SHAPE,
                STRIDES,
                0,
            )
            .unwrap()
        };
        let elements = PLACES.map(|place| Vec::from_iter(data.iter().map(|input| input[place])));
        let rows = [&elements[..3], &elements[3..]];

        let (mut interpreted, needs_retry) = op.reduce(rows, &[parameter]);
        if needs_retry {
            (interpreted, retries) = (retry.reduce(rows, &[parameter]).0, retries + 1);
        }
        let results = match library(&Vec::from_iter(aligned.iter().map(view))) {
            Err(Error::Overflow { .. }) if needs_retry => continue,
            results => results.unwrap(),
        };
        assert_eq!(results.len(), interpreted.len());
        for (result, interpreted) in results.iter().zip(interpreted) {
            let (of, bits) = (
                result.view().dtype(),
                result.as_bytes().iter().rfold(0, |all, &it| all << 8 | u64::from(it)),
            );
            let case = format!("{name} of {dtype:?}, with {parameter}, on {elements:x?}");
            assert_eq!(canonical(of, interpreted), canonical(of, bits), "{case}");
        }
    }
    retries
}

fn compare_dynamic(op: &str, dtype: &str, inputs: u64, recorded: &[RecordedOp; 2]) -> usize {
    let options = &Options::new().isa(Isa::Baseline);
    let each = variants(op.parse().unwrap()).into_iter().map(|(op, parameter)| {
        compare(op.name(), recorded, (dtype.parse().unwrap(), inputs), parameter, &|views| {
            match views {
                [x, y] => dynamic::reduce_pair(op, x, y, options),
                _ => dynamic::reduce(op, &views[0], options),
            }
        })
    });
    each.sum()
}

#[test]
fn the_record_of_each_op_gives_the_bits_of_the_scalar_loop() {
    let (mut inputs, mut retries) = (1, 0);
    macro_rules! check {
        ($op:ident, $function:ident, complex_f32, $type:ty) => {};
        ($op:ident, $function:ident, complex_f64, $type:ty) => {};
        ($op:ident, $function:ident, $name:ident, $type:ty) => {
            retries += compare_dynamic(
                stringify!($op),
                stringify!($name),
                inputs,
                &record!(op::$op, $type),
            );
        };
    }
    for_each_reduction!(check);
    inputs = 2;
    for_each_pair_reduction!(check);
    assert!(retries > 100, "only {retries} results took a retry");
}

#[test]
fn a_filter_is_recorded_with_its_op() {
    macro_rules! check {
        ($($op:ident)*) => {$(
            let run = |x: &View<'_, f32>| reduce(op::SkipNan(op::$op::default()), x).isa(Isa::Baseline).run();
            compare(stringify!($op), &record!(op::SkipNan<op::$op>, f32), (DType::F32, 1), 0.0, &|views| {
                let [DynView::F32(x)] = views else { unreachable!() };
                Ok(vec![run(x)?.into()])
            });
        )*};
    }
    check!(Max Mean);
}
