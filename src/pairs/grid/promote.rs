//! Turns a grid's partials into totals, where those have another type.

use std::marker::PhantomData;

use crate::simd::{Kernel, Lane, Shuffles, Signature};

/// The signature that fills its output with totals, from as many partials.
pub(crate) struct PromoteArrays;

impl Signature for PromoteArrays {
    type Input<'a> = &'a [u8];
    type Output<'a> = &'a mut [u8];
    type Result = ();
}

/// Turns partials in `L`, of which a packed word leaves two, into totals in `W`.
pub(crate) struct Promote<L, W, const PACKED: bool>(PhantomData<(L, W)>);

impl<L: Lane, W: Lane, const PACKED: bool> Kernel<PromoteArrays> for Promote<L, W, PACKED> {
    #[inline(always)]
    fn run<S: Shuffles>(partials: &[u8], totals: &mut [u8]) {
        let words = bytemuck::cast_slice::<u8, L>(partials).chunks_exact(1 + usize::from(PACKED));
        for (total, word) in bytemuck::cast_slice_mut::<u8, W>(totals).iter_mut().zip(words) {
            *total = if PACKED { word[0].plus(word[1]) } else { word[0] }.convert();
        }
    }
}
