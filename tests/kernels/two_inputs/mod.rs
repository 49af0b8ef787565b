//! The pair ops, along axes and over all pairs.

#[cfg(unix)]
mod guard_pages;
mod hard_cases;
mod harness;
pub mod layouts;
pub mod ops;
mod oracle;
mod order;
mod properties;
