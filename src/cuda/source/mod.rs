//! Turns the declaration of an op into CUDA C. It runs the op's own code on a backend that records each operation, so
//! nothing translates Rust's syntax.

pub(super) mod op;
mod tape;
mod tracer;
