//! Where results are written. This is the only place where an output becomes pointers.
//!
//! A call opens its [`Destination`](destination::Destination), and gets the memory and one
//! [`OutputPart`](part::OutputPart) that stands for all the results. Threads write side by side through
//! pieces of that part, and each piece counts its writes.

#![allow(unsafe_code)]

pub(crate) mod buffer;
pub(crate) mod destination;
pub(crate) mod fields;
pub(crate) mod lines;
pub(crate) mod memory;
pub(crate) mod part;
pub(crate) mod slots;
pub(crate) mod store;
