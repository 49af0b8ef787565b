//! The pair ops, along axes and over all pairs.

#[cfg(unix)]
mod guard_pages;
mod hard_cases;
mod harness;
mod layouts;
mod ops;
mod oracle;
mod order;
mod properties;
