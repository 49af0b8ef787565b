//! Runs a small reduction as one kernel call.

use std::mem::MaybeUninit;

use super::Call;
use crate::kernel::{Block, LoopShape, Operands, Recipe, RowsInput, Totals};
use crate::plan::Direct;
use crate::simd::{MAX_VECTOR_BYTES, with_scratch};

impl<Out> Call<'_, Out> {
    /// Initialises the start of `results` with all the results, in row-major order, and returns how
    /// many there are. If the reduction needs a plan, it returns `None`.
    #[inline]
    pub(super) fn run_direct(&self, results: &mut [MaybeUninit<Out>]) -> Option<usize> {
        let (Recipe { kernels, rescue, finish, finish_block, .. }, isa) = (self.recipe, self.isa);
        let other_differs = self.other.is_some_and(|it| it.is_first || !it.dims.is_row_major());
        if kernels.staging.is_some() || self.flags.is_some() || other_differs {
            return None;
        }
        let direct = Direct::new(self.dims, self.axes, kernels.traits)?;
        let (loop_shape, is_streamed, count) =
            (direct.loop_shape, Direct::IS_STREAMED, direct.results);
        let (one, two);
        let tiles: &[_] = match self.other {
            None => {
                one = [direct.tile(self.data, self.dims)];
                &one
            }
            Some(other) => {
                two = [direct.tile(self.data, self.dims), direct.tile(other.data, &other.dims)];
                &two
            }
        };
        let (operands, results) = (&Operands { tiles, params: self.params }, &mut results[..count]);
        let planes_bytes =
            if loop_shape == LoopShape::Columns { kernels.planes_bytes(count) } else { 0 };

        let needs_rescue = match finish_block {
            Some(finish_block) if loop_shape != LoopShape::Rows => {
                with_scratch(planes_bytes, |planes| {
                    finish_block(Block { loop_shape, is_streamed, isa, operands, planes }, results)
                })
            }
            _ => with_scratch(
                planes_bytes + count * kernels.total_bytes + MAX_VECTOR_BYTES,
                |scratch| {
                    let (planes, totals) = scratch.split_at_mut(planes_bytes);
                    if loop_shape == LoopShape::Rows {
                        kernels.rows.call(isa, &RowsInput::new(operands), totals);
                    } else {
                        (kernels.fold_block)(
                            Block { loop_shape, is_streamed, isa, operands, planes },
                            totals,
                            1,
                        );
                    }
                    let bytes = &totals[..count * kernels.total_bytes];
                    let totals = Totals::new(bytes, direct.len, self.params);
                    finish.call(isa, totals, results);
                    rescue.is_some_and(|rescue| rescue.is_needed.call(isa, totals, ()))
                },
            ),
        };
        (!needs_rescue).then_some(count)
    }
}
