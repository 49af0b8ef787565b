//! The typed vectors and masks that ops and kernels are written in.

use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use super::{Float, Lane, MAX_VECTOR_BYTES, Shuffles, Simd, bytes};
use crate::array::{Convert, Stored};

/// As many lanes of `L` as instruction set `S` holds in a register. A declaration calls it `V`.
///
/// Every operation works lane by lane, and gives the same bits on every instruction set. There are
/// `+`, `-`, `*`, for floats `/`, and on the bits `&`, `|`, `^` and `!`. Integers wrap.
///
/// A plain number may stand for a vector, as an argument or on the right of `+`, `-`, `*` or `/`; see [`Number`]. On the
/// left, it may be an `i32` or an `f64`, which is what a literal is.
///
#[doc = example!("1.0 - a * 2 + b.maximum(3.0)" => "[13.0, -14.0]")]
#[derive(Clone, Copy)]
pub struct Vector<S: Simd, L: Lane>(pub(crate) S::Reg<L>);

/// One truth value for each lane of a [`Vector`]. It has `&`, `|` and `!`.
///
#[doc = example!("a.replace(a.lt(b) & !a.is_nan(), b)" => "[4.0, 9.0]")]
#[derive(Clone, Copy)]
pub struct Mask<S: Simd, L: Lane>(pub(crate) S::Mask, PhantomData<L>);

/// A plain number that can stand for a vector with lanes of `L`: an integer for any lanes, and a float for
/// lanes of floats. It is converted to `L` as `as` does. It cannot be implemented outside this crate.
///
#[doc = example!("a * 0.5 + b * 2" => "[6.0, 8.5]")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot stand for a vector with lanes of `{L}`",
    note = "an integer goes with any lanes, and a float only with lanes of floats"
)]
pub trait Number<L: Lane>: Copy + Uniform {
    #[doc(hidden)]
    fn in_lanes<S: Simd>(self) -> Vector<S, L>;
}

/// A [`Vector`], or a [`Number`] that stands for one. It cannot be implemented outside this crate.
///
#[doc = example!("a.minimum(b).maximum(0)" => "[0.0, 2.0]")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a vector with lanes of `{L}`, nor a number that goes with one"
)]
pub trait IntoVector<S: Simd, L: Lane>: Sealed {
    #[doc(hidden)]
    fn into_vector(self) -> Vector<S, L>;
}

pub trait Sealed {}

impl<S: Simd, L: Lane> Sealed for Vector<S, L> {}

impl<N: Uniform> Sealed for N {}

/// What has one value for all lanes. It seals [`Number`], and shows the compiler that no vector is one.
pub trait Uniform {}

impl<N: Convert> Uniform for N {}

impl<S: Simd, L: Lane> IntoVector<S, L> for Vector<S, L> {
    #[inline(always)]
    fn into_vector(self) -> Self {
        self
    }
}

impl<S: Simd, L: Lane, N: Number<L> + Uniform> IntoVector<S, L> for N {
    #[inline(always)]
    fn into_vector(self) -> Vector<S, L> {
        self.in_lanes::<S>()
    }
}

macro_rules! operators {
    ($type:ident: $($trait:ident $method:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl<S: Simd, L: Lane> $trait for $type<S, L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                $body
            }
        }
    )*};
}

operators! { Vector:
    Add add |a, b| Self(S::add::<L>(a, b));
    Sub sub |a, b| Self(S::sub::<L>(a, b));
    Mul mul |a, b| Self(S::mul::<L>(a, b));
    BitAnd bitand |a, b| Self(S::and::<L>(a, b));
    BitOr bitor |a, b| Self(S::or::<L>(a, b));
    BitXor bitxor |a, b| Self(S::xor::<L>(a, b));
}

impl<S: Simd, L: Float> Div for Vector<S, L> {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        Self(S::div::<L>(self.0, other.0))
    }
}

impl<S: Simd, L: Lane> Not for Vector<S, L> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::splat(L::with_bits(u64::MAX))
    }
}

impl<S: Simd, L: Lane> Neg for Vector<S, L> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        if L::FLOAT { self ^ Self::splat(L::sign_bit()) } else { Self::zero() - self }
    }
}

operators! { Mask:
    BitAnd bitand |a, b| Self::new(S::mask_and(a, b));
    BitOr bitor |a, b| Self::new(S::mask_or(a, b));
}

