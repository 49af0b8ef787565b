//! Whole slices, with no plan: the way for inputs that take less time than planning would.

use super::call::Call;
use super::direct::Direct;
use super::job::Reducing;
use super::kernel::finish::Finisher;
use super::kernel::input::KernelInput;
use super::kernel::rows::RowsInput;
use super::kernel::state::{MAX_REGISTERS, States};
use super::lone_row::prepare_cpu;
use super::output::destination::single;
use super::table::{LoopShape, TableOf, TileCall};
use crate::Error;
use crate::array::{AxisSet, Convert, Element};
use crate::input::arrays::Input;
use crate::op::conversion::Conversion;
use crate::op::declaration::{Declaration, Total};
use crate::op::params::Params;
use crate::simd::{Scalar, Span, StateArrays, Supported, Tile, has_stayed_in_range};

/// The result for some slices of one length, which is not 0, if one kernel call gives it.
#[inline(always)]
pub(crate) fn fold_slices<O: Declaration<T>, T: Element, const N: usize>(
    slices: [&[T]; N],
    params: &Params,
) -> Option<O::Output> {
    let len = slices[0].len();
    if const { O::Conversion::STAGED } || !TableOf::<O, T>::TRAITS.is_one_call(len, N, O::SETTLES) {
        return None;
    }
    // Reading the floating-point mode takes as long as a short slice does, so those keep their thread's.
    let _mode = (len > Direct::MAX_ELEMENTS).then(prepare_cpu);
    let tiles = slices.map(|it| Span::new::<T::Raw>(bytemuck::cast_slice(it)).whole());
    finish_unless_retried::<O, T>(fold_line::<O, T>(&tiles, params), len, params)
}

#[inline(always)]
pub(crate) fn finish_unless_retried<O: Declaration<T>, T: Element>(
    total: Total<O, T>,
    len: usize,
    params: &Params,
) -> Option<O::Output> {
    let count = len.convert();
    // The flags may be raised from before this call. The plan that then follows lowers them.
    let stands = !O::needs_retry(total, count, params)
        || O::stands_in_range(total, count, params) && has_stayed_in_range();
    if stands { Some(O::finish(total, count, params)) } else { None }
}

/// The total of one line of each stream, by one kernel call.
#[inline(always)]
fn fold_line<O: Declaration<T>, T: Element>(tiles: &[Tile<'_>], params: &Params) -> Total<O, T> {
    let (kernels, isa, operands) =
        (TableOf::<O, T>::TABLE.kernels, Supported::detect(), &KernelInput { tiles, params });
    let mut buffer = [0u64; MAX_REGISTERS];
    let form = States::<O::Fold, Scalar, O::Total>::FORM;
    let buffer = &StateArrays::new(bytemuck::cast_slice_mut(&mut buffer), form, 1);
    if tiles[0].columns().len > kernels.traits.short_row {
        kernels.rows.call(isa, &RowsInput::new(operands), buffer);
    } else {
        (kernels.fold_tile)(
            TileCall {
                loop_shape: LoopShape::ShortRows,
                is_streamed: false,
                isa,
                operands,
                arrays: &mut [],
            },
            buffer,
            1,
        );
    }
    Finisher::<O, T>::total(buffer, 0)
}

/// The result for some slices of one length, which is not 0, by a planned call.
#[inline(never)]
pub(crate) fn plan_slices<O: Declaration<T>, T: Element, const N: usize>(
    name: &'static str,
    slices: [&[T]; N],
    params: &Params,
) -> Result<O::Output, Error> {
    let (table, operands) = (TableOf::<O, T>::TABLE, &slices.map(Input::lend));
    let reducing =
        Reducing { table, params, isa: Supported::detect(), operands, inputs: N, lead: 0 };
    single::<O::Output, O::Output>(None, |destination| {
        let (output, part) = destination.open(&table.result, [].into_iter())?;
        Call { reducing, axes: AxisSet::ALL, serial: false }.write(&output, part);
        output.overflow.check().map_err(|overflow| overflow.error(name, &table.result))
    })
}
