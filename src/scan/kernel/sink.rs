//! Where the running fold of elements leaves its totals: in a table, or finished, in the output.

use std::mem::MaybeUninit;

use super::running::Running;
use crate::array::{Convert, Stored};
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::kernel_output::Ending;
use crate::engine::kernel::state::States;
use crate::engine::output::lines::LineSlots;
use crate::op::declaration::FinishedVector;
use crate::op::fold::State;
use crate::op::params::Params;
use crate::simd::{Arithmetic, Lane, Mask, Signature, Simd, Vector, seldom};

/// Rows of elements. For an op with positions, each column has that of its row 0, and a row adds `position_step`.
pub(crate) struct ElementRows<'a> {
    pub(crate) input: KernelInput<'a>,
    pub(crate) positions: &'a [u64],
    pub(crate) position_step: u64,
}

/// Room for the results of totals that each have `count` elements.
pub(crate) struct ResultSlots<'a> {
    pub(crate) lines: LineSlots<'a>,
    pub(crate) count: usize,
}

/// Whether some results fail the op's test for a retry.
#[derive(Clone, Copy, Default)]
pub(crate) struct Doubts {
    pub(crate) any_fails: bool,
    /// Whether one does not stand, even if no float left its range.
    pub(crate) any_is_fault: bool,
}

/// The signature of the running fold of elements. Only a kernel that finishes gets slots.
pub(crate) struct FoldElements;

impl Signature for FoldElements {
    type Input<'a> = (&'a ElementRows<'a>, &'a Running<'a>);
    type Output<'a> = Option<ResultSlots<'a>>;
    type Result = Doubts;
}

/// The most lanes of a type whose kernels finish.
const MAX_LANES: usize = 16;

/// Finishes vectors of totals.
pub(super) struct Finishing<'p, E: Ending, S: Simd> {
    count: E::Total,
    pub(super) params: &'p Params,
    /// The doubts of each lane, which are combined only at the end.
    fails: Mask<S, E::Total>,
    faults: Mask<S, E::Total>,
}

impl<'p, E: Ending, S: Simd> Finishing<'p, E, S> {
    #[inline(always)]
    pub(super) fn new(count: usize, params: &'p Params) -> Self {
        Self { count: count.convert(), params, fails: Mask::none(), faults: Mask::none() }
    }

    /// The result of each lane, for an op whose results have the type of its totals.
    #[inline(always)]
    pub(super) fn finish(&mut self, totals: State<E::Fold, S, E::Total>) -> Vector<S, E::Total> {
        let FinishedVector { results, needs_retry } =
            E::finish_vector::<S>(totals, Vector::splat(self.count), self.params);
        if const { E::RETRIES } && !needs_retry.selects_none() {
            seldom();
            self.fails = self.fails | needs_retry;
            self.faults = self.faults | needs_retry & !self.standing(totals);
        }
        results
    }

    /// The lanes whose results stand if no float left its range.
    #[inline(always)]
    fn standing(&self, totals: State<E::Fold, S, E::Total>) -> Mask<S, E::Total> {
        let (spilled, mut flags) =
            (&States::<E::Fold, S, E::Total>::spill(totals), [E::Total::ZERO; MAX_LANES]);
        for (lane, flag) in flags[..S::lanes::<E::Total>()].iter_mut().enumerate() {
            let total = States::<E::Fold, S, E::Total>::lane::<E::Total>(spilled, lane);
            let (.., stands) = E::finish(total, self.count, self.params);
            *flag = E::Total::with_bits(u64::from(stands).wrapping_neg());
        }
        !Vector::<S, E::Total>::load(&flags).same_bits(Vector::zero())
    }

    #[inline(always)]
    pub(super) fn doubts(&self) -> Doubts {
        Doubts { any_fails: !self.fails.selects_none(), any_is_fault: !self.faults.selects_none() }
    }
}

/// Writes the lanes of `results` from number `first` on, as many as there are slots.
#[inline(always)]
pub(super) fn write_lanes<S: Simd, L: Lane>(
    results: Vector<S, L>,
    first: usize,
    slots: &mut [MaybeUninit<L>],
) {
    let lanes: &[L] = bytemuck::must_cast_slice(std::slice::from_ref(&results.0));
    for (slot, &result) in slots.iter_mut().zip(&lanes[first..]) {
        slot.write(result);
    }
}
