//! What follows the folding of a grid: its arrays become totals, merge, and are finished.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::fold::arrays;
use crate::array::{Convert, Element};
use crate::engine::kernel::state::{MAX_REGISTERS, States};
use crate::engine::output::slots::Slots;
use crate::op::declaration::{Declaration, Total};
use crate::op::fold::{Fold, Folding};
use crate::op::params::Params;
use crate::simd::{Kernel, Lane, Scalar, Shuffles, Signature, Vector};

/// The signature that takes arrays and their pitch in numbers, and changes as many others.
pub(crate) struct Combine;

impl Signature for Combine {
    type Input<'a> = (&'a [u8], usize);
    type Output<'a> = &'a mut [u8];
    type Result = ();
}

/// Turns partials in `L`, of which a packed word leaves two, into totals in `W`.
pub(crate) struct Promote<L, W, const PACKED: bool>(PhantomData<(L, W)>);

impl<L: Lane, W: Lane, const PACKED: bool> Kernel<Combine> for Promote<L, W, PACKED> {
    #[inline(always)]
    fn run<S: Shuffles>((partials, _): (&[u8], usize), totals: &mut [u8]) {
        let words = bytemuck::cast_slice::<u8, L>(partials).chunks_exact(1 + usize::from(PACKED));
        for (total, word) in bytemuck::cast_slice_mut::<u8, W>(totals).iter_mut().zip(words) {
            *total = if PACKED { word[0].plus(word[1]) } else { word[0] }.convert();
        }
    }
}

/// Merges the totals of later blocks into those of earlier ones.
pub(crate) struct MergeArrays<F, W>(PhantomData<(F, W)>);

impl<F: Fold<W>, W: Lane> Kernel<Combine> for MergeArrays<F, W> {
    #[inline(always)]
    fn run<S: Shuffles>((later, pitch): (&[u8], usize), earlier: &mut [u8]) {
        let (pitch, last) = (pitch / S::lanes::<W>(), arrays::<F>() - 1);
        let later =
            bytemuck::cast_slice::<u8, S::Reg<W>>(later).chunks_exact(arrays::<F>() * pitch);
        let earlier = bytemuck::cast_slice_mut::<u8, S::Reg<W>>(earlier);
        for (earlier, later) in earlier.chunks_exact_mut(arrays::<F>() * pitch).zip(later) {
            for at in 0..pitch {
                macro_rules! read {
                    ($arrays:ident) => {
                        States::<F, S, W>::build(
                            #[inline(always)]
                            |array| Vector($arrays[array.min(last) * pitch + at]),
                        )
                    };
                }
                States::<F, S, W>::map(
                    F::merge::<S>(read!(earlier), read!(later)),
                    #[inline(always)]
                    |array, field| {
                        if array <= last {
                            earlier[array * pitch + at] = field.0;
                        }
                        field
                    },
                );
            }
        }
    }
}

/// The totals of one sub-array of `x` with some of `y`.
pub(crate) struct GridRow<'a> {
    pub(crate) arrays: &'a [u8],
    pub(crate) pitch: usize,
    /// For an op with norms, that of the one, and those of the others.
    pub(crate) x_norm: &'a [u8],
    pub(crate) y_norms: &'a [u8],
    /// The elements in each.
    pub(crate) count: usize,
    pub(crate) params: &'a Params,
}

/// The signature that initialises all of its output from the leading totals of a row, and returns whether any of
/// them needs a retry.
pub(crate) struct FinishRow<Room: ?Sized>(PhantomData<Room>);

impl<Room: ?Sized + 'static> Signature for FinishRow<Room> {
    type Input<'a> = &'a GridRow<'a>;
    type Output<'a> = &'a mut Room;
    type Result = bool;
}

/// Writes the results of op `O`.
pub(crate) struct RowResults<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> Kernel<FinishRow<Slots>> for RowResults<O, T> {
    #[inline(always)]
    fn run<S: Shuffles>(row: &GridRow<'_>, results: &mut Slots) -> bool {
        each_total::<O, T, _>(
            row,
            results.of(),
            #[inline(always)]
            |total, count, params| MaybeUninit::new(O::finish(total, count, params)),
        )
    }
}

/// Whether a result needs a retry.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fault {
    None,
    UnlessModerate,
    Certain,
}

/// Writes that for each result of op `O`.
pub(crate) struct RowFaults<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> Kernel<FinishRow<[Fault]>> for RowFaults<O, T> {
    #[inline(always)]
    fn run<S: Shuffles>(row: &GridRow<'_>, faults: &mut [Fault]) -> bool {
        each_total::<O, T, _>(
            row,
            faults,
            #[inline(always)]
            |total, count, params| match O::needs_retry(total, count, params) {
                false => Fault::None,
                true if O::stands_if_moderate(total, count, params) => Fault::UnlessModerate,
                true => Fault::Certain,
            },
        )
    }
}

/// The compiler vectorises this loop.
#[inline(always)]
fn each_total<O: Declaration<T>, T: Element, Out>(
    row: &GridRow<'_>,
    output: &mut [Out],
    make: impl Fn(Total<O, T>, O::Total, &Params) -> Out,
) -> bool {
    let (width, count, params) = (output.len(), row.count.convert(), *row.params);
    let mut fields: [&[O::Total]; MAX_REGISTERS] = Default::default();
    for (array, field) in fields[..arrays::<O::Fold>()].iter_mut().enumerate() {
        *field = &bytemuck::cast_slice(row.arrays)[array * row.pitch..][..width];
    }
    let mut x_norm = count;
    if O::Fold::NORMS {
        x_norm = bytemuck::cast_slice(row.x_norm)[0];
        fields[2] = &bytemuck::cast_slice(row.y_norms)[..width];
    }
    let mut needs_retry = false;
    #[allow(clippy::needless_range_loop, reason = "one index lets the compiler drop every check")]
    for at in 0..width {
        let total = States::<O::Fold, Scalar, O::Total>::build(
            #[inline(always)]
            |field| {
                Vector::splat(if O::Fold::NORMS && field == 1 { x_norm } else { fields[field][at] })
            },
        );
        output[at] = make(total, count, &params);
        needs_retry |= O::needs_retry(total, count, &params);
    }
    needs_retry
}
