//! The broadcast ops, on every instruction set.

mod hard_cases;
pub mod ops;
mod oracle;
mod properties;
