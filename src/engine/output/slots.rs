//! Room for results, with their type erased.

use std::any::{TypeId, type_name};
use std::mem::MaybeUninit;
use std::slice::from_raw_parts_mut;

/// The type of an op's results.
#[derive(Clone, Copy)]
pub(crate) struct ResultType {
    pub(crate) bytes: usize,
    pub(crate) id: fn() -> TypeId,
    pub(crate) name: fn() -> &'static str,
}

impl ResultType {
    pub(crate) const fn of<R: 'static>() -> Self {
        Self { bytes: size_of::<R>(), id: TypeId::of::<R>, name: type_name::<R> }
    }
}

/// Room for some results of an op. Only that op's kernels write to it, and they write only whole results.
#[repr(transparent)]
pub(crate) struct Slots([MaybeUninit<u8>]);

impl Slots {
    #[inline]
    pub(super) fn new(bytes: &mut [MaybeUninit<u8>]) -> &mut Self {
        // SAFETY: the type is a transparent wrapper.
        unsafe { &mut *(std::ptr::from_mut(bytes) as *mut Self) }
    }

    /// The slots, as results of the op's type `R`.
    #[inline(always)]
    pub(crate) fn of<R>(&mut self) -> &mut [MaybeUninit<R>] {
        let start = self.0.as_mut_ptr().cast::<MaybeUninit<R>>();
        assert!(start.is_aligned());
        // SAFETY: the bytes are aligned and borrowed, and any bytes are a valid `MaybeUninit`.
        unsafe { from_raw_parts_mut(start, self.0.len() / size_of::<R>()) }
    }

    /// `count` slots from number `first` on, where each has `size` bytes.
    #[inline]
    pub(crate) fn some(&mut self, first: usize, count: usize, size: usize) -> &mut Self {
        Self::new(&mut self.0[first * size..][..count * size])
    }

    #[inline]
    pub(super) fn bytes(&mut self) -> &mut [MaybeUninit<u8>] {
        &mut self.0
    }
}

/// Slots that already hold elements, which a broadcast in place reads before it writes over them.
pub(crate) struct HeldSlots<'a> {
    pub(super) slots: &'a mut Slots,
    pub(super) element: TypeId,
}

impl<'a> HeldSlots<'a> {
    #[inline(always)]
    pub(crate) fn of<T: 'static>(self) -> &'a mut [T] {
        assert!(self.element == TypeId::of::<T>());
        // SAFETY: the output makes these only of initialised elements, whose type was just checked.
        unsafe { &mut *(std::ptr::from_mut(self.slots.of::<T>()) as *mut [T]) }
    }
}
