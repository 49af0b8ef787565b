//! The grid: the loop shape for all pairs of many sub-arrays.
//!
//! The sub-arrays of `y` are transposed into *panels*, so that each lane has one of its own. An element
//! of `x` is then spread over a register, and meets a few panels. No lanes are ever merged, so 3
//! dimensions are as fast as 1536, and the order of operations does not depend on the register's width.
//!
//! Both are read as *words*: one element in the op's lane type, or for an op that packs them, 8 bytes.

pub(crate) mod centres;
pub(crate) mod fold;
pub(crate) mod panels;
pub(crate) mod patch;
pub(crate) mod promote;
pub(crate) mod reader;
pub(crate) mod retry;
pub(crate) mod run;
pub(crate) mod table;
pub(crate) mod tiler;
pub(crate) mod tiling;
