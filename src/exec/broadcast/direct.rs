//! Runs a small broadcast as one kernel call, since a plan would take longer than the call.

use std::mem::MaybeUninit;

use crate::array::Dims;
use crate::kernel::{Mapping, Operands};
use crate::op::traits::Params;
use crate::simd::{Extent, Span, Supported, Tile};

/// The most results that are worth skipping the plan for, and the most repeats of an operand, each of which
/// starts the kernel's loop again.
const MAX_RESULTS: usize = 4096;
const MAX_REPEATS: usize = 32;

/// A broadcast whose results are one line. Each operand is that long, is one element, or repeats along it.
pub(crate) struct DirectBroadcast<'a> {
    tiles: [Tile<'a>; 2],
    pub(in crate::exec) len: usize,
    params: &'a Params,
    isa: Supported,
}

impl<'a> DirectBroadcast<'a> {
    /// Both operands broadcast to the result's `shape`.
    #[inline]
    pub(crate) fn new(
        [x, y]: [(Span<'a>, &Dims<'_>); 2],
        shape: &[usize],
        params: &'a Params,
        isa: Supported,
    ) -> Option<Self> {
        let len: usize = shape.iter().product();
        if !(1..=MAX_RESULTS).contains(&len) {
            return None;
        }
        let tile = |(data, dims): (Span<'a>, &Dims<'_>)| {
            let own: usize = dims.shape().iter().product();
            let leading = dims.shape().iter().take_while(|&&len| len == 1).count();
            let is_inner =
                dims.shape()[leading..].iter().rev().zip(shape.iter().rev()).all(|(a, b)| a == b);
            let line = match own {
                1 => Extent { len, stride: 0 },
                _ if is_inner && len <= MAX_REPEATS * own && dims.is_row_major() => {
                    Extent { len: own, stride: 1 }
                }
                _ => return None,
            };
            Some(data.tile(dims.offset(), [Extent::UNIT, Extent::UNIT, line], 0))
        };
        Some(Self { tiles: [tile(x)?, tile(y)?], len, params, isa })
    }

    /// Initialises the first `len` of `results`.
    #[inline]
    pub(in crate::exec) fn fill<Out>(&self, map: Mapping<Out>, results: &mut [MaybeUninit<Out>]) {
        let operands = &Operands { tiles: &self.tiles, params: self.params };
        map.call(self.isa, operands, &mut results[..self.len]);
    }
}
