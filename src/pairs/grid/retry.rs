//! Tells which results of a grid need a retry after all, and has them done again.

use super::reader::Reader;
use crate::engine::kernel::finish::Fault;
use crate::engine::retry::{Faults, Mender};
use crate::op::pair::retries::MODERATE_LEN;
use crate::pairs::call::AllPairsCall;

pub(crate) struct Retrier<'a> {
    pub(crate) call: &'a AllPairsCall<'a>,
    pub(crate) reader: Reader<'a>,
    pub(crate) blocks: usize,
    pub(crate) stage: &'a mut [u8],
}

impl Retrier<'_> {
    /// Mends the results of some totals, the first of which is at this row and column.
    ///
    /// The sum of 0 from equal sub-arrays, or from one of zeros, looks as if it underflowed. Those are
    /// common, so such a result stands if both its sub-arrays are moderate, which is found once for each.
    #[cold]
    pub(crate) fn mend(
        self,
        faults: &Faults<'_>,
        [row, first]: [usize; 2],
        y_is_moderate: &mut [Option<bool>],
        mender: &mut Mender<'_>,
    ) {
        let Self { call, reader, blocks, stage } = self;
        let mut is_moderate = |side, number: usize| {
            let mut lines_are = |block| {
                (reader.kernels.is_moderate)(reader.lines(side, number..number + 1, block, stage))
            };
            faults.totals.count <= MODERATE_LEN && (0..blocks).all(&mut lines_are)
        };
        let mut x_is_moderate = None;
        faults.for_each(&mut |at, fault| {
            let stands = fault == Fault::UnlessModerate
                && *x_is_moderate.get_or_insert_with(|| is_moderate(0, row))
                && *y_is_moderate[at].get_or_insert_with(|| is_moderate(1, first + at));
            if !stands {
                mender.rerun(at, |output, part| call.write_pair(row, first + at, output, part));
            }
        });
    }
}
