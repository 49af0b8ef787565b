//! The ops of `normalize`.

mod hard_cases;
pub mod harness;
pub mod ops;
mod oracle;
mod properties;
