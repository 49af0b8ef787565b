//! Gives each element of some joined rows its line's value.

use std::marker::PhantomData;

use crate::simd::{Entry, Kernel, Lane, Shuffles, Signature, Supported, Vector};

/// One value for each line of a rectangle of this shape. The source and the target both have a vector to spare.
pub(super) struct Spread<'a> {
    pub(super) source: &'a [u8],
    pub(super) shape: [usize; 2],
    pub(super) are_per_column: bool,
}

impl Spread<'_> {
    /// Fills the start of `target`, where each value has `size` bytes.
    pub(super) fn run(&self, isa: Supported, size: usize, target: &mut [u8]) {
        let entry = match size {
            4 => const { &Entry::<SpreadValues>::new::<Spreader<u32>>() },
            _ => const { &Entry::new::<Spreader<u64>>() },
        };
        entry.call(isa, self, target);
    }
}

struct SpreadValues;

impl Signature for SpreadValues {
    type Input<'a> = &'a Spread<'a>;
    type Output<'a> = &'a mut [u8];
    type Result = ();
}

struct Spreader<L>(PhantomData<L>);

impl<L: Lane> Kernel<SpreadValues> for Spreader<L> {
    /// A row's last vector runs on into the next row, which then replaces that part.
    #[inline(always)]
    fn run<S: Shuffles>(spread: &Spread<'_>, target: &mut [u8]) {
        let (source, target): (&[L], &mut [L]) =
            (bytemuck::cast_slice(spread.source), bytemuck::cast_slice_mut(target));
        let ([rows, columns], lanes) = (spread.shape, S::lanes::<L>());
        if spread.are_per_column {
            // Doubling keeps the copies few and long.
            target[..columns].copy_from_slice(&source[..columns]);
            for done in
                (0..).map(|power| columns << power).take_while(|&done| done < rows * columns)
            {
                target.copy_within(..done.min(rows * columns - done), done);
            }
        } else if columns <= lanes {
            for (row, &value) in source[..rows].iter().enumerate() {
                Vector::<S, L>::splat(value).store(target, row * columns);
            }
        } else {
            for (row, &value) in source[..rows].iter().enumerate() {
                let (row, value) =
                    (&mut target[row * columns..][..columns], Vector::<S, L>::splat(value));
                value.store(row, 0);
                for at in (lanes..columns - lanes).step_by(lanes) {
                    value.store(row, at);
                    crate::simd::barrier();
                }
                value.store(row, columns - lanes);
            }
        }
    }
}
