//! What every kernel reads.

use crate::op::params::Params;
use crate::simd::Tile;

/// What a kernel call reads: a tile for each of the fold's streams, and the op's parameters.
pub(crate) struct KernelInput<'a> {
    pub(crate) tiles: &'a [Tile<'a>],
    pub(crate) params: &'a Params,
}
