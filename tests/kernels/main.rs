//! Every op, on every instruction set that this machine can run: for the element types that `built` picks.
//!
//! This is one binary so that the kernels compile once, and so that an emulator boots once.
//! `scripts/test-isa` sets the variables that `harness` and `built` read.

mod accuracy;
mod broadcast;
mod built;
#[path = "../support/child.rs"]
mod child;
mod cuts;
mod digest;
mod exact_totals;
mod fenced_arguments;
mod groups;
mod guard_pages;
mod hard_cases;
mod harness;
mod labels;
mod layout;
mod masks;
mod maths;
mod model;
mod moving;
mod normalize;
mod oracle;
mod pairs;
mod parts;
mod properties;
mod range;
mod retries;
mod sample;
mod scans;
mod select;
mod slices;
mod stacks;
mod statistics;
#[path = "../stored/samples.rs"]
mod stored;
mod sweeps;
mod taken;
mod tuples;
mod two_inputs;
mod values;
