//! What scans and windows need of an op and an element type, beyond their [`OpTable`](crate::engine::table::OpTable).
//! It is a table of its own, so that other calls do not compile it.

use std::marker::PhantomData;

use super::kernel::{
    Counted, FoldElements, FoldStates, Folded, Intake, Running, RunningElements, RunningFold,
    STRIP_BYTES, StateRows,
};
use crate::array::{Element, Stored};
use crate::engine::kernel::finish::{Finisher, Finishing, SEGMENTS};
use crate::engine::kernel::kernel_output::Ending;
use crate::engine::kernel::state::States;
use crate::engine::precompiled::precompiled;
use crate::engine::table::Shared;
use crate::op::declaration::Declaration;
use crate::op::filter::Tally;
use crate::op::fold::Folding;
use crate::op::members::{Members, each_member};
use crate::simd::{Entry, Isa, Scalar, StateArrays, StateForm, Supported};

pub(crate) struct ScanTable {
    pub(super) own: RunningKernels,
    /// For totals that each have a count of their own, which is 0 for an empty window.
    pub(super) finishing: Finishing,
    /// Whether the op looks at that count.
    pub(super) reads_count: bool,
    pub(super) retry: Option<(RunningKernels, Finishing)>,
    /// For an op that skips elements, the kernels that count those which it keeps.
    pub(super) counter: Option<RunningKernels>,
}

type AddExactly = fn(&StateArrays<'_>, &StateArrays<'_>, &StateArrays<'_>);

pub(super) struct RunningKernels {
    pub(super) form: StateForm,
    pub(super) elements: Entry<FoldElements>,
    states: Entry<FoldStates>,
    pub(super) clear: fn(&StateArrays<'_>, bool),
    /// Only a sum of floats has it.
    pub(super) add_exactly: Option<AddExactly>,
}

impl RunningKernels {
    const fn new<E: Ending, I: Intake<E>>() -> Self {
        Self {
            form: States::<I::Fold, Scalar, I::Total>::FORM,
            elements: Entry::new::<RunningElements<E, I>>(),
            states: Entry::new::<RunningFold<I::Fold, I::Total>>(),
            clear: RunningFold::<I::Fold, I::Total>::clear,
            add_exactly: const {
                if I::Fold::ADDS && I::Total::FLOAT {
                    Some(RunningFold::<I::Fold, I::Total>::add_exactly)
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
        let (states, others) = (StateRows::repeated(states), &[StateRows::repeated(others)]);
        let running = &Running { rows: 0..1, table: Some(states), others, ..Running::default() };
        self.fold_states(isa, states, count, running);
    }
}

pub(crate) struct ScanTableOf<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> ScanTableOf<O, T> {
    pub(crate) const TABLE: &'static ScanTable = match precompiled_table::<T>(O::BUILT_IN_NAME) {
        Some(table) => table,
        None => &Self::COMPILED,
    };

    const COMPILED: ScanTable = ScanTable {
        own: RunningKernels::new::<Shared<O, T>, Folded>(),
        finishing: Finisher::<O, T, SEGMENTS>::FINISHING,
        reads_count: O::Tally::COUNTS || O::RETRIES && <O::Retry as Declaration<T>>::Tally::COUNTS,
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

/// The code of the running folds of elements and of states, for `scripts/asm` to look up.
pub const fn running_addresses<O: Declaration<T>, T: Element>(isa: Isa) -> [*const (); 2] {
    let RunningKernels { elements, states, .. } = RunningKernels::new::<Shared<O, T>, Folded>();
    [elements.point(isa) as _, states.point(isa) as _]
}
