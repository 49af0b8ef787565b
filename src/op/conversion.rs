//! How elements reach the kernels: as they lie in memory, or *staged*, which is to convert a tile of
//! them into a buffer first. Staging lets many element types and ops share one set of kernels.

use std::marker::PhantomData;

use super::params::{Param, Params};
use crate::array::Element;
use crate::array::{Convert, Stored, kind};
use crate::simd::{Backend, Float, Lane, Mask, Scalar, Simd, Vector};

/// A way from elements of type `T` to what kernels read.
pub trait Conversion<T: Element>: 'static {
    /// What kernels read.
    type Stored: Stored;

    /// Whether that differs from the input's bytes.
    const STAGED: bool = true;

    /// Whether a complex element gives its two parts, and not one number.
    const SPLITS: bool = false;

    /// Converts the elements whose parts are `source`, to as many in `first`. If the fold takes
    /// imaginary parts, they go to `second`.
    fn stage<S: Simd>(
        source: &[T::Part],
        first: &mut [Self::Stored],
        second: &mut [Self::Stored],
        params: &Params,
    );
}

/// Fills `target` from the parts of each element. The compiler vectorises such plain loops.
#[inline(always)]
fn map<T: Element, U>(source: &[T::Part], target: &mut [U], convert: impl Fn(&[T::Part]) -> U) {
    let elements = source.chunks_exact(if T::IS_COMPLEX { 2 } else { 1 });
    for (target, parts) in target.iter_mut().zip(elements) {
        *target = convert(parts);
    }
}

/// Fills `target` from real elements, by the vector layer's instructions where it has them.
#[inline(always)]
fn widen<S: Simd, T: Stored, L: Lane>(
    source: &[T],
    target: &mut [L],
    then: impl Fn(Vector<S, L>) -> Vector<S, L>,
    then_one: impl Fn(Vector<Scalar, L>) -> Vector<Scalar, L>,
) {
    let mut done = 0;
    if const { T::KIND == kind::F16 && L::KIND == kind::F32 || T::SIZE == 8 && !T::FLOAT } {
        let lanes = S::lanes::<L>();
        for (target, source) in target.chunks_exact_mut(lanes).zip(source.chunks_exact(lanes)) {
            then(Vector::load(source)).store(target, 0);
        }
        done = target.len() / lanes * lanes;
    }
    for (target, &source) in target[done..].iter_mut().zip(&source[done..]) {
        *target = then_one(Vector(Scalar::widen::<T, L>(source))).get();
    }
}

/// The elements as they are.
pub struct Direct;

impl<T: Element> Conversion<T> for Direct {
    type Stored = T::Part;

    const STAGED: bool = false;

    #[inline(always)]
    fn stage<S: Simd>(source: &[T::Part], first: &mut [T::Part], _: &mut [T::Part], _: &Params) {
        first.copy_from_slice(source);
    }
}

/// The same bytes, as the lane `L`.
pub struct Bits<L>(PhantomData<L>);

impl<T: Element, L: Lane> Conversion<T> for Bits<L> {
    type Stored = L;

    const STAGED: bool = false;

    #[inline(always)]
    fn stage<S: Simd>(source: &[T::Part], first: &mut [L], _: &mut [L], _: &Params) {
        first.copy_from_slice(bytemuck::cast_slice(source));
    }
}

/// Each part as `L`.
pub struct ToLanes<L>(PhantomData<L>);

impl<T: Element, L: Lane> Conversion<T> for ToLanes<L> {
    type Stored = L;
    const SPLITS: bool = true;

    #[inline(always)]
    fn stage<S: Simd>(source: &[T::Part], first: &mut [L], second: &mut [L], _: &Params) {
        if const { T::IS_COMPLEX } {
            for ((re, im), parts) in first.iter_mut().zip(second).zip(source.chunks_exact(2)) {
                (*re, *im) = (parts[0].convert(), parts[1].convert());
            }
        } else {
            widen::<S, _, L>(source, first, |x| x, |x| x);
        }
    }
}

/// Real elements as lanes of `L`, from what `I` gives for them: lanes already, or the input's bytes.
pub(crate) struct InLanes<I, L>(PhantomData<(I, L)>);

impl<T: Element, I: Conversion<T>, L: Lane> Conversion<T> for InLanes<I, L> {
    type Stored = L;

    #[inline(always)]
    fn stage<S: Simd>(source: &[T::Part], first: &mut [L], _: &mut [L], params: &Params) {
        if const { I::STAGED } {
            I::stage::<S>(source, bytemuck::cast_slice_mut(first), &mut [], params);
        } else {
            widen::<S, I::Stored, L>(bytemuck::cast_slice(source), first, |x| x, |x| x);
        }
    }
}

/// 2 to the power of `exponent`, which is in the normal range.
pub(super) const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// `|x|` as `L`, which is a float, or the unsigned form of an integer.
pub struct Modulus<L>(PhantomData<L>);

impl<T: Element, L: Lane> Conversion<T> for Modulus<L> {
    type Stored = L;

