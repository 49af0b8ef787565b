//! Folds some blocks of one patch, on one thread.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::kernel::find_slots::{FIND_SLOTS, LabelBatch};
use super::kernel::scatter::Task;
use super::labels::Groups;
use super::plan::GroupPlan;
use super::sharing::Patch;
use super::slots::{Passes, SlotTotals, TableSize};
use super::table::ScatterKernels;
use crate::engine::axes::{Axis, Place};
use crate::engine::job::Reducing;
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::order::GROUP_COPIES;
use crate::engine::loader::{Loader, Tiles};
use crate::engine::table::Kernels;
use crate::engine::tree::{left_leaves, levels};
use crate::input::piece::Piece;
use crate::op::members::MAX_MEMBERS;
use crate::simd::{Extent, MAX_VECTOR_BYTES, Scratch};

/// The rows that are scattered at a time stay in the first-level cache, so that each op of a tuple finds them there.
const CHUNK_BYTES: usize = 16 << 10;
const CHUNK_ROWS: usize = 1024;

/// Why there are no totals. Each is a bit.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    BadLabel = 1,
    OutOfMemory = 2,
}

/// An op, or its retry.
#[derive(Clone, Copy)]
pub(super) struct Scattering<'a> {
    pub(super) reducing: Reducing<'a>,
    pub(super) kernels: &'static Kernels,
    pub(super) scatter: &'static ScatterKernels,
}

/// The totals of each op.
pub(super) type Tables<'a> = ArrayVec<SlotTotals<'a>, MAX_MEMBERS>;

impl Scattering<'_> {
    fn size(&self, plan: &GroupPlan, [groups, width]: [usize; 2]) -> TableSize {
        let spills = plan.len.min(plan.block) / self.scatter.span;
        TableSize { kernels: self.kernels, slots: plan.slots(groups), width, spills }
    }

    fn merge(&self, earlier: SlotTotals<'_>, later: SlotTotals<'_>) {
        earlier.merge(&later, (self.kernels, self.reducing.isa));
    }

    /// Merges the later totals of so many `groups` into the earlier ones.
    pub(super) fn merge_all(ops: &[Self], [earlier, later]: [&Tables<'_>; 2], groups: usize) {
        for ((op, earlier), later) in ops.iter().zip(earlier).zip(later) {
            op.merge(earlier.window(0, groups), later.window(0, groups));
        }
    }
}

/// The bytes that [`take_tables`] takes for a patch of up to so many groups and lines.
pub(super) fn tables_bytes(ops: &[Scattering<'_>], plan: &GroupPlan, most: [usize; 2]) -> usize {
    ops.iter().map(|op| op.size(plan, most).totals_bytes()).fold(0, usize::saturating_add)
}

pub(super) fn take_tables<'m>(
    ops: &[Scattering<'_>],
    plan: &GroupPlan,
    patch: &Patch,
    memory: &mut &'m mut [u8],
) -> Tables<'m> {
    ops.iter()
        .map(|op| op.size(plan, [patch.groups.len(), patch.lines.len()]).take_totals(memory))
        .collect()
}

pub(super) struct PatchFolder<'a> {
    pub(super) plan: &'a GroupPlan,
    pub(super) groups: &'a Groups<'a>,
    pub(super) ops: &'a [Scattering<'a>],
    pub(super) patch: Patch,
    /// The outer and the inner axis of its lines.
    pub(super) axes: [Axis; 2],
}

/// What a block is folded in, besides its totals.
struct Room<'a> {
    passes: ArrayVec<Passes<'a>, MAX_MEMBERS>,
    /// A number for each row of a chunk, and for each spill.
    slots: &'a mut [u64],
    spills: &'a mut [usize],
    stage: &'a mut [u8],
}

