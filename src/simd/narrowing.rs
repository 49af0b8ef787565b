//! From lanes back to elements that are no wider, and into memory that may not yet be initialised.

use std::mem::MaybeUninit;

use bytemuck::Pod;

use super::{Lane, Simd, Vector, emulate};
use crate::Element;
use crate::array::{Convert, Stored, kind};

/// Room for one element `E`.
///
/// # Safety
/// It has the size of an `E`, and any `E` is valid for it.
pub(crate) unsafe trait Slot<E: Element>: Sized + 'static {
    /// Whether it already holds one.
    const HOLDS: bool;

    /// What some slots hold, as numbers `R` of the same size.
    fn held<R: Pod>(slots: &[Self]) -> &[R];

    fn set(&mut self, element: E);
}

// SAFETY: that is what `MaybeUninit` promises.
unsafe impl<E: Element> Slot<E> for MaybeUninit<E> {
    const HOLDS: bool = false;

    #[inline(always)]
    fn held<R: Pod>(_: &[Self]) -> &[R] {
        &[]
    }

    #[inline(always)]
    fn set(&mut self, element: E) {
        self.write(element);
    }
}

// SAFETY: it is an `E`.
unsafe impl<E: Element> Slot<E> for E {
    const HOLDS: bool = true;

    #[inline(always)]
    fn held<R: Pod>(slots: &[E]) -> &[R] {
        bytemuck::cast_slice(slots)
    }

    #[inline(always)]
    fn set(&mut self, element: E) {
        *self = element;
    }
}

impl<S: Simd, L: Lane> Vector<S, L> {
    /// Each lane as `T`, in the low lanes of a register. A float is rounded once, to nearest even.
    #[inline(always)]
    pub(crate) fn narrowed<T: Stored>(self) -> S::Reg<T> {
        match (L::KIND, T::KIND) {
            _ if const { L::KIND == T::KIND } => S::bitcast::<L, T>(self.0),
            (kind::F32, kind::F16) => {
                S::bitcast::<u16, T>(S::round_to_f16(self.reinterpret::<f32>().0))
            }
            (kind::F32, kind::BF16) => {
                let rounded = emulate::round_to_bf16(self.reinterpret::<f32>());
                S::bitcast::<u16, T>(S::truncate::<u32, u16>(rounded.0))
            }
            _ if const { !L::FLOAT && !T::FLOAT && T::SIZE < L::SIZE } => {
                S::truncate::<L, T>(self.0)
            }
            _ => S::cast::<L, T>(self.0),
        }
    }

    /// The same bits as the integer `T` that is nearest to each lane, a float. NaN gives 0. `T` has up to 16 bits.
    #[inline(always)]
    fn rounded_to<T: Stored>(self) -> Vector<S, L::Bits> {
        let [lowest, highest] =
            [f64::MIN, f64::MAX].map(|limit| limit.convert::<T>().convert::<L>());
        let number = self & self.equals(self).to_bits();
        // Adding this leaves the nearest whole number in the low bits.
        let rounder = Self::splat((3u64 << if L::SIZE == 4 { 22 } else { 51 }).convert());
        (number.at_least(Self::splat(lowest)).at_most(Self::splat(highest)) + rounder).bits()
    }

    /// Writes vectors of floats to `target`, each lane as the nearest `E`: a float, or an integer of up to 16 bits.
    #[inline(always)]
    pub(crate) fn write_rounded<E: Element, const COUNT: usize>(
        vectors: [Self; COUNT],
        target: &mut [impl Slot<E>],
    ) {
        if const { COUNT == 4 && L::KIND == kind::F32 && E::Part::KIND == kind::I8 } {
            let mut four = [Vector::<S, f32>::zero().0; 4];
            for (register, vector) in four.iter_mut().zip(vectors) {
                *register = vector.reinterpret::<f32>().0;
            }
            if let Some(bytes) = S::round_to_i8(four) {
                return Vector::<S, i8>(bytes).write_to(target);
            }
        }
        for (index, vector) in vectors.into_iter().enumerate() {
            if const { E::Part::FLOAT } {
                vector.write_to(&mut target[index * S::lanes::<L>()..]);
            } else {
                vector.rounded_to::<E::Part>().write_to(&mut target[index * S::lanes::<L>()..]);
            }
        }
    }

    /// Each lane as a part of an element `E`. For `bool`, that is the lane's lowest bit.
    #[inline(always)]
    pub(crate) fn as_parts<E: Element>(self) -> S::Reg<E::Part> {
        if E::IS_BOOL { (self.bits() & Vector::splat_count(1)).narrowed() } else { self.narrowed() }
    }

    /// Writes each lane to the start of `target`, whose elements have one part that is no wider.
    #[inline(always)]
    pub(crate) fn write_to<E: Element>(self, target: &mut [impl Slot<E>]) {
        let (parts, target) = (self.as_parts::<E>(), &mut target[..S::lanes::<L>()]);
        assert!(size_of::<E>() == E::Part::SIZE && size_of_val(target) <= size_of_val(&parts));
        // SAFETY: both have that many bytes. Any bytes are a valid element, but for a `bool`, which got
        // 0 or 1.
        unsafe {
            let source = std::ptr::from_ref(&parts).cast::<u8>();
            source.copy_to_nonoverlapping(target.as_mut_ptr().cast(), size_of_val(target));
        }
    }
}
