//! Runs a small broadcast as one kernel call, since a plan would take longer than the call.

use super::job::BroadcastJob;
use crate::engine::kernel::input::KernelInput;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::input::source::Lent;
use crate::simd::{Extent, Tile};

/// The most results that are worth skipping the plan for, and the most repeats of an operand, each of which
/// starts the kernel's loop again.
const MAX_RESULTS: usize = 4096;
const MAX_REPEATS: usize = 32;

/// Writes all of `output` and returns true, if its results are one short line, and each operand is that long,
/// is one element, or repeats along it.
#[inline(always)]
pub(crate) fn write_directly(
    job: &BroadcastJob<'_>,
    output: &OutputMemory<'_>,
    part: &mut OutputPart,
) -> bool {
    let (len, dims) = (part.remaining().len(), output.dims());
    if len > MAX_RESULTS || job.in_place.is_some() {
        return false;
    }
    let [x, y] = &job.operands;
    let (Some(x), Some(y)) = (line(x, dims.shape(), len), line(y, dims.shape(), len)) else {
        return false;
    };
    output.write_all(
        part,
        #[inline(always)]
        |slots| {
            (job.table.map)(
                job.isa,
                &KernelInput { tiles: &[x, y], params: &{ job.params } },
                slots,
            );
            true
        },
    )
}

/// An operand as one line, for results that have `shape` and `len` elements.
#[inline(always)]
fn line<'a>(Lent { source, dims }: &Lent<'a>, shape: &[usize], len: usize) -> Option<Tile<'a>> {
    let own: usize = dims.shape().iter().product();
    let is_inner = own == len || {
        let leading = dims.shape().iter().take_while(|&&len| len == 1).count();
        dims.shape()[leading..].iter().rev().zip(shape.iter().rev()).all(|(a, b)| a == b)
    };
    let line = match own {
        1 => Extent { len, stride: 0 },
        _ if is_inner && len <= MAX_REPEATS * own && dims.is_row_major() => {
            Extent { len: own, stride: 1 }
        }
        _ => return None,
    };
    Some(source.in_place()?.line(dims.offset(), line))
}
