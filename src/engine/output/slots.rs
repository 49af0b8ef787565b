//! Room for results, with their type erased.

use std::any::{TypeId, type_name};
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::slice::from_raw_parts_mut;

use crate::simd::with_uninit_scratch;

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
pub(crate) struct Slots(pub(super) [MaybeUninit<u8>]);

impl Slots {
    #[inline]
    pub(super) fn new(bytes: &mut [MaybeUninit<u8>]) -> &mut Self {
        // SAFETY: the type is a transparent wrapper.
        unsafe { &mut *(std::ptr::from_mut(bytes) as *mut Self) }
    }

    /// No slots, aligned for the results of any built-in op.
    pub(crate) fn none() -> &'static mut Self {
        // SAFETY: an empty slice needs only an aligned address that is not null.
        Self::new(unsafe { from_raw_parts_mut(std::ptr::dangling_mut::<u128>().cast(), 0) })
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

    /// Has `kernel` fill other slots, as many as `flags`, and takes the results that are flagged.
    pub(crate) fn replace(&mut self, flags: &[bool], kernel: &mut dyn FnMut(&mut Self)) {
        if flags.iter().fold(true, |all, flag| all & flag) {
            return kernel(self);
        }
        let size = self.0.len() / flags.len();
        with_uninit_scratch(self.0.len(), |new| {
            kernel(Self::new(new));
            match size {
                4 => self.take_flagged::<4>(new, flags),
                8 => self.take_flagged::<8>(new, flags),
                _ => {
                    for at in (0..flags.len()).filter(|&at| flags[at]) {
                        self.0[at * size..][..size].copy_from_slice(&new[at * size..][..size]);
                    }
                }
            }
        });
    }

    /// Faults are often as good as random, so this does not branch on one.
    fn take_flagged<const SIZE: usize>(&mut self, new: &[MaybeUninit<u8>], flags: &[bool]) {
        let pairs = self.0.as_chunks_mut::<SIZE>().0.iter_mut().zip(new.as_chunks::<SIZE>().0);
        for ((old, new), &flag) in pairs.zip(flags) {
            *old = *select_unpredictable(flag, new, &*old);
        }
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
