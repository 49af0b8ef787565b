//! Scratch memory that is taken only once it is needed.

use bytemuck::Pod;

use super::kernel::running::STRIP_BYTES;
use crate::simd::{Scratch, StateArrays, StateForm};

/// It starts as zeros, and keeps what it holds unless it has to grow.
#[derive(Default)]
pub(super) struct Memory(Option<Scratch>);

impl Memory {
    pub(super) fn bytes(&mut self, count: usize) -> &mut [u8] {
        if self.0.as_mut().map_or(0, |it| it.bytes().len()) < count {
            // The old buffer goes back to the thread first, which may then lend it again.
            self.0 = None;
            self.0 = Some(Scratch::new(count));
        }
        self.0.as_mut().map_or(&mut [], |it| &mut it.bytes()[..count])
    }

    /// `count` must not be 0, since an empty slice of bytes is not aligned for them.
    pub(super) fn numbers<N: Pod>(&mut self, count: usize) -> &mut [N] {
        bytemuck::cast_slice_mut(self.bytes(count * size_of::<N>()))
    }

    /// Room for `count` states, and for a kernel's last strip to reach past them. Where they lie depends on `count`.
    pub(super) fn states(&mut self, form: StateForm, count: usize) -> StateArrays<'_> {
        let len = form.padded(count + (STRIP_BYTES >> form.number_bytes.ilog2()));
        StateArrays::new(self.bytes(len * form.bytes()), form, len)
    }
}
