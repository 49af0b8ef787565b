//! Where the running fold of elements leaves its totals: in a table, or finished, in the output.

use std::mem::MaybeUninit;

use super::running::Running;
use crate::array::Convert;
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::kernel_output::Ending;
use crate::engine::kernel::state::States;
use crate::engine::output::lines::LineSlots;
use crate::op::fold::State;
use crate::op::params::Params;
use crate::simd::{Arithmetic, Lane, Signature, Simd};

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
    params: &'p Params,
    /// The doubts of each lane, which are combined only at the end.
    fails: [E::Total; MAX_LANES],
    faults: [E::Total; MAX_LANES],
}

impl<'p, E: Ending> Finishing<'p, E> {
    #[inline(always)]
    pub(super) fn new(count: usize, params: &'p Params) -> Self {
        let none = [bytemuck::Zeroable::zeroed(); MAX_LANES];
        Self { count: count.convert(), params, fails: none, faults: none }
    }

    /// The result of each lane. The compiler makes vector code of it.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the index is that of a lane")]
    pub(super) fn finish<S: Simd>(
        &mut self,
        totals: State<E::Fold, S, E::Total>,
    ) -> [MaybeUninit<E::Output>; MAX_LANES] {
        let (spilled, mut results) = (
            &States::<E::Fold, S, E::Total>::spill(totals),
            [const { MaybeUninit::uninit() }; MAX_LANES],
        );
        for lane in 0..S::lanes::<E::Total>() {
            let total = States::<E::Fold, S, E::Total>::lane::<E::Total>(spilled, lane);
            let (result, fails, stands) = E::finish(total, self.count, self.params);
            results[lane].write(result);
            if const { E::RETRIES } {
                self.fails[lane] = flagged(self.fails[lane], fails);
                self.faults[lane] = flagged(self.faults[lane], fails & !stands);
            }
        }
        results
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