impl<S: Simd, L: Lane> Not for Mask<S, L> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self::new(S::mask_not(self.0))
    }
}

impl<S: Simd, L: Lane> Mask<S, L> {
    #[inline(always)]
    pub(crate) fn new(mask: S::Mask) -> Self {
        Self(mask, PhantomData)
    }

    /// No lane is set.
    #[inline(always)]
    pub(crate) fn none() -> Self {
        !Vector::<S, L>::zero().same_bits(Vector::zero())
    }

    /// Whether no lane is set, for lanes of floats. A backend that only records its steps always says false.
    #[inline(always)]
    pub(crate) fn selects_none(self) -> bool {
        if const { L::SIZE == 4 } {
            S::selects_none::<f32>(self.0)
        } else {
            S::selects_none::<f64>(self.0)
        }
    }

    /// The same truth values, to go with lanes of another type. Their size may differ only in `finish`.
    #[inline(always)]
    pub(crate) fn for_lanes<U: Lane>(self) -> Mask<S, U> {
        const { assert!(S::BYTES == 0 || U::SIZE == L::SIZE) };
        Mask::new(self.0)
    }

    /// All ones where it is set, which for an integer is −1, and else 0.
    #[inline(always)]
    pub(crate) fn to_bits(self) -> Vector<S, L> {
        Vector(S::set_bits::<L>(self.0, Vector::<S, L>::zero().0))
    }
}

impl<S: Simd, L: Lane> Vector<S, L> {
    /// `value` in every lane.
    ///
    #[doc = example!("a + b * V::splat(0.5)" => "[-2.0, 10.0]")]
    #[inline(always)]
    pub fn splat(value: L) -> Self {
        Self(S::splat(value))
    }

    /// The vector that a plain number, or a [`Parameter`](super::Parameter), stands for.
    ///
    #[doc = example!("V::of(2).minimum(a) + b" => "[0.0, 4.0]")]
    #[inline(always)]
    pub fn of(number: impl Number<L>) -> Self {
        number.in_lanes::<S>()
    }

    /// Each lane converted to `U`, as `as` does. Only `finish` may change the size of a lane.
    ///
    #[doc = example!("(a / b).convert::<i32>().convert()" => "[-1.0, 4.0]")]
    #[inline(always)]
    pub fn convert<U: Lane>(self) -> Vector<S, U> {
        const {
            assert!(
                S::BYTES == 0 || U::SIZE == L::SIZE,
                "only `finish` may change the size of a lane"
            )
        };
        Vector(S::cast::<L, U>(self.0))
    }

    /// 0 in every lane.
    ///
    #[doc = example!("(a - b).maximum(V::zero())" => "[0.0, 7.0]")]
    #[inline(always)]
    pub fn zero() -> Self {
        Self::splat(L::ZERO)
    }

    /// 1 in every lane.
    ///
    #[doc = example!("a * b + V::one()" => "[-15.0, 19.0]")]
    #[inline(always)]
    pub fn one() -> Self {
        Self::splat(1u8.convert())
    }

    /// `other` in the lanes where `mask` is set, and `self` in the rest.
    ///
    #[doc = example!("a.replace(a.lt(V::zero()), b)" => "[4.0, 9.0]")]
    #[inline(always)]
    pub fn replace(self, mask: Mask<S, L>, other: impl IntoVector<S, L>) -> Self {
        let other = other.into_vector();
        Self(S::select::<L>(mask.0, other.0, self.0))
    }

    /// `self < other`, which is false if either is NaN.
    ///
    #[doc = example!("a.replace(a.lt(b), b)" => "[4.0, 9.0]")]
    #[inline(always)]
    pub fn lt(self, other: impl IntoVector<S, L>) -> Mask<S, L> {
        let other = other.into_vector();
        Mask::new(S::lt::<L>(self.0, other.0))
    }

    /// `self > other`, which is false if either is NaN.
    ///
    #[doc = example!("a.replace(a.gt(b), b)" => "[-4.0, 2.0]")]
    #[inline(always)]
    pub fn gt(self, other: impl IntoVector<S, L>) -> Mask<S, L> {
        let other = other.into_vector();
        other.lt(self)
    }

    /// `self <= other`, which is false if either is NaN.
    ///
    #[doc = example!("a.replace(a.le(-4.0), b)" => "[4.0, 9.0]")]
    #[inline(always)]
    pub fn le(self, other: impl IntoVector<S, L>) -> Mask<S, L> {
        Mask::new(S::le::<L>(self.0, other.into_vector().0))
    }