    #[inline(always)]
    fn stage<S: Simd>(source: &[T::Part], first: &mut [L], _: &mut [L], _: &Params) {
        if const { T::IS_COMPLEX && L::SIZE == 4 } {
            map::<T, L>(
                source,
                first,
                #[inline(always)]
                |z| hypot::<f32>(z[0].convert(), z[1].convert()).convert(),
            );
        } else if const { T::IS_COMPLEX } {
            map::<T, L>(
                source,
                first,
                #[inline(always)]
                |z| hypot::<f64>(z[0].convert(), z[1].convert()).convert(),
            );
        } else if const { L::FLOAT } {
            widen::<S, _, L>(source, first, Vector::abs, Vector::abs);
        } else {
            map::<T, L>(
                source,
                first,
                #[inline(always)]
                |x| x[0].convert::<i64>().unsigned_abs().convert(),
            );
        }
    }
}

/// `√(re² + im²)`, with parts far from 1 scaled by a power of two, so that their squares are normal.
#[inline(always)]
fn hypot<L: Float>(re: L, im: L) -> L {
    let [re, im] = [re, im].map(Vector::<Scalar, L>::splat);
    let (limit, scale) = if L::SIZE == 4 { (50, 90) } else { (400, 600) };
    let power = |exponent| Vector::constant(power_of_two(exponent));
    let larger = re.abs().at_least(im.abs());
    let (is_huge, is_tiny) = (larger.gt(power(limit)), larger.lt(power(-limit)));
    let down = Vector::one().replace(is_huge, power(-scale)).replace(is_tiny, power(scale));
    let up = Vector::one().replace(is_huge, power(scale)).replace(is_tiny, power(-scale));
    let (re, im) = (re * down, im * down);
    ((re * re + im * im).sqrt() * up).get()
}

/// `re² + im²` of a complex number.
pub struct SquaredModulus<L>(PhantomData<L>);

impl<T: Element, L: Lane> Conversion<T> for SquaredModulus<L> {
    type Stored = L;

    #[inline(always)]
    fn stage<S: Simd>(source: &[T::Part], first: &mut [L], _: &mut [L], _: &Params) {
        map::<T, L>(
            source,
            first,
            #[inline(always)]
            |z| {
                let (re, im): (L, L) = (z[0].convert(), z[1].convert());
                re.times(re).plus(im.times(im))
            },
        );
    }
}

/// 1 for an integer or a complex number that is not 0, and else 0.
pub struct Nonzero<L>(PhantomData<L>);

impl<T: Element<Part: Lane>, L: Lane> Conversion<T> for Nonzero<L> {
    type Stored = L;

    #[inline(always)]
    fn stage<S: Simd>(source: &[T::Part], first: &mut [L], _: &mut [L], _: &Params) {
        let zero = bytemuck::Zeroable::zeroed();
        map::<T, L>(
            source,
            first,
            #[inline(always)]
            |parts| u8::from((parts[0] != zero) | (parts[parts.len() - 1] != zero)).convert(),
        );
    }
}

/// `|x|ᵖ` as `L`, where `p` is the op's first parameter. For a `p` that is not
/// moderate, it is `|x|`.
pub struct Power<L>(PhantomData<L>);

/// Whether `p` and its powers keep enough digits in any float.
#[inline(always)]
pub(super) fn are_moderate_powers<S: Simd>(p: Vector<S, f64>) -> Mask<S, f64> {
    p.ge(1e-6) & p.le(1e6)
}

impl<T: Element, L: Float> Conversion<T> for Power<L> {
    type Stored = L;

    #[inline(always)]
    fn stage<S: Simd>(source: &[T::Part], first: &mut [L], second: &mut [L], params: &Params) {
        let p = f64::from_word(params.0[0]);
        if const { !T::IS_COMPLEX && <T::Part>::KIND == L::KIND } && p == 3.0 {
            return map::<T, L>(
                source,
                first,
                #[inline(always)]
                |x| cube(Vector::<Scalar, L>::splat(x[0].convert()).abs().get()),
            );
        }
        <Modulus<L> as Conversion<T>>::stage::<S>(source, first, second, params);
        raise::<S, L>(first, p);
    }
}

#[inline(always)]
fn cube<L: Lane>(x: L) -> L {
    x.times(x).times(x)
}

/// Raises each of `values` to the power `p`, in a function that all element types share.
#[inline(always)]
fn raise<S: Simd, L: Float>(values: &mut [L], p: f64) {
    S::call(
        #[inline(always)]
        move || match p {
            2.0 => values.iter_mut().for_each(|x| *x = x.times(*x)),
            3.0 => values.iter_mut().for_each(|x| *x = cube(*x)),
            _ if p == 1.0 || !are_moderate_powers(Vector::<Scalar, _>::splat(p)).0 => {}
            _ => {
                let mut vectors = values.chunks_exact_mut(S::lanes::<L>());
                for vector in &mut vectors {
                    Vector::<S, L>::load(vector).powf(Vector::constant(p)).store(vector, 0);
                }
                for x in vectors.into_remainder() {
                    *x = Vector::<Scalar, L>::splat(*x).powf(Vector::constant(p)).get();
                }
            }
        },
    );
}
