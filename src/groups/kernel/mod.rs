//! The kernels for groups: one that turns labels into slots, and those that take rows into the slots.

pub(crate) mod find_slots;
mod narrow;
pub(crate) mod scatter;
pub(crate) mod wide;
