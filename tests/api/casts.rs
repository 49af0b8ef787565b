//! `cast` converts as `as` does.

use half::{bf16, f16};
use lanefold::{op, reduce};

macro_rules! assert_casts_as {
    ($values:expr; $($type:ty)*) => {$(
        let cast = reduce(op::Max, &$values).axes(&[]).cast::<$type>().run().unwrap();
        // As text, NaN equals NaN and −0 differs from +0.
        assert_eq!(format!("{:?}", cast.as_slice()), format!("{:?}", $values.map(|x| x as $type)));
    )*};
}

#[test]
fn integers_wrap_and_floats_saturate() {
    // The last would be rounded twice on a way through f64.
    let signed = [i64::MIN, -129, -1, 0, 255, 256, i64::MAX, (1 << 60) + (1 << 36) + 1];
    assert_casts_as!(signed; u8 i8 i32 u64 usize f32 f64);
    assert_casts_as!([0, 1 << 63, u64::MAX]; u8 i64 f32 f64);
    let floats = [f64::NAN, f64::NEG_INFINITY, -1.9, -0.0, 0.1, 255.9, 1e19, 1e300];
    assert_casts_as!(floats; u8 i8 i32 u64 usize f32);
    assert_casts_as!([false, true]; u8 i64);
    assert_eq!(reduce(op::ArgMax, &[0u8, 9]).cast::<u32>().scalar(), Ok(1));
}

#[test]
fn halves_are_rounded_once() {
    let to_f16 = |x: f64| reduce(op::Max, &[x]).cast::<f16>().scalar().unwrap().to_f64();
    // From 2048 on, f16 steps by 2. Through f32, both neighbours of a tie would become the tie.
    assert_eq!([2049.0, 2049.000001, 2050.999999].map(to_f16), [2048.0, 2050.0, 2050.0]);
    assert_eq!(
        [65519.999999, 65520.0, -1e300].map(to_f16),
        [65504.0, f64::INFINITY, -f64::INFINITY]
    );
    let to_bf16 = |x: u64| reduce(op::Max, &[x]).cast::<bf16>().scalar().unwrap().to_f64();
    assert_eq!(
        [257 << 40, (257 << 40) + 1].map(to_bf16),
        [256.0, 258.0].map(|x| x * 2f64.powi(40))
    );
}

#[test]
fn a_retried_mean_is_cast_too() {
    assert_eq!(reduce(op::Mean, &[3e38f32; 3]).cast::<f64>().scalar(), Ok(3e38f32.into()));
}

#[test]
fn a_pair_is_cast_part_by_part() {
    let stats = reduce(op::MeanVar { ddof: 0 }, &[1f32, 4.0]).cast::<(f64, u8)>();
    assert_eq!(stats.scalar(), Ok((2.5, 2)));
}