impl<'a> PatchFolder<'a> {
    /// Fills `memory`, which has zeros, with the tables of `blocks`.
    pub(super) fn fold(&self, blocks: Range<usize>, mut memory: &mut [u8]) -> Result<(), Fault> {
        let Self { plan, ops, ref patch, .. } = *self;
        let (most, rows) = ([patch.groups.len(), patch.lines.len()], self.chunk_rows());
        let sizes = ops.iter().map(|op| op.size(plan, most));
        let loaders = |op| self.loaders(op).filter(|it| it.in_place().is_none());
        let parts = [
            rows * size_of::<u64>(),
            sizes.clone().map(|it| it.spills).max().unwrap_or(0) * size_of::<usize>(),
            ops.iter()
                .map(|op| {
                    loaders(op)
                        .map(|it| it.stage_bytes((rows + 1) * most[1] + MAX_VECTOR_BYTES))
                        .sum()
                })
                .max()
                .unwrap_or(0),
        ]
        .map(|bytes: usize| bytes.next_multiple_of(MAX_VECTOR_BYTES));
        let pending = tables_bytes(ops, plan, most).saturating_mul(levels(blocks.len()));
        let bytes = sizes
            .clone()
            .map(|it| it.passes_bytes())
            .chain(parts)
            .fold(pending, usize::saturating_add);

        let mut scratch = Scratch::try_new(bytes).ok_or(Fault::OutOfMemory)?;
        let mut rest = scratch.bytes();
        let [slots, spills, stage] =
            parts.map(|bytes| rest.split_off_mut(..bytes).expect("it holds them all"));
        let (slots, spills) =
            (&mut bytemuck::cast_slice_mut(slots)[..rows], bytemuck::cast_slice_mut(spills));
        let room = &mut Room {
            passes: sizes.map(|it| it.take_passes(&mut rest)).collect(),
            slots,
            spills,
            stage,
        };
        self.fold_tree(blocks, &take_tables(ops, plan, patch, &mut memory), room, rest)
    }

    /// Folds `blocks` as a tree into `tables`, whose counts are 0. `spare` has room for more tables.
    fn fold_tree(
        &self,
        blocks: Range<usize>,
        tables: &Tables<'_>,
        room: &mut Room<'_>,
        mut spare: &mut [u8],
    ) -> Result<(), Fault> {
        let Some(left) = left_leaves(blocks.len()) else {
            return self.fold_block(blocks.start, tables, room);
        };
        self.fold_tree(blocks.start..blocks.start + left, tables, room, spare)?;
        let later = take_tables(self.ops, self.plan, &self.patch, &mut spare);
        later.iter().flat_map(|it| it.counts).for_each(|count| count.set(0));
        self.fold_tree(blocks.start + left..blocks.end, &later, room, spare)?;
        Scattering::merge_all(self.ops, [tables, &later], self.patch.groups.len());
        Ok(())
    }

    #[inline(never)]
    fn fold_block(
        &self,
        block: usize,
        tables: &Tables<'_>,
        room: &mut Room<'_>,
    ) -> Result<(), Fault> {
        let Self {
            plan: &GroupPlan { len, is_wide, copies, sweep, block: block_rows, ref lines, .. },
            groups,
            ops,
            ref patch,
            ..
        } = *self;
        let each = || ops.iter().zip(&room.passes).zip(tables);
        each().for_each(|((op, passes), totals)| _ = self.run(op, Task::Open, passes, totals));

        let (origin, end) =
            (lines.line(patch.lines.start).0, len.min((block + 1).saturating_mul(block_rows)));
        let (mut first, overhang) = (block * block_rows, self.overhang(&room.passes));
        while first < end {
            let rows = room.slots.len().min(end - first).min(sweep - first % sweep);
            let (rows, overhang) = match len - first {
                left if left > overhang => (rows.min(left - overhang), overhang),
                _ => (rows, 0),
            };
            let batch = LabelBatch { groups, first, wanted: patch.groups.clone(), copies };
            let (slots, limit) = match batch.as_slots(rows).filter(|_| !is_wide) {
                Some(labels) => (labels, groups.count),
                None if FIND_SLOTS.call(ops[0].reducing.isa, batch, &mut room.slots[..rows]) => {
                    (&room.slots[..rows], self.plan.slots(patch.groups.len()))
                }
                None => return Err(Fault::BadLabel),
            };
            for ((op, passes), totals) in each() {
                let tiles = &self.tiles(
                    op,
                    origin.along(lines.axis, first),
                    [rows, overhang],
                    (passes.pitch, room.stage),
                );
                let operands = &KernelInput { tiles, params: op.reducing.params };
                if !self.run(
                    op,
                    Task::Scatter { operands, slots, limit, first_position: first },
                    passes,
                    totals,
                ) {
                    return Err(Fault::BadLabel);
                }
            }
            first += rows;
            if first.is_multiple_of(sweep) && first < end {
                each().for_each(|((op, passes), totals)| {
                    _ = self.run(op, Task::Sweep, passes, totals)
                });
            }
        }

        for ((op, passes), totals) in each() {
            self.run(op, Task::Close, passes, totals);
            passes.merge_spills(totals, room.spills, (op.kernels, op.reducing.isa));
            for half in (0..copies.ilog2()).rev().map(|level| patch.groups.len() << level) {
                op.merge(totals.window(0, half), totals.window(half, half));
            }
        }
        Ok(())
    }

