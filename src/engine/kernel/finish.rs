//! The last step, from totals to results, and the questions that come before it.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::state::States;
use crate::array::{Convert, Element};
use crate::engine::output::slots::Slots;
use crate::engine::overflow::{Overflow, OverflowFlag};
use crate::op::declaration::{Declaration, Total};
use crate::op::fold::Fold;
use crate::op::params::Params;
use crate::simd::{Entry, Kernel, Scalar, Shuffles, Signature, StateArrays, StateForm, Vector};

/// Totals, with what `finish` takes besides.
#[derive(Clone, Copy)]
pub(crate) struct Totals<'a> {
    pub(crate) states: StateArrays<'a>,
    /// The elements in each, and what their positions count from.
    pub(crate) count: usize,
    pub(crate) first_position: usize,
    pub(crate) extras: Extras<'a>,
    pub(crate) params: &'a Params,
    /// Whether it is known that no float overflowed or underflowed while they were folded.
    pub(crate) stayed_in_range: bool,
}

/// What some families' totals have outside their arrays. Each kind is read by kernels of its own.
#[derive(Clone, Copy)]
pub(crate) enum Extras<'a> {
    None,
    /// The totals of segments each have a first position and a count.
    Segments {
        starts: &'a [usize],
        lens: &'a [u32],
    },
    /// A row of a grid has only its first array. The second is one norm for all, and the third is shared with
    /// other rows.
    Norms {
        x: &'a [u8],
        y: &'a [u8],
    },
}

/// The kinds of [`Extras`], as constants.
pub(crate) const PLAIN: u8 = 0;
pub(crate) const SEGMENTS: u8 = 1;
pub(crate) const NORMS: u8 = 2;

impl<'a> Totals<'a> {
    /// Totals whose positions count from 0.
    #[inline]
    pub(crate) fn new(states: StateArrays<'a>, count: usize, params: &'a Params) -> Self {
        Self {
            states,
            count,
            first_position: 0,
            extras: Extras::None,
            params,
            stayed_in_range: false,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.states.len()
    }

    /// The elements in total number `at`.
    #[inline]
    pub(crate) fn count_of(&self, at: usize) -> usize {
        if let Extras::Segments { lens, .. } = self.extras { lens[at] as usize } else { self.count }
    }

    #[inline]
    pub(crate) fn range(&self, some: Range<usize>) -> Self {
        let extras = match self.extras {
            Extras::None => Extras::None,
            Extras::Segments { starts, lens } => {
                Extras::Segments { starts: &starts[some.start..], lens: &lens[some.clone()] }
            }
            Extras::Norms { x, y } => Extras::Norms { x, y: &y[some.start * x.len()..] },
        };
        Self { states: self.states.window(some.start, some.len()), extras, ..*self }
    }
}

/// The signature that initialises all of its output from the leading totals, and tells whether any of those
/// fails the op's test for a retry.
pub(crate) struct Finish<Room: ?Sized>(PhantomData<Room>);

impl<Room: ?Sized + 'static> Signature for Finish<Room> {
    type Input<'a> = &'a Totals<'a>;
    type Output<'a> = &'a mut Room;
    type Result = bool;
}

/// An op's kernels that read totals: those with one kind of [`Extras`].
pub(crate) struct Finishing {
    pub(crate) results: Entry<Finish<Slots>>,
    /// Flags the *faults*: the totals that fail the test, less those that stand. Only an op with a retry has it.
    pub(crate) faults: Option<Entry<Finish<[bool]>>>,
}

/// Op `O`'s functions of a total, over arrays of them.
pub(crate) struct Finisher<O, T, const EXTRAS: u8 = PLAIN>(PhantomData<(O, T)>);

type TotalsOf<O, T> = States<<O as Declaration<T>>::Fold, Scalar, <O as Declaration<T>>::Total>;

impl<O: Declaration<T>, T: Element, const EXTRAS: u8> Finisher<O, T, EXTRAS> {
    pub(crate) const FINISHING: Finishing = Finishing {
        results: Entry::new::<Self>(),
        faults: if O::RETRIES { Some(Entry::new::<Self>()) } else { None },
    };

