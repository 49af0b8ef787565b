//! Operations built from simpler ones, for backends that lack the instruction.

#[cfg(not(target_arch = "aarch64"))]
use super::Lane;
use super::{Arithmetic, Simd, Vector};

/// Multiplies bytes, as the two halves of 16-bit lanes.
#[inline(always)]
#[cfg(not(target_arch = "aarch64"))]
pub(super) fn mul_bytes<S: Simd>(a: S::Reg<u16>, b: S::Reg<u16>) -> S::Reg<u16> {
    let low = S::and::<u16>(S::mul::<u16>(a, b), S::splat(0x00ffu16));
    let high = S::mul::<u16>(S::shift_right::<u16>(a, 8), S::and::<u16>(b, S::splat(0xff00u16)));
    S::or::<u16>(low, high)
}

/// Multiplies 64-bit lanes, given the full product of their low halves.
#[inline(always)]
#[cfg(target_arch = "x86_64")]
pub(super) fn mul_64<S: Simd>(
    a: S::Reg<u64>,
    b: S::Reg<u64>,
    mul_low: impl Fn(S::Reg<u64>, S::Reg<u64>) -> S::Reg<u64>,
) -> S::Reg<u64> {
    let (a_high, b_high) = (S::shift_right::<u64>(a, 32), S::shift_right::<u64>(b, 32));
    let cross = S::add::<u64>(mul_low(a_high, b), mul_low(a, b_high));
    S::add::<u64>(mul_low(a, b), S::shift_left::<u64>(cross, 32))
}

/// Converts the f16 in the low half of each lane.
#[inline(always)]
pub(super) fn f16_to_f32<S: Simd>(halves: S::Reg<u32>) -> S::Reg<f32> {
    let magnitude = S::shift_left::<u32>(S::and::<u32>(halves, S::splat(0x7fffu32)), 13);
    let sign = S::shift_left::<u32>(S::and::<u32>(halves, S::splat(0x8000u32)), 16);
    // Scaling by 2^112 moves the exponent to f32's bias, subnormals included. What lands above
    // f16's largest number was ∞ or NaN, and needs an exponent of all ones.
    let scaled = S::mul::<f32>(
        S::bitcast::<u32, f32>(magnitude),
        S::splat(f32::with_bits((127 + 112) << 23)),
    );
    let special = S::lt::<f32>(S::splat(65504f32), scaled);
    let exponent = S::select::<f32>(special, S::splat(f32::INFINITY), S::splat(0f32));
    S::or::<f32>(S::or::<f32>(scaled, exponent), S::bitcast::<u32, f32>(sign))
}

#[inline(always)]
fn shifted<S: Simd>(bits: Vector<S, u32>, count: u32) -> Vector<S, u32> {
    Vector(S::shift_right::<u32>(bits.0, count))
}

/// Drops the lowest `count` bits, rounding to nearest even.
#[inline(always)]
fn round_off<S: Simd>(bits: Vector<S, u32>, count: u32) -> Vector<S, u32> {
    let under_half = Vector::splat((1 << (count - 1)) - 1);
    shifted(bits + under_half + (shifted(bits, count) & Vector::one()), count)
}

/// The bits of the nearest f16, in the low half of each lane.
#[inline(always)]
pub(crate) fn round_to_f16<S: Simd>(a: S::Reg<f32>) -> S::Reg<u16> {
    let a = Vector::<S, f32>(a);
    // 2^16 has the bits of ∞ once its exponent has f16's bias.
    let (size, half) = (a.abs().at_most(Vector::splat(65536.0)), Vector::<S, f32>::splat(0.5));
    let normal = round_off(size.bits() - Vector::splat((127 - 15) << 23), 13);
    // The last place of ½ is f16's smallest step, so adding it does the rounding.
    let subnormal = (size + half).bits() - half.bits();
    let is_subnormal = size.lt(Vector::splat(f32::with_bits((127 - 14) << 23)));
    let rounded =
        Vector::<S, f32>::from_bits(normal).replace(is_subnormal, Vector::from_bits(subnormal));
    let unsigned = rounded.replace(a.is_nan(), Vector::splat_count(0x7e00)).bits();
    S::truncate::<u32, u16>((unsigned | shifted(a.bits(), 16) & Vector::splat(0x8000)).0)
}

