//! An input that is one row, and too long for [`Direct`](super::direct::Direct), but that one kernel call still folds.
//! A plan would take a tenth as long as such a row does in the second-level cache.

use super::direct::{Direct, all_stand};
use super::job::Reducing;
use super::kernel::finish::Totals;
use super::kernel::input::KernelInput;
use super::kernel::rows::RowsInput;
use super::kernel::state::MAX_REGISTERS;
use super::loader::Tiles;
use super::output::slots::Slots;
use super::table::OpTable;
use crate::simd::{DefaultFloatMode, Extent, StateArrays, watch_range};

/// Writes the one result of all the elements and returns true, if they are such a row and need no retry.
#[inline(never)]
pub(super) fn write_lone_row(reducing: &Reducing<'_>, slot: &mut Slots) -> bool {
    let Reducing { table: OpTable { kernels, finishing, .. }, params, isa, operands, .. } =
        *reducing;
    let len = operands[0].dims.shape().iter().fold(1usize, |len, &axis| len.saturating_mul(axis));
    let is_one_call =
        kernels.traits.is_one_call(len, operands.len(), kernels.all_are_settled.is_some());
    if len <= Direct::MAX_ELEMENTS || !is_one_call || kernels.converter.is_some() {
        return false;
    }
    let mut tiles = Tiles::new();
    for input in operands {
        match input.source.in_place() {
            Some(data) if input.dims.is_row_major() => {
                tiles.push(data.line(input.dims.offset(), Extent { len, stride: 1 }))
            }
            _ => return false,
        }
    }
    let (_mode, mut total) = (prepare_cpu(), [0u64; MAX_REGISTERS]);
    let total = StateArrays::new(bytemuck::cast_slice_mut(&mut total), kernels.totals, 1);
    kernels.rows.call(isa, &RowsInput::new(&KernelInput { tiles: &tiles, params }), &total);
    let total = &Totals::new(total, len, params);
    !finishing.results.call(isa, total, slot) || all_stand(finishing, isa, total)
}

/// Lowers the CPU's range flags, and enters the default floating-point mode.
#[inline]
pub(super) fn prepare_cpu() -> DefaultFloatMode {
    watch_range();
    DefaultFloatMode::enter()
}