    /// Fills `output` with what `make` makes of each total, its count and whether it is an empty segment's.
    /// Returns whether it flagged any. The compiler vectorises this loop, since it has no early exit.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "one index lets the compiler drop every check")]
    fn each<Out>(
        totals: &Totals<'_>,
        output: &mut [Out],
        make: impl Fn(Total<O, T>, O::Total, bool, &Params) -> (Out, bool),
    ) -> bool {
        let (len, params, mut any) = (output.len(), *totals.params, false);
        let form = TotalsOf::<O, T>::FORM;
        let arrays = if EXTRAS == NORMS { 1 } else { form.arrays };
        let states = &totals.states.of(StateForm { arrays, ..form }).window(0, len);
        let shared = (totals.count.convert(), totals.first_position, false);
        let (starts, lens, x_norm, y_norms): (&[usize], &[u32], _, &[O::Total]) =
            match totals.extras {
                Extras::None if const { EXTRAS == PLAIN } => (&[], &[], shared.0, &[]),
                Extras::Segments { starts, lens } if const { EXTRAS == SEGMENTS } => {
                    (&starts[..len], &lens[..len], shared.0, &[])
                }
                Extras::Norms { x, y } if const { EXTRAS == NORMS } => {
                    (&[], &[], bytemuck::pod_read_unaligned(x), &bytemuck::cast_slice(y)[..len])
                }
                _ => unreachable!("the kernel is for these totals"),
            };
        for at in 0..len {
            let (count, first_position, is_empty) = if const { EXTRAS == SEGMENTS } {
                // An op with a result for no elements may divide by the count. A signed one converts faster.
                let (is_empty, least) = (lens[at] == 0, O::IF_ALL_MASKED.is_some().into());
                let start = select_unpredictable(is_empty, 0, starts[at]);
                ((lens[at].max(least) as i32).convert(), start, is_empty)
            } else {
                shared
            };
            let total = TotalsOf::<O, T>::build(
                #[inline(always)]
                |array| match array {
                    1 if const { EXTRAS == NORMS } => Vector(x_norm),
                    2 if const { EXTRAS == NORMS } => Vector(y_norms[at]),
                    _ => Vector(states.read(array, at)),
                },
            );
            let total = TotalsOf::<O, T>::reposition(total, 1, first_position);
            let (made, flag) = make(total, count, is_empty, &params);
            output[at] = made;
            any |= flag;
        }
        any
    }
}

impl<O: Declaration<T>, T: Element, const EXTRAS: u8> Kernel<Finish<Slots>>
    for Finisher<O, T, EXTRAS>
{
    #[inline(always)]
    fn run<S: Shuffles>(totals: &Totals<'_>, results: &mut Slots) -> bool {
        Self::each(
            totals,
            results.of(),
            #[inline(always)]
            |total, count, is_empty, params| {
                let result = O::finish(total, count, params);
                let if_empty = O::IF_ALL_MASKED.unwrap_or(result);
                let needs_retry = !is_empty & O::needs_retry(total, count, params);
                (MaybeUninit::new(select_unpredictable(is_empty, if_empty, result)), needs_retry)
            },
        )
    }
}

impl<O: Declaration<T>, T: Element, const EXTRAS: u8> Kernel<Finish<[bool]>>
    for Finisher<O, T, EXTRAS>
{
    #[inline(always)]
    fn run<S: Shuffles>(totals: &Totals<'_>, faults: &mut [bool]) -> bool {
        let stayed_in_range = totals.stayed_in_range;
        Self::each(
            totals,
            faults,
            #[inline(always)]
            |total, count, is_empty, params| {
                let stands = stayed_in_range & O::stands_in_range(total, count, params);
                let is_fault = !is_empty & !stands & O::needs_retry(total, count, params);
                (is_fault, is_fault)
            },
        )
    }
}

impl<O: Declaration<T>, T: Element> Finisher<O, T> {
    #[inline(always)]
    pub(crate) fn total(states: &StateArrays<'_>, at: usize) -> Total<O, T> {
        TotalsOf::<O, T>::load(&states.of(TotalsOf::<O, T>::FORM), at)
    }

    /// For a retry, notes each flagged total whose result is an integer that overflows.
    pub(crate) fn note_overflows(totals: &Totals<'_>, flags: &[bool], overflow: &OverflowFlag) {
        let states = &totals.states.of(TotalsOf::<O, T>::FORM).window(0, flags.len());
        for at in (0..flags.len()).filter(|&at| flags[at]) {
            let excess =
                O::excess(Self::total(states, at), totals.count_of(at).convert(), totals.params);
            overflow.note(Overflow::check(excess));
        }
    }

    /// Writes the result for an axis of length 0, which the op must have.
    pub(crate) fn write_empty(slot: &mut Slots) {
        slot.of()[0].write(O::EMPTY.expect("the op declares `empty`"));
    }

    /// The result where a mask leaves nothing.
    #[inline]
    pub(crate) fn vacant(params: &Params) -> O::Output {
        let identity = <O::Fold as Fold<O::Total>>::identity::<Scalar>();
        O::IF_ALL_MASKED.unwrap_or_else(|| O::finish(identity, 0u8.convert(), params))
    }

    /// Fills the slots with that.
    pub(crate) fn write_vacant(params: &Params, slots: &mut Slots) {
        slots.of().fill(MaybeUninit::new(Self::vacant(params)));
    }

    /// Sets the flag of each total whose elements were all left out.
    pub(crate) fn flag_vacant(states: &StateArrays<'_>, flags: &mut [bool]) {
        for (at, flag) in flags.iter_mut().enumerate() {
            *flag |= O::is_vacant(Self::total(states, at));
        }
    }

    pub(crate) fn all_are_settled(totals: &Totals<'_>) -> bool {
        let Totals { states, count, params, .. } = *totals;
        (0..states.len()).all(|at| O::is_settled(Self::total(&states, at), count.convert(), params))
    }

    /// For each total, writes the retry's total for the same elements. That of a fault is anything.
    pub(crate) fn adopt(totals: &Totals<'_>, target: &StateArrays<'_>) {
        let target = target.of(TotalsOf::<O::Retry, T>::FORM);
        for at in 0..totals.len() {
            let count = totals.count_of(at).convert();
            let retried = O::to_retry(Self::total(&totals.states, at), count, totals.params);
            TotalsOf::<O::Retry, T>::store(retried, &target, at);
        }
    }
}