    /// `self >= other`, which is false if either is NaN.
    ///
    #[doc = example!("a.replace(a.ge(9.0), b)" => "[-4.0, 2.0]")]
    #[inline(always)]
    pub fn ge(self, other: impl IntoVector<S, L>) -> Mask<S, L> {
        other.into_vector().le(self)
    }

    /// The nearest whole number, with ties to the even one. A result of 0 keeps the sign.
    ///
    #[doc = example!("(a / b).round()" => "[-1.0, 4.0]")]
    #[inline(always)]
    pub fn round(self) -> Self {
        if !L::FLOAT {
            return self;
        }
        // Floats from this size on have no fraction, so adding it rounds a smaller one.
        let whole = Self::splat((1u64 << if L::SIZE == 4 { 23 } else { 52 }).convert());
        let (size, sign) = (self.abs(), self & Self::splat(L::sign_bit()));
        self.replace(size.lt(whole), ((size + whole) - whole) | sign)
    }

    /// `self·factor + term`, rounded once. It is slow on a CPU without AVX2 or NEON, which has no
    /// instruction for it.
    ///
    #[doc = example!("a.mul_add(b, 1.0)" => "[-15.0, 19.0]")]
    #[inline(always)]
    pub fn mul_add(self, factor: impl IntoVector<S, L>, term: impl IntoVector<S, L>) -> Self {
        Self(S::fused_mul_add::<L>(self.0, factor.into_vector().0, term.into_vector().0))
    }

    /// `self == other`, which is false if either is NaN.
    ///
    #[doc = example!("a.replace(a.equals(-b), V::zero())" => "[0.0, 9.0]")]
    #[inline(always)]
    pub fn equals(self, other: impl IntoVector<S, L>) -> Mask<S, L> {
        let other = other.into_vector();
        Mask::new(S::eq::<L>(self.0, other.0))
    }

    /// The absolute value. The lowest signed integer stays as it is.
    ///
    #[doc = example!("(a - b).abs()" => "[8.0, 7.0]")]
    #[inline(always)]
    pub fn abs(self) -> Self {
        if L::FLOAT {
            self & !Self::splat(L::sign_bit())
        } else if L::SIGNED {
            Self(S::max::<L>(self.0, (-self).0))
        } else {
            self
        }
    }

    /// Where the lane is NaN, which for integers is nowhere.
    ///
    #[doc = example!("a.replace(a.sqrt().is_nan(), b)" => "[4.0, 9.0]")]
    #[inline(always)]
    pub fn is_nan(self) -> Mask<S, L> {
        Mask::new(S::is_nan::<L>(self.0))
    }

    /// `self·factor + term`. The vectors of AVX2, AVX-512 and NEON round it once, and the rest twice,
    /// so a fold that uses it must declare `multiply_adds`.
    #[inline(always)]
    pub(crate) fn quick_mul_add(self, factor: Self, term: Self) -> Self {
        Self(S::mul_add::<L>(self.0, factor.0, term.0))
    }

    /// How many bits are set, as an integer.
    #[inline(always)]
    pub(crate) fn count_ones(self) -> Self {
        Self(S::count_ones::<L>(self.0))
    }

    /// The bits moved up, with zeros after them.
    #[inline(always)]
    pub(crate) fn shift_left(self, bits: u32) -> Self {
        Self(S::shift_left::<L>(self.0, bits))
    }

    /// The bits moved down, with zeros before them.
    #[inline(always)]
    pub(crate) fn shift_right(self, bits: u32) -> Self {
        Self(S::shift_right::<L>(self.0, bits))
    }

    /// Where the two have the same bits.
    #[inline(always)]
    pub(crate) fn same_bits(self, other: Self) -> Mask<S, L> {
        Mask::new(S::eq::<L::Bits>(self.bits().0, other.bits().0))
    }

    /// The smaller of the two. NaN wins, and −0 is below +0.
    ///
    #[doc = example!("a.minimum(b)" => "[-4.0, 2.0]")]
    #[inline(always)]
    pub fn minimum(self, other: impl IntoVector<S, L>) -> Self {
        let other = other.into_vector();
        Self(S::minimum::<L>(self.0, other.0))
    }

