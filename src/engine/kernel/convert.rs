//! Converts elements into a buffer, for an op whose kernels do not read the input's own type.

use std::marker::PhantomData;

use super::input::KernelInput;
use crate::array::Element;
use crate::op::conversion::Conversion;
use crate::simd::{Kernel, Shuffles, Signature};

/// How many strided elements are gathered before they are converted.
const GATHERED: usize = 64;

/// The signature that takes one tile, and fills a buffer for each part with its lines, in order. The
/// second buffer is empty unless the fold takes imaginary parts.
pub(crate) struct ConvertLines;

impl Signature for ConvertLines {
    type Input<'a> = &'a KernelInput<'a>;
    type Output<'a> = [&'a mut [u8]; 2];
    type Result = ();
}

pub(crate) struct ConvertTile<I, T>(PhantomData<(I, T)>);

impl<I: Conversion<T>, T: Element> Kernel<ConvertLines> for ConvertTile<I, T> {
    #[inline(always)]
    fn run<S: Shuffles>(operands: &KernelInput<'_>, [first, second]: [&mut [u8]; 2]) {
        let (tile, params) = (operands.tiles[0], *operands.params);
        let (lines, columns) = (tile.lines::<T::Raw>(), tile.columns());
        let mut first: &mut [I::Stored] = bytemuck::cast_slice_mut(first);
        let mut second: &mut [I::Stored] =
            if second.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(second) };
        let mut gathered = [bytemuck::Zeroable::zeroed(); GATHERED];
        let (mut item, mut row, mut column) = (0, 0, 0);
        while item < tile.items().len {
            let source = if columns.stride == 1 {
                lines.line(item, row)
            } else {
                let gathered = &mut gathered[..GATHERED.min(columns.len - column)];
                for (column, element) in (column..).zip(gathered.iter_mut()) {
                    *element = *lines.element(item, row, column);
                }
                gathered
            };
            I::stage::<S>(
                bytemuck::cast_slice(source),
                first.split_off_mut(..source.len()).unwrap(),
                second.split_off_mut(..source.len()).unwrap_or_default(),
                &params,
            );
            column += source.len();
            if column == columns.len {
                (row, column) = (row + 1, 0);
            }
            if row == tile.rows().len {
                (item, row) = (item + 1, 0);
            }
        }
    }
}
