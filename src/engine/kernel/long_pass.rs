//! The loop over a pass of a shifted fold.

use super::order::PASS_ROUNDS;
use crate::op::fold::Folding;
use crate::simd::{Fields, Simd};

/// Whether the loop is written out, so that a count of the steps in the state is a constant. The
/// compiler would not unroll so long a loop. It pays only for a state that stays in registers.
const fn unrolls<F: Folding, S: Simd>() -> bool {
    F::SHIFTED && F::Fields::VALUES <= 4 && S::BYTES > 0 && !S::IS_FALLBACK
}

/// Calls `step` with each round of a pass but the first, until it returns false.
#[inline(always)]
pub(crate) fn rest_of_pass<F: Folding, S: Simd>(mut step: impl FnMut(usize) -> bool) {
    macro_rules! unrolled {
        ($($round:literal)*) => {{
            const { assert!([$($round),*].len() + 1 == PASS_ROUNDS) };
            let _ = $(step($round))&&*;
        }};
    }
    if const { unrolls::<F, S>() } {
        unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    } else {
        let mut round = 1;
        while round < PASS_ROUNDS && step(round) {
            round += 1;
        }
    }
}
