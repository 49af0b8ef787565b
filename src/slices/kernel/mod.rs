//! The kernels for many short slices. A *segment* is a slice once it is clamped: a start and a length.

pub(crate) mod columns;
pub(crate) mod picked;
pub(crate) mod rows;
pub(crate) mod segments;
pub(crate) mod tiny_columns;
