//! Arithmetic between two operands, element by element.

pub(crate) mod builder;
pub(crate) mod direct;
pub(crate) mod in_place;
pub(crate) mod job;
pub(crate) mod kernel;
pub(crate) mod operands;
pub(crate) mod plan;
pub(crate) mod setup;
pub(crate) mod table;
