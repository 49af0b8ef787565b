//! The choices that every builder has.

use crate::simd::{Isa, Supported};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) keep_dims: bool,
    pub(crate) serial: bool,
    pub(crate) isa: Supported,
}

impl Options {
    #[inline]
    pub(crate) fn new() -> Self {
        Self { keep_dims: false, serial: false, isa: Supported::detect() }
    }

    #[inline]
    pub(crate) fn lower_isa(&mut self, isa: Isa) {
        self.isa = Supported::detect().lowered(isa);
    }
}
