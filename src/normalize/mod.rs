//! Reduces each *line*, which is the elements at one index of the kept axes, and then maps those elements.

pub(crate) mod builder;
pub(crate) mod in_place;
mod job;
mod kernel;
mod long_lines;
mod operand;
mod plan;
mod run;
pub(crate) mod setup;
mod spread;
mod stages;
pub(crate) mod steps;
pub(crate) mod table;
mod worker;
