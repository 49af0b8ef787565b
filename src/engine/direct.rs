//! The small inputs that one kernel call reduces, told apart without making a plan, which would take
//! longer than the call.

use super::kernel::finish::{Finishing, Totals};
use super::kernel::input::KernelInput;
use super::kernel::order::is_streamed;
use super::kernel::rows::RowsInput;
use super::loader::Tiles;
use super::output::slots::Slots;
use super::retry::find_faults;
use super::table::{Kernels, LoopShape, OpTable, TileCall};
use crate::array::{AxisSet, Dims};
use crate::input::source::Lent;
use crate::op::params::Params;
use crate::simd::{Extent, Span, StateArrays, Supported, Tile, has_stayed_in_range, with_scratch};

/// The most results, whose states must fit a small stack frame.
const MAX_RESULTS: usize = 256;

/// A row-major input seen as `[items, len, width]`, whose middle axis is reduced. Its loop shape is
/// the one that a plan would choose, so the bits are the same.
#[derive(Clone, Copy)]
pub(crate) struct Direct {
    loop_shape: LoopShape,
    /// Items, rows and columns, as the loop shape's kernel takes them.
    extents: [Extent; 3],
    len: usize,
    results: usize,
}

impl Direct {
    /// The most elements that are worth skipping the plan for.
    pub(crate) const MAX_ELEMENTS: usize = 4096;

    /// Even the largest such input, of the widest elements, is streamed.
    const IS_STREAMED: bool = {
        assert!(is_streamed(
            MAX_RESULTS * size_of::<u64>(),
            Self::MAX_ELEMENTS.div_ceil(MAX_RESULTS)
        ));
        true
    };

    #[inline(always)]
    pub(crate) fn new(inputs: &[Lent<'_>], axes: AxisSet, kernels: &Kernels) -> Option<Self> {
        let (input, traits) = (&inputs[0].dims, &kernels.traits);
        for (number, Lent { source, dims }) in inputs.iter().enumerate() {
            if kernels.converter.is_some()
                || source.in_place().is_none()
                || number > 0 && !dims.is_row_major()
            {
                return None;
            }
        }
        let (mut items, mut len, mut width, mut size) = (1, 1, 1, 1);
        let strides = input.strides();
        for (index, &axis_len) in input.shape().iter().enumerate().rev() {
            if strides.is_some_and(|strides| strides[index] != size as isize) && axis_len > 1 {
                return None;
            }
            size *= axis_len;
            match axes.contains(index) {
                true if items > 1 && axis_len > 1 => return None,
                true => len *= axis_len,
                false if len > 1 => items *= axis_len,
                false => width *= axis_len,
            }
        }
        let results = items * width;
        if size > Self::MAX_ELEMENTS || results > MAX_RESULTS || len == 1 || size == 0 {
            return None;
        }
        let items = Extent { len: items, stride: (len * width) as isize };
        let run = Extent { len, stride: width as isize };
        let (loop_shape, extents) = if width == 1 {
            let shape =
                if len <= traits.short_row { LoopShape::ShortRows } else { LoopShape::Rows };
            (shape, [items, Extent::UNIT, run])
        } else if len <= traits.column_steps && traits.joining(width, len).lanes(width, len) == 1 {
            (LoopShape::Columns, [items, run, Extent { len: width, stride: 1 }])
        } else {
            return None;
        };
        Some(Self { loop_shape, extents, len, results })
    }

    /// Fills `slots` with all the results, in row-major order, unless any of them needs a retry.
    #[inline(always)]
    pub(crate) fn run(
        &self,
        table: &OpTable,
        inputs: &[Lent<'_>],
        params: &Params,
        isa: Supported,
        slots: &mut Slots,
    ) -> bool {
        let (
            OpTable { kernels, finishing, finish_tile, .. },
            Self { loop_shape, results: count, .. },
        ) = (table, *self);
        let mut tiles = Tiles::new();
        for Lent { source, dims } in inputs {
            tiles.push(self.tile(source.in_place().expect("the inputs lie in place"), dims));
        }
        let (operands, is_streamed) = (&KernelInput { tiles: &tiles, params }, Self::IS_STREAMED);
        let has_columns = loop_shape == LoopShape::Columns;
        let arrays_bytes = if has_columns { kernels.arrays_bytes(count) } else { 0 };
        if let Some(finish_tile) = finish_tile.filter(|_| loop_shape != LoopShape::Rows) {
            return !with_scratch(arrays_bytes, |arrays| {
                finish_tile(TileCall { loop_shape, is_streamed, isa, operands, arrays }, slots)
            });
        }
        let arrays_bytes = if kernels.partials_are_totals { 0 } else { arrays_bytes };
        let room = if has_columns { kernels.totals.padded(count) } else { count };
        with_scratch(arrays_bytes + room * kernels.totals.bytes(), |scratch| {
            let (arrays, totals) = scratch.split_at_mut(arrays_bytes);
            let totals = &StateArrays::new(totals, kernels.totals, room);
            if loop_shape == LoopShape::Rows {
                kernels.rows.call(isa, &RowsInput::new(operands), totals);
            } else {
                (kernels.fold_tile)(
                    TileCall { loop_shape, is_streamed, isa, operands, arrays },
                    totals,
                    1,
                );
            }
            let totals = &Totals::new(*totals, self.len, params);
            !finishing.results.call(isa, totals, slots) || all_stand(finishing, isa, totals)
        })
    }

    /// All of a row-major input of this shape.
    #[inline(always)]
    fn tile<'a>(&self, data: Span<'a>, dims: &Dims<'_>) -> Tile<'a> {
        data.inline_tile(dims.offset(), self.extents, dims.offset() + self.results * self.len)
    }
}

/// The range flags may be raised from before this call. The plan that then follows lowers them.
#[cold]
pub(super) fn all_stand(finishing: &Finishing, isa: Supported, totals: &Totals<'_>) -> bool {
    let (totals, mut all) = (&Totals { stayed_in_range: has_stayed_in_range(), ..*totals }, true);
    find_faults((finishing, isa), totals, 0, &mut |_| all = false);
    all
}
