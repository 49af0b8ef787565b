//! Results that a later step of the same call reads, in scratch memory.

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::slice::from_raw_parts;

use super::memory::{Format, OutputMemory};
use super::part::OutputPart;
use super::slots::ResultType;
use super::store::{Finished, Places, Store};
use crate::array::Dims;
use crate::engine::overflow::OverflowFlag;

#[derive(Default)]
pub(crate) struct ResultBuffer<'a> {
    /// It starts on a cache line.
    memory: &'a mut [MaybeUninit<u8>],
    /// The type and the number of the results that it holds.
    held: Option<(TypeId, usize)>,
}

impl<'a> ResultBuffer<'a> {
    pub(crate) fn new(memory: &'a mut [MaybeUninit<u8>]) -> Self {
        Self { memory, held: None }
    }

    /// Has `job` write `count` results, as one line, in place of any earlier ones.
    #[inline]
    pub(crate) fn fill(
        &mut self,
        result: &ResultType,
        count: usize,
        job: impl FnOnce(&OutputMemory<'_>, OutputPart),
    ) {
        let (start, bytes) =
            (self.memory[..count * result.bytes].as_mut_ptr().cast(), result.bytes);
        let format = Format {
            result_bytes: bytes,
            element_bytes: bytes,
            is_verbatim: true,
            has_if_empty: false,
            held: None,
            store: &Copying { bytes },
        };
        let (dims, overflow) = (Dims::Line(count), OverflowFlag::default());
        self.held = None;
        job(&OutputMemory { start, len: count, dims, format, overflow }, OutputPart::whole(count));
        self.held = Some(((result.id)(), count));
    }

    /// The results, which have type `R`.
    #[inline(always)]
    pub(crate) fn results<R: 'static>(&self) -> &[R] {
        let (start, (id, count)) =
            (self.memory.as_ptr().cast::<R>(), self.held.expect("it was filled"));
        assert!(id == TypeId::of::<R>() && start.is_aligned());
        // SAFETY: `fill` had room for that many results of this type, and its part would have panicked if any were
        // left unwritten.
        unsafe { from_raw_parts(start, count) }
    }
}

/// Stores results of so many `bytes` as they are.
struct Copying {
    bytes: usize,
}

impl Store for Copying {
    unsafe fn store(&self, start: *mut u8, places: &Places<'_>, results: Finished<'_>) {
        let (source, step) = match results {
            Finished::Each(results, []) => (results, self.bytes),
            Finished::Repeated(result) => (result, 0),
            _ => unreachable!("a buffer has no `if_empty`"),
        };
        // SAFETY: the caller's promise covers every result, and every offset of `places`.
        places.each(|number, offset| unsafe {
            let target = start.add(places.first.wrapping_add_signed(offset) * self.bytes);
            target.copy_from_nonoverlapping(source.add(number * step), self.bytes);
        });
    }
}