    /// Returns whether every row had a slot.
    fn run(
        &self,
        op: &Scattering<'_>,
        task: Task<'_>,
        passes: &Passes<'_>,
        totals: &SlotTotals<'_>,
    ) -> bool {
        if !self.plan.is_wide {
            return (op.scatter.narrow)(task, passes, totals);
        }
        op.scatter.wide.call(op.reducing.isa, task, (passes, totals));
        true
    }

    /// How many rows are scattered at a time. Every chunk starts with the first copy's turn.
    fn chunk_rows(&self) -> usize {
        let (Reducing { operands, .. }, width) = (self.ops[0].reducing, self.patch.lines.len());
        let is_read_once =
            self.ops.len() == 1 && self.loaders(&self.ops[0]).all(|it| it.in_place().is_some());
        let fitting = if is_read_once {
            CHUNK_ROWS
        } else {
            CHUNK_BYTES / (width * operands[0].source.element_bytes())
        };
        fitting.min(CHUNK_ROWS).min(self.plan.len).max(1).next_multiple_of(GROUP_COPIES)
    }

    /// Where rows adjoin and slots are padded, a row is read on into those after it, since whole vectors are quicker. This
    /// is how many it reaches into.
    fn overhang(&self, passes: &[Passes<'_>]) -> usize {
        let width = self.patch.lines.len();
        let adjoins = |(operand, loader): (usize, Loader<'_>)| {
            loader.in_place().is_none() || self.plan.lines.axis.strides[operand] == width as isize
        };
        let all_adjoin = self.ops.iter().all(|op| self.loaders(op).enumerate().all(adjoins));
        let padding = passes.iter().map(|it| it.pitch - width).max();
        padding.filter(|_| all_adjoin).unwrap_or(0).div_ceil(width)
    }

    /// The loader of each operand.
    fn loaders<'s>(
        &'s self,
        op: &'s Scattering<'a>,
    ) -> impl Iterator<Item = Loader<'a>> + use<'s, 'a> {
        let [outer, inner] = &self.axes;
        let line = if self.plan.is_wide { inner } else { &self.plan.lines.axis };
        (0..op.reducing.operands.len()).map(move |operand| {
            op.reducing.loader(operand, op.kernels, outer.len == 1 && line.strides[operand] == 1)
        })
    }

    /// A tile for each stream, of so many `rows` from `first` on. With an `overhang`, they are as wide as the slots' `pitch`.
    fn tiles<'s>(
        &'s self,
        op: &'s Scattering<'a>,
        first: Place,
        [rows, overhang]: [usize; 2],
        (pitch, mut stage): (usize, &'s mut [u8]),
    ) -> Tiles<'s> {
        let (mut tiles, width) = (Tiles::new(), self.patch.lines.len());
        let as_tile = |rows: Extent| match self.plan.is_wide {
            true => [
                Extent::UNIT,
                rows,
                Extent { len: if overhang > 0 { pitch } else { width }, stride: 1 },
            ],
            false => [Extent::UNIT, Extent::UNIT, rows],
        };
        for (operand, loader) in self.loaders(op).enumerate() {
            let (first, along) =
                (first.0[operand], Extent { len: rows, ..self.plan.lines.axis.extent(operand) });
            if let Some(data) = loader.in_place() {
                tiles.push(data.tile(first, as_tile(along), 0));
                continue;
            }
            let [outer, inner] = self.axes.map(|it| it.extent(operand));
            let piece = Piece {
                first,
                axes: [Extent::UNIT, Extent { len: rows + overhang, ..along }, outer, inner],
            }
            .coalesced();
            let staged = as_tile(Extent { len: rows, stride: width as isize });
            loader.stage([(0, piece)], (rows + overhang) * width, &mut stage, |buffer| {
                tiles.push(buffer.tile(0, staged, 0))
            });
        }
        tiles
    }
}
