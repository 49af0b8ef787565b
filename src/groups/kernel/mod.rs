//! The kernels for groups: one that turns labels into slots, and those that take rows into the slots.

pub(crate) mod find_slots;
pub(crate) mod scatter;
