//! The feature `cuda`, against the CPU's results. `scripts/test-gpu` runs these on a GPU, or on its stand-in.

mod arguments;
#[path = "../support/child.rs"]
mod child;
mod data;
mod every_op;
mod hard_cases;
mod harness;
mod interop;
mod layouts;
mod own_ops;
#[allow(dead_code, reason = "the check of the kernels uses the rest")]
mod pairs;
mod sharing;
mod steps;
mod values;
