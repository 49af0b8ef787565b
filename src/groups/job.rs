//! Finds the totals of every group, for some ops that read the input together, on one thread or many.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use arrayvec::ArrayVec;

use super::folder::{Fault, PatchFolder, Scattering, Tables, tables_bytes, take_tables};
use super::labels::Groups;
use super::plan::GroupPlan;
use super::sharing::GroupSharing;
use crate::engine::tree::merges;
use crate::op::members::MAX_MEMBERS;
use crate::simd::{DefaultFloatMode, Scratch, has_stayed_in_range, watch_range};

/// The tables of every patch, and whether it is known that no float overflowed or underflowed on the way to them.
pub(super) struct Folded {
    memory: Scratch,
    patch_bytes: usize,
    pub(super) stayed_in_range: bool,
}

impl Folded {
    /// The memory of each patch's tables.
    pub(super) fn patches(&mut self) -> impl Iterator<Item = &mut [u8]> + Send {
        self.memory.bytes().chunks_exact_mut(self.patch_bytes)
    }
}

#[derive(Clone, Copy)]
pub(super) struct GroupJob<'a> {
    pub(super) plan: &'a GroupPlan,
    pub(super) sharing: &'a GroupSharing,
    pub(super) groups: &'a Groups<'a>,
    pub(super) ops: &'a [Scattering<'a>],
}

impl GroupJob<'_> {
    pub(super) fn fold(&self) -> Result<Folded, Fault> {
        let (Self { plan, sharing, groups, ops }, _mode) = (*self, DefaultFloatMode::enter());
        let piece_bytes = tables_bytes(ops, plan, [sharing.range, sharing.width]);
        let patch_bytes = piece_bytes.saturating_mul(sharing.pieces);
        let memory = Scratch::try_new(patch_bytes.saturating_mul(sharing.patches()))
            .ok_or(Fault::OutOfMemory)?;
        let mut folded = Folded { memory, patch_bytes, stayed_in_range: false };

        let (in_range, faults) = (AtomicBool::new(true), AtomicU8::new(0));
        let tasks = folded.memory.bytes().chunks_exact_mut(piece_bytes).enumerate();
        sharing.schedule.for_tasks(tasks.len()).run(tasks, |(number, memory)| {
            if faults.load(Relaxed) != 0 {
                return;
            }
            let (patch, first) = (
                sharing.patch(plan, number / sharing.pieces),
                number % sharing.pieces * sharing.piece,
            );
            let folder = PatchFolder {
                plan,
                groups,
                ops,
                axes: sharing.strip_axes(plan, patch.lines.len()),
                patch,
            };
            watch_range();
            if let Err(fault) = folder.fold(first..plan.blocks().min(first + sharing.piece), memory)
            {
                faults.fetch_or(fault as u8, Relaxed);
            }
            in_range.fetch_and(has_stayed_in_range(), Relaxed);
        });
        match faults.into_inner() {
            0 => {}
            faults if faults & Fault::BadLabel as u8 != 0 => return Err(Fault::BadLabel),
            _ => return Err(Fault::OutOfMemory),
        }

        watch_range();
        for (number, memory) in folded.patches().enumerate().filter(|_| sharing.pieces > 1) {
            self.merge_pieces(number, memory, piece_bytes);
        }
        folded.stayed_in_range = in_range.into_inner() && has_stayed_in_range();
        Ok(folded)
    }

    /// Merges the pieces of patch number `number` into the first.
    fn merge_pieces(&self, number: usize, memory: &mut [u8], piece_bytes: usize) {
        let patch = &self.sharing.patch(self.plan, number);
        let pieces = memory
            .chunks_exact_mut(piece_bytes)
            .map(|mut it| take_tables(self.ops, self.plan, patch, &mut it));
        let pieces: Vec<Tables<'_>> = pieces.collect();
        for pair in merges(pieces.len()) {
            Scattering::merge_all(self.ops, pair.map(|it| &pieces[it]), patch.groups.len());
        }
    }
}

pub(super) type Ops<'a> = ArrayVec<Scattering<'a>, MAX_MEMBERS>;
