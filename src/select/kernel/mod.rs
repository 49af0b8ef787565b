//! The vector loops of selection. Most work on keys, and so serve every element type of one size.

pub(super) mod encode;
pub(super) mod finish;
pub(super) mod insertion;
pub(super) mod network;
pub(super) mod partition;
pub(super) mod shortlist;
pub(super) mod sieve;
