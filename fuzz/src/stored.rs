//! The fuzz target for the reader of stored accumulators. `scripts/fuzz` runs it.

#![no_main]

#[path = "../../tests/api/stored/forged.rs"]
mod forged;

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    forged::check(edits);
});
