//! Converts or copies elements into a buffer, for the kernels that cannot read them as they lie.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

use super::Operands;
use crate::Element;
use crate::op::intake::Intake;
use crate::simd::{Blocks, Kernel, Signature, Span, Tile};

/// How many strided elements are gathered before they are converted.
const GATHERED: usize = 64;

/// The signature that takes one tile, and fills a buffer for each part with its lines, in order. The
/// second buffer is empty unless the fold takes imaginary parts.
pub(crate) struct Stage;

impl Signature for Stage {
    type Input<'a> = &'a Operands<'a>;
    type Output<'a> = [&'a mut [u8]; 2];
    type Result = ();
}

pub(super) struct Stager<I, T>(PhantomData<(I, T)>);

impl<I: Intake<T>, T: Element> Kernel<Stage> for Stager<I, T> {
    #[inline(always)]
    fn run<S: Blocks>(operands: &Operands<'_>, [first, second]: [&mut [u8]; 2]) {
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

/// Copies some stretches of a line, one after another, to the start of a buffer, and lends all of that.
pub(crate) type Gather = for<'a> fn(Tile<'_>, &[Range<usize>], &'a mut [u8]) -> Span<'a>;

pub(super) fn gather<'a, R: Pod>(
    line: Tile<'_>,
    stretches: &[Range<usize>],
    buffer: &'a mut [u8],
) -> Span<'a> {
    let (elements, buffer) = (line.lines::<R>(), bytemuck::cast_slice_mut::<u8, R>(buffer));
    let mut rest = &mut *buffer;
    for stretch in stretches {
        let source = elements.window(stretch.start, stretch.len());
        let target = rest.split_off_mut(..stretch.len()).expect("the buffer holds the stretches");
        if line.columns().stride == 1 {
            target.copy_from_slice(source.line(0, 0));
        } else {
            for (column, element) in target.iter_mut().enumerate() {
                *element = *source.element(0, 0, column);
            }
        }
    }
    Span::new(buffer)
}
