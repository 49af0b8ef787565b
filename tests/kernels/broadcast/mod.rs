//! The broadcast ops, on every instruction set.

mod hard_cases;
mod ops;
mod oracle;
mod properties;
