//! Runs of rows side by side, as a kernel can fold them.

use super::kernel::running::{Running, StateRows};
use super::kernel::sink::{Doubts, ElementRows, FoldElements, ResultSlots};
use super::memory::Memory;
use super::table::{RunningKernels, Shortcuts};
use crate::engine::job::Reducing;
use crate::engine::kernel::input::KernelInput;
use crate::engine::loader::Tiles;
use crate::engine::output::lines::LineSlots;
use crate::engine::output::slots::Slots;
use crate::simd::{Entry, GRANULE_BYTES, StateArrays, Tile};

/// From this size on, rows are better read one at a time.
const WIDE_ROW_BYTES: usize = 1024;

/// It has a column for each line of each run.
pub(super) struct Panel<'p> {
    pub(super) reducing: &'p Reducing<'p>,
    pub(super) kernels: &'static RunningKernels,
    pub(super) shortcuts: Option<&'static Shortcuts>,
    pub(super) runs: usize,
    pub(super) width: usize,
    pub(super) rows: PanelRows<'p>,
}

#[allow(clippy::large_enum_variant, reason = "a box would allocate")]
pub(super) enum PanelRows<'p> {
    /// With the position of each column's row 0, and what a row adds to that.
    Across(Tiles<'p>, &'p [u64], u64),
    /// The runs of one line, where they lie. Only their running states can go to a table.
    Along(Tile<'p>),
    States(StateRows<'p>),
}

type Finisher = (&'static Entry<FoldElements>, [usize; 2]);

/// Offers the last pass over a panel to be finished by its kernel, and tells whether the results were written.
pub(super) type Offer<'o> = &'o mut dyn FnMut(&Panel<'_>, &Running<'_>) -> bool;

impl Panel<'_> {
    pub(super) fn fold(&self, running: &Running<'_>) {
        match (&self.rows, self.shortcuts) {
            (PanelRows::States(rows), _) => {
                self.kernels.fold_states(self.reducing.isa, *rows, self.width, running)
            }
            (PanelRows::Along(_), Some(shortcuts)) => {
                _ = self.call(&shortcuts.along[0], running, None)
            }
            (_, Some(Shortcuts { streamed: Some([streamed, _]), .. }))
                if self.is_wide() && running.is_only_running() =>
            {
                _ = self.call(streamed, running, None)
            }
            _ => _ = self.call(&self.kernels.across, running, None),
        }
    }

    fn is_wide(&self) -> bool {
        self.runs == 1 && self.width * self.kernels.form.number_bytes >= WIDE_ROW_BYTES
    }

    /// Whether the runs are in place, and a pass of so many `rows` fills a granule.
    fn is_along(&self, rows: usize) -> bool {
        matches!(self.rows, PanelRows::Along(_))
            && rows * self.kernels.form.number_bytes >= GRANULE_BYTES
    }

    /// Has a kernel put the totals of a forward pass in `memory`, run by run, if there is one for that.
    pub(super) fn fold_in_order<'m>(
        &self,
        running: &Running<'_>,
        memory: &'m mut Memory,
    ) -> Result<StateArrays<'m>, &'m mut Memory> {
        let rows = running.rows.len();
        let Some(shortcuts) = self.shortcuts.filter(|_| self.is_along(rows)) else {
            return Err(memory);
        };
        let totals = memory.states(self.kernels.form, self.runs * rows).window(0, self.runs * rows);
        let running = &Running {
            table: Some(StateRows::new(totals, rows)),
            rows: running.rows.clone(),
            ..*running
        };
        self.call(&shortcuts.along[1], running, None);
        Ok(totals)
    }

    /// The kernel that can finish so many `rows`, to results that go run by run, and the shape of those.
    pub(super) fn finisher(&self, rows: usize) -> Option<Finisher> {
        let Shortcuts { finish_along, streamed, .. } = self.shortcuts?;
        match self.rows {
            PanelRows::Along(_) => self.is_along(rows).then_some((finish_along, [self.runs, rows])),
            _ => (self.runs == 1 && self.width == self.kernels.padded(self.width))
                .then_some((&streamed.as_ref()?[1], [rows, self.width])),
        }
    }

    /// Fills the slots with the results of a pass, which must have an `end`. Its totals each have `count` elements.
    pub(super) fn finish(
        &self,
        (kernel, shape): Finisher,
        running: &Running<'_>,
        count: usize,
        slots: &mut Slots,
    ) -> Doubts {
        let lines = LineSlots::adjoining(slots, shape, self.reducing.table.result.bytes);
        self.call(kernel, running, Some(ResultSlots { lines, count }))
    }

    fn call(
        &self,
        kernel: &Entry<FoldElements>,
        running: &Running<'_>,
        slots: Option<ResultSlots<'_>>,
    ) -> Doubts {
        let (tiles, positions, position_step) = match &self.rows {
            PanelRows::Across(tiles, positions, step) => (&tiles[..], *positions, *step),
            PanelRows::Along(tile) => (std::slice::from_ref(tile), &[][..], 0),
            PanelRows::States(_) => unreachable!("states have a kernel of their own"),
        };
        let input = KernelInput { tiles, params: self.reducing.params };
        kernel.call(
            self.reducing.isa,
            (&ElementRows { input, positions, position_step }, running),
            slots,
        )
    }
}
