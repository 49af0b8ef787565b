//! Reads elements as keys, and counts those that are missing.

use super::arrangement::TypedKernels;
use super::ranks::Missing;
use crate::select::lines::{Block, Lines, padded, take};
use crate::select::ordered::Key;
use crate::simd::{Supported, Tile};

/// The buffers that blocks pass through.
pub(super) struct KeyReader<'a> {
    kernels: &'a TypedKernels,
    isa: Supported,
    elements: &'a mut [u8],
    flags: &'a mut [u8],
}

/// Which of some keys may be missing.
#[derive(Clone, Copy)]
pub(super) struct Gaps<'a> {
    /// One for each key, or none if there is no mask.
    pub(super) flags: &'a [u8],
    pub(super) has_nan: bool,
}

impl<'a> KeyReader<'a> {
    /// The scratch that it takes, for blocks of up to `room` keys.
    pub(super) fn bytes<K>(room: usize) -> usize {
        padded(room, size_of::<K>()) + padded(room, 1)
    }

    pub(super) fn new<'s: 'a>(
        kernels: &'a TypedKernels,
        isa: Supported,
        room: usize,
        scratch: &mut &'s mut [u8],
    ) -> Self {
        Self {
            kernels,
            isa,
            elements: take(scratch, room * kernels.key_bytes),
            flags: take(scratch, room),
        }
    }

    /// The most keys in a block.
    pub(super) fn room(&self) -> usize {
        self.flags.len()
    }

    /// Fills `keys`, which has just their size, with those of a block.
    pub(super) fn read<'r, K: Key>(
        &'r mut self,
        lines: &'r Lines<'_>,
        block: &Block,
        keys: &mut [K],
    ) -> Gaps<'r> {
        let tile = &lines.values.tile(block, self.elements);
        encode((self.kernels, self.isa), tile, lines.flags(block, self.flags), keys)
    }

    /// The elements of a block themselves.
    pub(super) fn elements<'r>(&'r mut self, lines: &'r Lines<'_>, block: &Block) -> Tile<'r> {
        lines.values.tile(block, self.elements)
    }

    /// As `read`, for some positions of a line. `starts` is room for as many indices.
    pub(super) fn pick<'r, K: Key>(
        &'r mut self,
        lines: &Lines<'_>,
        picked: (usize, &[usize]),
        starts: &mut [usize],
        keys: &mut [K],
    ) -> Gaps<'r> {
        let tile = &lines.values.tile_of(lines.values.pick(picked, starts, self.elements));
        let flags =
            lines.mask.as_ref().map_or(&[][..], |mask| mask.pick(picked, starts, self.flags));
        encode((self.kernels, self.isa), tile, flags, keys)
    }
}

fn encode<'f, K: Key>(
    (kernels, isa): (&TypedKernels, Supported),
    tile: &Tile<'_>,
    flags: &'f [u8],
    keys: &mut [K],
) -> Gaps<'f> {
    let has_nan = kernels.encode.call(isa, tile, bytemuck::cast_slice_mut(keys));
    for (key, &flag) in keys.iter_mut().zip(flags) {
        *key = if flag == 0 { K::MASKED } else { *key };
    }
    Gaps { flags, has_nan }
}

impl Gaps<'_> {
    pub(super) fn are_none(&self) -> bool {
        self.flags.is_empty() && !self.has_nan
    }

    /// What is missing among `keys`, which are those from number `first` on.
    #[inline]
    pub(super) fn count<K: Key>(&self, first: usize, keys: &[K]) -> Missing {
        // A block is short, and narrow counts fill a vector better.
        let flags = self.flags.get(first..first + keys.len()).unwrap_or_default();
        let masked = flags.iter().fold(0u32, |count, &flag| count + u32::from(flag == 0));
        let keys = if self.has_nan { keys } else { &[] };
        let nans = keys.iter().fold(0u32, |count, &key| count + u32::from(key == K::NAN));
        Missing { masked: masked as usize, nans: nans as usize }
    }

    /// The same for each column of a panel, which is as wide as `masked` and `nans`.
    pub(super) fn count_columns<K: Key>(&self, panel: &[K], masked: &mut [u32], nans: &mut [u32]) {
        masked.fill(0);
        nans.fill(0);
        for row in self.flags.chunks_exact(masked.len()) {
            masked.iter_mut().zip(row).for_each(|(count, &flag)| *count += u32::from(flag == 0));
        }
        for row in panel.chunks_exact(nans.len()).filter(|_| self.has_nan) {
            nans.iter_mut().zip(row).for_each(|(count, &key)| *count += u32::from(key == K::NAN));
        }
    }
}
