//! Turns elements into keys.

use std::marker::PhantomData;

use crate::select::ordered::{Key, Ordered, is_nan};
use crate::simd::{Kernel, Shuffles, Signature, Tile};

/// The signature that fills the start of a buffer with the keys of a tile's contiguous lines. It tells whether any
/// element is NaN.
pub(crate) struct Encode;

impl Signature for Encode {
    type Input<'a> = &'a Tile<'a>;
    type Output<'a> = &'a mut [u8];
    type Result = bool;
}

pub(crate) struct Encoder<V>(PhantomData<V>);

/// Plain loops, which the compiler vectorises for each instruction set.
impl<V: Ordered> Kernel<Encode> for Encoder<V> {
    #[inline(always)]
    fn run<S: Shuffles>(tile: &Tile<'_>, target: &mut [u8]) -> bool {
        let (mut rest, mut has_nan) = (bytemuck::cast_slice_mut::<u8, V::Key>(target), false);
        for item in 0..tile.items().len {
            for row in 0..tile.rows().len {
                let line = tile.line_of_parts::<V>(item, row);
                let keys = rest.split_off_mut(..line.len()).expect("the buffer holds the tile");
                for (key, &element) in keys.iter_mut().zip(line) {
                    let is_nan = is_nan(element);
                    *key = if is_nan { V::Key::NAN } else { element.key() };
                    has_nan |= is_nan;
                }
            }
        }
        has_nan
    }
}
