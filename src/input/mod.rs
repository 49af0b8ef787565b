//! What the calls take as inputs, masks and outputs, and how the elements of each are read.

pub(crate) mod arrange;
pub(crate) mod arrays;
pub(crate) mod bitmap;
pub(crate) mod converted;
#[cfg(feature = "ndarray")]
mod foreign;
mod gather;
pub(crate) mod integers;
pub(crate) mod mask;
pub(crate) mod output;
pub(crate) mod piece;
pub(crate) mod runs;
pub(crate) mod source;
mod squeeze;
