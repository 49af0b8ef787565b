//! What scans and windows need of an op and an element type, beyond their [`OpTable`](crate::engine::table::OpTable).
//! It is a table of its own, so that other calls do not compile it.

use std::marker::PhantomData;

use super::kernel::across::{Across, Counted, Folded, Intake};
use super::kernel::along::Along;
use super::kernel::running::{Running, STRIP_BYTES, StateRows};
use super::kernel::sink::FoldElements;
use super::kernel::states::{FoldStates, RunningStates};
use super::kernel::streamed::Streamed;
use crate::array::{Element, Stored};
use crate::engine::kernel::finish::{Finisher, Finishing, SEGMENTS};
use crate::engine::kernel::kernel_output::{Ending, InlineFinish};
use crate::engine::kernel::state::States;
use crate::engine::precompiled::precompiled;
use crate::engine::table::{Shared, StoredFor};
use crate::op::conversion::Conversion;
use crate::op::declaration::Declaration;
use crate::op::filter::Tally;
use crate::op::fold::Folding;
use crate::op::members::{Members, each_member};
use crate::simd::{Arity, Entry, Isa, Scalar, StateArrays, StateForm, Supported};

pub(crate) struct ScanTable {
    pub(super) own: RunningKernels,
    /// For totals that each have a count of their own, which is 0 for an empty window.
    pub(super) finishing: Finishing,
    /// Whether the op looks at that count.
    pub(super) reads_count: bool,
    pub(super) shortcuts: Option<Shortcuts>,
    pub(super) retry: Option<(RunningKernels, Finishing)>,
    /// For an op that skips elements, the kernels that count those which it keeps.
    pub(super) counter: Option<RunningKernels>,
}

/// The kernels that only the commonest ops have: built-in ones with cheap steps, which read elements in
/// place as lanes of floats.
pub(super) struct Shortcuts {
    /// For running states, and for totals in order.
    pub(super) along: [Entry<FoldElements>; 2],
    pub(super) finish_along: Entry<FoldElements>,
    /// For running states, and for results. A shifted fold lacks these, since memory does not hold it back.
    pub(super) streamed: Option<[Entry<FoldElements>; 2]>,
}

type AddExactly = fn(&StateArrays<'_>, &StateArrays<'_>, &StateArrays<'_>);

pub(super) struct RunningKernels {
    pub(super) form: StateForm,
    pub(super) across: Entry<FoldElements>,
    states: Entry<FoldStates>,
    pub(super) clear: fn(&StateArrays<'_>, bool),
    /// Only a sum of floats has it.
    pub(super) add_exactly: Option<AddExactly>,
}

impl RunningKernels {
    const fn new<E: Ending, I: Intake<E>>() -> Self {
        Self {
            form: States::<I::Fold, Scalar, I::Total>::FORM,
            across: Entry::new::<Across<E, I>>(),
            states: Entry::new::<RunningStates<I::Fold, I::Total>>(),
            clear: RunningStates::<I::Fold, I::Total>::clear,
            add_exactly: const {
                if I::Fold::ADDS && I::Total::FLOAT {
                    Some(RunningStates::<I::Fold, I::Total>::add_exactly)
                } else {
                    None
                }
            },
        }
    }

    /// The columns that the kernels touch, for so many that are wanted.
    pub(super) fn padded(&self, width: usize) -> usize {
        let spare = (STRIP_BYTES >> self.form.number_bytes.ilog2()) - 1;
        (width + spare) & !spare
    }

    pub(super) fn fold_states(
        &self,
        isa: Supported,
        input: StateRows<'_>,
        width: usize,
        running: &Running<'_>,
    ) {
        self.states.call(isa, (&input, width), running);
    }

    /// Merges the first `count` of `others` into as many `states`. Any may be neutral.
    pub(super) fn merge(
        &self,
        isa: Supported,
        states: StateArrays<'_>,
        others: StateArrays<'_>,
        count: usize,
    ) {
        let states = StateRows::new(states, 0);
        let running =
            &Running { rows: 0..1, base: Some(others), table: Some(states), ..Running::default() };
        self.fold_states(isa, states, count, running);
    }
}

pub(crate) struct ScanTableOf<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> ScanTableOf<O, T> {
    pub(crate) const TABLE: &'static ScanTable = match precompiled_table::<T>(O::BUILT_IN_NAME) {
        Some(table) => table,
        None => &Self::COMPILED,
    };

    const HAS_SHORTCUTS: bool = O::IS_BUILT_IN
        && !O::Conversion::STAGED
        && !<O::Fold as Folding>::Streams::FLAGS
        && Shared::<O, T>::PARTIALS_ARE_TOTALS
        && StoredFor::<O, T>::KIND == O::Total::KIND
        && O::Total::FLOAT
        && size_of::<O::Output>() == O::Total::SIZE
        && (O::Fold::ADDS
            || O::Fold::IDEMPOTENT
            || O::Fold::SHIFTED && States::<O::Fold, Scalar, O::Total>::REGISTERS <= 5);

    const SHORTCUTS: Option<Shortcuts> = if Self::HAS_SHORTCUTS {
        Some(Shortcuts {
            along: [
                Entry::new::<Along<Shared<O, T>, false>>(),
                Entry::new::<Along<Shared<O, T>, true>>(),
            ],
            finish_along: Entry::new::<Along<InlineFinish<O, T>, true>>(),
            streamed: if O::Fold::SHIFTED {
                None
            } else {
                Some([
                    Entry::new::<Streamed<Shared<O, T>>>(),
                    Entry::new::<Streamed<InlineFinish<O, T>>>(),
                ])
            },
        })
    } else {
        None
    };

    const COMPILED: ScanTable = ScanTable {
        own: RunningKernels::new::<Shared<O, T>, Folded>(),
        finishing: Finisher::<O, T, SEGMENTS>::FINISHING,
        reads_count: O::Tally::COUNTS || O::RETRIES && <O::Retry as Declaration<T>>::Tally::COUNTS,
        shortcuts: Self::SHORTCUTS,
        retry: if O::RETRIES {
            let kernels = RunningKernels::new::<Shared<O::Retry, T>, Folded>();
            Some((kernels, Finisher::<O::Retry, T, SEGMENTS>::FINISHING))
        } else {
            None
        },
        counter: if O::SKIPS { Some(RunningKernels::new::<Shared<O, T>, Counted>()) } else { None },
    };
}

precompiled!(precompiled_table -> ScanTable: ScanTableOf, for_each_reduction);

/// That of each member.
pub(crate) fn scan_tables<M: Members<T>, T: Element>() -> &'static [&'static ScanTable] {
    each_member!(M, T, ScanTableOf::TABLE)
}

/// The code of the running folds of elements and of states, and then of each shortcut or null, for `scripts/asm` to look up.
pub const fn running_addresses<O: Declaration<T>, T: Element>(isa: Isa) -> [*const (); 7] {
    let RunningKernels { across, states, .. } = RunningKernels::new::<Shared<O, T>, Folded>();
    let mut addresses = [std::ptr::null(); 7];
    (addresses[0], addresses[1]) = (across.point(isa) as _, states.point(isa) as _);
    if let Some(Shortcuts { along: [running, in_order], finish_along, streamed }) =
        ScanTableOf::<O, T>::SHORTCUTS
    {
        (addresses[2], addresses[3]) = (running.point(isa) as _, in_order.point(isa) as _);
        addresses[5] = finish_along.point(isa) as _;
        if let Some([running, finishing]) = streamed {
            (addresses[4], addresses[6]) = (running.point(isa) as _, finishing.point(isa) as _);
        }
    }
    addresses
}
