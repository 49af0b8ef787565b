//! The border with NVIDIA's driver and its compiler, NVRTC. Both are loaded at run time.
//!
//! Their few functions are declared here, and not taken from cudarc. That crate refuses to build if one dependent asks
//! it to load the libraries and another to link them, as candle does.

#![allow(unsafe_code)]

#[macro_use]
mod library;

mod api;
pub(super) mod buffer;
pub(super) mod gpu;
pub(super) mod nvrtc;
mod pool;
