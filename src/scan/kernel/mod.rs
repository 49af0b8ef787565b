//! The *running fold*: takes in rows in turn, with a column in each lane, and can give the state after each row.
//!
//! States are in the op's type for totals, since any of them may be finished. `across` and `states` serve every op. The
//! commonest ops also have `along` and `streamed`, which can finish inline, and give the same bits.

pub(super) mod across;
pub(super) mod along;
pub(super) mod running;
pub(super) mod sink;
pub(super) mod states;
pub(super) mod streamed;