    /// The larger of the two. NaN wins, and +0 is above −0.
    ///
    #[doc = example!("a.maximum(b)" => "[4.0, 9.0]")]
    #[inline(always)]
    pub fn maximum(self, other: impl IntoVector<S, L>) -> Self {
        let other = other.into_vector();
        if L::FLOAT { -(-self).minimum(-other) } else { self.at_least(other) }
    }

    /// `self` where it is above `floor`, and else `floor`, also in place of a NaN.
    #[inline(always)]
    pub(crate) fn at_least(self, floor: Self) -> Self {
        Self(S::max::<L>(self.0, floor.0))
    }

    /// `self` where it is below `ceiling`, and else `ceiling`, also in place of a NaN.
    #[inline(always)]
    pub(crate) fn at_most(self, ceiling: Self) -> Self {
        Self(S::min::<L>(self.0, ceiling.0))
    }

    /// A running minimum whose bits change only at a strictly lower value, or at the first NaN.
    #[inline(always)]
    pub(crate) fn keep_lowest(self, next: Self) -> Self {
        next.at_most(self).with_nans_of(next)
    }

    /// A running maximum whose bits change only at a strictly higher value, or at the first NaN.
    #[inline(always)]
    pub(crate) fn keep_highest(self, next: Self) -> Self {
        next.at_least(self).with_nans_of(next)
    }

    /// Every NaN becomes the same NaN, all ones, so that a second one changes nothing.
    #[inline(always)]
    fn with_nans_of(self, other: Self) -> Self {
        if L::FLOAT { Self(S::set_bits::<L>(other.is_nan().0, self.0)) } else { self }
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> Vector<S, L::Bits> {
        Vector(S::bitcast::<L, L::Bits>(self.0))
    }

    /// The same bits in lanes of another type of the same size.
    #[inline(always)]
    pub(crate) fn reinterpret<U: Lane>(self) -> Vector<S, U> {
        Vector(S::bitcast::<L, U>(self.0))
    }

    #[inline(always)]
    pub(crate) fn from_bits(bits: Vector<S, L::Bits>) -> Self {
        Self(S::bitcast::<L::Bits, L>(bits.0))
    }

    /// An integer `count` in every lane, cut to the lane's width.
    #[inline(always)]
    pub(crate) fn splat_count(count: usize) -> Self {
        Self::splat(L::with_bits(count as u64))
    }

    /// The integers 0, 1, 2 and so on.
    #[inline(always)]
    pub(crate) fn counting() -> Self {
        let numbers = const { &counting_bytes(L::SIZE) };
        Self(bytes::read(numbers))
    }

    /// Loads one element for each lane from the start of `source`, and converts it.
    #[inline(always)]
    pub(crate) fn load<T: Stored>(source: &[T]) -> Self {
        Self(S::widen::<T, L>(S::load(source, S::lanes::<L>())))
    }

    #[inline(always)]
    pub(crate) fn store(self, target: &mut [L], index: usize) {
        bytes::write(self.0, target, index);
    }
}

const fn counting_bytes(lane_bytes: usize) -> [u8; MAX_VECTOR_BYTES] {
    let low_byte = if cfg!(target_endian = "little") { 0 } else { lane_bytes - 1 };
    let mut bytes = [0; MAX_VECTOR_BYTES];
    let mut lane = 0;
    while lane < MAX_VECTOR_BYTES / lane_bytes {
        bytes[lane * lane_bytes + low_byte] = lane as u8;
        lane += 1;
    }
    bytes
}

impl<S: Shuffles, L: Lane> Mask<S, L> {
    /// How many lanes it selects. A lane has 4 or 8 bytes.
    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        S::compress::<L>(self.0, Vector::<S, L>::zero().0).1
    }
}

impl<S: Shuffles, L: Lane> Vector<S, L> {
    /// See [`Shuffles::unzip`].
    #[inline(always)]
    pub(crate) fn unzip(self, other: Self, odd: bool) -> Self {
        Self(S::unzip::<L>(self.0, other.0, odd))
    }

    /// Stores the lanes that `mask` selects from `index` on, and returns how many they are. It writes a whole vector.
    #[inline(always)]
    pub(crate) fn store_selected(self, mask: Mask<S, L>, target: &mut [L], index: usize) -> usize {
        let (selected, count) = S::compress::<L>(mask.0, self.0);
        Self(selected).store(target, index);
        count
    }

    /// See [`Shuffles::upper_granules`].
    #[inline(always)]
    pub(crate) fn upper_granules(self, count: usize) -> Self {
        Self(S::upper_granules::<L>(self.0, count))
    }
}
