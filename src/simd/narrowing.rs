//! From lanes back to elements that are no wider, and into memory that is not yet initialised.

use std::mem::MaybeUninit;

use super::{Lane, Simd, Vector, emulate};
use crate::Element;
use crate::array::{Stored, kind};

impl<S: Simd, L: Lane> Vector<S, L> {
    /// Each lane as `T`, in the low lanes of a register. A float is rounded once, to nearest even.
    #[inline(always)]
    pub(crate) fn narrowed<T: Stored>(self) -> S::Reg<T> {
        match (L::KIND, T::KIND) {
            _ if L::KIND == T::KIND => S::bitcast::<L, T>(self.0),
            (kind::F32, kind::F16) => {
                S::bitcast::<u16, T>(S::round_to_f16(self.reinterpret::<f32>().0))
            }
            (kind::F32, kind::BF16) => {
                let rounded = emulate::round_to_bf16(self.reinterpret::<f32>());
                S::bitcast::<u16, T>(S::truncate::<u32, u16>(rounded.0))
            }
            _ if !L::FLOAT && !T::FLOAT && T::SIZE < L::SIZE => S::truncate::<L, T>(self.0),
            _ => emulate::convert_lanewise::<S, L, T>(self.0),
        }
    }

    /// Each lane as a part of an element `E`. For `bool`, that is the lane's lowest bit.
    #[inline(always)]
    pub(crate) fn as_parts<E: Element>(self) -> S::Reg<E::Part> {
        if E::IS_BOOL { (self.bits() & Vector::splat_count(1)).narrowed() } else { self.narrowed() }
    }

    /// Writes each lane to the start of `target`, whose elements have one part that is no wider.
    #[inline(always)]
    pub(crate) fn write_to<E: Element>(self, target: &mut [MaybeUninit<E>]) {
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
