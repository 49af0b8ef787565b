//! Other libraries' arrays, against those libraries' own results.

mod with_arrow;
mod with_ndarray;
