//! The fuzz target for the arguments of every family. `scripts/fuzz` runs it.

#![no_main]

#[path = "../../tests/api/hostile/mod.rs"]
mod hostile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _: hostile::Verdict = hostile::check(bytes);
});
