//! Carries out a broadcast, block by block, on one thread or many.

mod direct;
mod feeder;

use std::fmt;

pub(crate) use direct::DirectBroadcast;
use feeder::Feeder;
pub(crate) use feeder::Source;

use super::output::Ticket;
use super::schedule::threads_and_tasks;
use super::threads;
use crate::Isa;
use crate::array::Layout;
use crate::kernel::Operands;
use crate::op::traits::Params;
use crate::plan::{Broadcasting, Footprint, Needs};
use crate::simd::{DefaultFloatMode, Supported, with_scratch};

/// What is staged of each operand, and what is buffered of the output, stays in the first-level cache.
pub(super) const STAGE_BYTES: usize = 16 << 10;

/// A checked broadcast, whose result is not empty.
pub(crate) struct BroadcastCall<'a> {
    pub(crate) sources: [Source<'a>; 2],
    /// Those of the operands, with the result's shape.
    pub(crate) layouts: [&'a Layout; 2],
    /// The sizes of the kernel's lanes and results.
    pub(crate) lane_bytes: usize,
    pub(crate) result_bytes: usize,
    pub(crate) params: &'a Params,
    pub(crate) isa: Supported,
    pub(crate) serial: bool,
}

/// An output, with its types erased.
pub(super) trait BlockSink: Sync {
    /// Runs the kernel, and writes its results as the ticket's next block, which has `footprint`.
    fn write(&self, ticket: &mut Ticket, footprint: &Footprint, operands: &Operands<'_>);
}

impl BroadcastCall<'_> {
    /// `casts` tells whether results cannot go straight to the output.
    pub(super) fn plan(&self, output: &Layout, casts: bool) -> Broadcasting {
        let vector_bytes = match self.isa.isa() {
            Isa::Avx512 => 64,
            Isa::Avx2 => 32,
            _ => 16,
        };
        let needs = Needs {
            lanes: vector_bytes / self.lane_bytes,
            room: STAGE_BYTES / self.widest(),
            casts,
        };
        Broadcasting::new([output, self.layouts[0], self.layouts[1]], needs)
    }

    /// The size of the largest element that is read or written.
    fn widest(&self) -> usize {
        self.sources.iter().fold(self.result_bytes, |most, source| most.max(source.element_bytes))
    }

    /// About as many as are read and written.
    fn bytes(&self, plan: &Broadcasting) -> usize {
        plan.results.saturating_mul(2 * self.widest())
    }

    /// The threads, and the blocks in each of their tasks.
    fn sharing(&self, plan: &Broadcasting) -> Option<(usize, usize)> {
        let (threads, tasks) =
            if self.serial { None } else { threads_and_tasks(self.bytes(plan)) }?;
        Some((threads.min(plan.blocks), plan.blocks.div_ceil(tasks)))
    }

    /// Writes every block that `ticket` stands for, which is all of them.
    pub(super) fn run(&self, plan: &Broadcasting, sink: &dyn BlockSink, ticket: Ticket) {
        let _mode = DefaultFloatMode::enter();
        match self.sharing(plan) {
            Some((threads, blocks)) => {
                threads::share(threads, self.bytes(plan), ticket.split(blocks), |it| {
                    self.write_blocks(plan, sink, it)
                })
            }
            None => self.write_blocks(plan, sink, ticket),
        }
    }

    fn write_blocks(&self, plan: &Broadcasting, sink: &dyn BlockSink, mut ticket: Ticket) {
        let first = plan.block(0);
        let bytes = [0, 1]
            .map(|side| self.sources[side].stage_bytes(plan.readings[side], &first[1 + side]));
        with_scratch(bytes[0] + bytes[1], |scratch| {
            let (for_x, for_y) = scratch.split_at_mut(bytes[0]);
            let feeder = |side: usize, buffer| Feeder {
                source: &self.sources[side],
                reading: plan.readings[side],
                isa: self.isa,
                buffer,
                held: None,
            };
            let (mut x, mut y) = (feeder(0, for_x), feeder(1, for_y));
            while let Some(blocks) = ticket.remaining() {
                let [output, in_x, in_y] = plan.block(blocks.start);
                let tiles = &[x.tile(&in_x, plan.joins), y.tile(&in_y, plan.joins)];
                sink.write(&mut ticket, &output, &Operands { tiles, params: self.params });
            }
        });
    }

    /// The plan for `output`, the instruction set and the threads, in words.
    pub(crate) fn describe(&self, output: &Layout, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plan = self.plan(output, false);
        write!(f, "{plan}\n  isa:     {}\n  threads: ", self.isa.isa())?;
        match self.sharing(&plan) {
            Some((threads, blocks)) => write!(
                f,
                "{threads}, sharing the results in {} ranges",
                plan.blocks.div_ceil(blocks)
            ),
            None => f.write_str("1, the caller's"),
        }
    }
}