/// The same for bf16. Rounding could carry a NaN into the sign.
#[inline(always)]
pub(crate) fn round_to_bf16<S: Simd>(a: Vector<S, f32>) -> Vector<S, u32> {
    round_off(a.replace(a.is_nan(), Vector::splat(f32::NAN)).bits(), 16)
}

/// Converts 64-bit integers with one rounding. Each half goes into the mantissa of a power of two,
/// which is then taken away exactly.
#[inline(always)]
#[cfg(not(target_arch = "aarch64"))]
pub(super) fn int_to_f64<S: Simd>(a: S::Reg<u64>, signed: bool) -> S::Reg<f64> {
    const TWO_52: u64 = (1023 + 52) << 52;
    const TWO_84: u64 = (1023 + 84) << 52;
    // Flipping the high half's sign bit adds 2^63 to the number.
    let high_base = if signed { TWO_84 | 1 << 31 } else { TWO_84 };
    let high = S::xor::<u64>(S::shift_right::<u64>(a, 32), S::splat(high_base));
    let low = S::or::<u64>(S::and::<u64>(a, S::splat(0xffff_ffffu64)), S::splat(TWO_52));
    let bases = S::splat(f64::from_bits(high_base) + f64::from_bits(TWO_52));
    S::add::<f64>(S::sub::<f64>(S::bitcast::<u64, f64>(high), bases), S::bitcast::<u64, f64>(low))
}

/// Adds the two unsigned halves of each lane.
#[inline(always)]
#[cfg(not(target_arch = "aarch64"))]
pub(super) fn add_halves<S: Simd, L: Lane>(a: S::Reg<L>) -> S::Reg<L> {
    let bits = 4 * L::SIZE as u32;
    let low = S::and::<L>(a, S::splat(L::with_bits((1 << bits) - 1)));
    S::add::<L>(low, S::shift_right::<L>(a, bits))
}

/// Makes a sum of unsigned groups serve signed ones too: flipping the sign bit adds a bias to each
/// element, which is taken from each lane afterwards.
#[inline(always)]
#[cfg(not(target_arch = "aarch64"))]
pub(super) fn sum_biased<S: Simd, T: Lane, L: Lane>(
    a: S::Reg<T>,
    sum_unsigned: impl Fn(S::Reg<L>) -> S::Reg<L>,
) -> S::Reg<L> {
    if !T::SIGNED {
        return sum_unsigned(S::bitcast::<T, L>(a));
    }
    let biased = S::bitcast::<T, L>(S::xor::<T>(a, S::splat(T::sign_bit())));
    let bias = T::sign_bit().bit_pattern() * (L::SIZE / T::SIZE) as u64;
    S::sub::<L>(sum_unsigned(biased), S::splat(L::with_bits(bias)))
}

/// Sums the products of bytes, given both bytes of each 16-bit lane with their signs, and the sums of
/// neighbouring products of such lanes.
#[inline(always)]
#[cfg(not(target_arch = "aarch64"))]
pub(super) fn sum_products<S: Simd>(
    [a, b]: [S::Reg<u16>; 2],
    signed: bool,
    signed_bytes: impl Fn(S::Reg<u16>) -> (S::Reg<u16>, S::Reg<u16>),
    sum_pairs: impl Fn(S::Reg<u16>, S::Reg<u16>) -> S::Reg<i32>,
) -> S::Reg<i32> {
    macro_rules! bytes_of {
        ($lanes:ident) => {
            if signed {
                signed_bytes($lanes)
            } else {
                (S::and::<u16>($lanes, S::splat(0x00ffu16)), S::shift_right::<u16>($lanes, 8))
            }
        };
    }
    let (a, b) = (bytes_of!(a), bytes_of!(b));
    S::add::<i32>(sum_pairs(a.0, b.0), sum_pairs(a.1, b.1))
}
