//! Quantiles and the top k, against a sort.

pub mod calls;
mod hard_cases;
mod oracle;
mod properties;
