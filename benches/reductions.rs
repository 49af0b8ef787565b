//! `cargo bench [--features avx512] [-- FILTER]`: the cases of the suite, and then those of `ops.rs`.
//!
//! Cargo builds every benchmark before it runs any, and `ops.rs` takes longest to build. So it is not
//! one of Cargo's default benchmarks, and this one starts it once its own results are out.

mod suite;
#[path = "suite/throughput.rs"]
mod throughput;

use std::env;
use std::process::{Command, ExitCode};

/// Builds and runs `ops.rs`, with this program's features and arguments.
fn run_ops() -> ExitCode {
    // `cargo test --benches` also runs this program, but without `--bench`.
    let (Some(cargo), true) = (env::var_os("CARGO"), env::args().any(|it| it == "--bench")) else {
        println!("For every op, run: cargo bench --bench ops");
        return ExitCode::SUCCESS;
    };
    let status = Command::new(cargo)
        // From another folder, the dependencies would get other features, and be built again.
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
        .args(["bench", "--bench=ops"])
        .args(cfg!(not(feature = "default")).then_some("--no-default-features"))
        .args(cfg!(feature = "rayon").then_some("--features=rayon"))
        .args(cfg!(feature = "avx512").then_some("--features=avx512"))
        .arg("--")
        .args(env::args().skip(1).filter(|it| it != "--bench"))
        .status()
        .expect("cargo should start");
    if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn main() -> ExitCode {
    let cases = [suite::cases::with_floors(), suite::cases::without_floors()];
    throughput::measure(cases.into_iter().flatten());
    run_ops()
}
