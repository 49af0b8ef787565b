//! Reduces a NumPy `.npy` file, in C or Fortran order, without reading it into memory first. It
//! copies the elements only if they are in the other byte order, misaligned, or `bool`s above 1.
//!
//! `cargo run --release --features dynamic --example npy -- FILE OP [AXIS...]`
//!
//! With no axes, it reduces all. It has the kernels of every op and type, so it takes minutes to build.

mod report;

use std::process::ExitCode;

fn main() -> ExitCode {
    match report::report(&Vec::from_iter(std::env::args_os().skip(1))) {
        Ok(text) => {
            println!("{text}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("npy: {error}");
            ExitCode::FAILURE
        }
    }
}
