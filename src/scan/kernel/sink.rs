//! Where the running fold of elements leaves its totals: in a table, or finished, in the output.

use std::any::Any;
use std::mem::MaybeUninit;

use super::running::Running;
use crate::array::{Convert, Stored};
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::kernel_output::Ending;
use crate::engine::kernel::state::States;
use crate::engine::output::lines::LineSlots;
use crate::op::fold::State;
use crate::op::params::Params;
use crate::simd::{Arithmetic, Lane, Signature, Simd, Vector};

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
pub(super) struct Finishing<'p, E: Ending> {
    count: E::Total,
    pub(super) params: &'p Params,
    /// The doubts of each lane, which are combined only at the end.
    fails: [E::Total; MAX_LANES],
    faults: [E::Total; MAX_LANES],
}

impl<'p, E: Ending> Finishing<'p, E> {
    #[inline(always)]
    pub(super) fn new(count: usize, params: &'p Params) -> Self {
        let none = [E::Total::ZERO; MAX_LANES];
        Self { count: count.convert(), params, fails: none, faults: none }
    }

    /// The result of each lane, for an op whose results have the type of its totals. The compiler makes vector code of it.
    #[inline(always)]
    pub(super) fn finish<S: Simd>(
        &mut self,
        totals: State<E::Fold, S, E::Total>,
    ) -> Vector<S, E::Total> {
        let (spilled, mut results) =
            (&States::<E::Fold, S, E::Total>::spill(totals), [E::Total::ZERO; MAX_LANES]);
        for (lane, slot) in results[..S::lanes::<E::Total>()].iter_mut().enumerate() {
            let total = States::<E::Fold, S, E::Total>::lane::<E::Total>(spilled, lane);
            let (result, fails, stands) = E::finish(total, self.count, self.params);
            *slot =
                *(&result as &dyn Any).downcast_ref().expect("a result has the type of a total");
            if const { E::RETRIES } {
                self.fails[lane] = flagged(self.fails[lane], fails);
                self.faults[lane] = flagged(self.faults[lane], fails & !stands);
            }
        }
        // Seeing what becomes of the lanes, the compiler might finish only a granule at a time.
        Vector(S::pinned::<E::Total>(S::load(&results, S::lanes::<E::Total>())))
    }

    #[inline(always)]
    pub(super) fn doubts(&self) -> Doubts {
        let any =
            |flags: &[E::Total]| flags.iter().fold(0, |any, flag| any | flag.bit_pattern()) != 0;
        Doubts { any_fails: any(&self.fails), any_is_fault: any(&self.faults) }
    }
}

/// All bits are set if `flag` is, as a comparison of vectors leaves them.
#[inline(always)]
fn flagged<L: Lane>(held: L, flag: bool) -> L {
    L::with_bits(held.bit_pattern() | u64::from(flag).wrapping_neg())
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
