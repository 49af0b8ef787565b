//! `cargo bench --bench floors -- [FILTER]` checks the speed floors, and prints the table in
//! `docs/figures/floors.md`.

#[path = "suite/race.rs"]
mod race;
mod suite;

use std::process::ExitCode;
use std::time::Duration;

use lanefold::Isa;
use race::{Timing, race};
use suite::Case;

/// These need kernels that no case of the suite has, which would delay the first result of `cargo bench`.
fn of_other_types() -> Vec<Case> {
    vec![
        case!(40, Var, u8, [4 << 20], [0]),
        case!(40, Var, half::f16, [2 << 20], [0]),
        case!(40, Var, i32, [1 << 20], [0]),
    ]
}

/// Prints a row for each case, and returns how many miss their floor.
fn check_floors(cases: impl Iterator<Item = Case>) -> usize {
    println!(
        "| Case | Time | GB/s | Against | Share | Median share | Floor |\n| --- | ---: | ---: | --- | ---: | ---: | ---: |"
    );
    let misses = cases.filter(|case| {
        let (contest, isa) = ((case.prepare)(), Isa::detect());
        let ours = || (contest.ours)(isa);
        let routines: Vec<&dyn Fn()> =
            contest.rivals.iter().map(|rival| &**rival).chain([&ours as _]).collect();
        let mut times = race(&routines, Duration::from_secs(1));
        let ours = times.pop().unwrap();
        let share = |time: fn(&Timing) -> f64| {
            100.0 * times.iter().map(time).fold(f64::INFINITY, f64::min) / time(&ours)
        };
        let (share, median_share) = (share(|it| it.best), share(|it| it.median));
        let floor = case.floor.unwrap_or(0);
        let missed = share < floor.into();
        println!(
            "| {} | {:.1?} | {:.0} | {} | {share:.0}% | {median_share:.0}% | {floor}{} |",
            case.name,
            Duration::from_secs_f64(ours.best),
            case.bytes as f64 / ours.best / 1e9,
            case.rival,
            if missed { " MISSED" } else { "" },
        );
        missed
    });
    misses.count()
}

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    println!("Instruction set: {}\n", Isa::detect());
    let filter = words.join(" ");
    let cases = [suite::cases::with_floors(), of_other_types(), suite::cases::without_floors()];
    let misses =
        check_floors(cases.into_iter().flatten().filter(|case| case.name.contains(&filter)));
    println!("\nFloors missed: {misses}");
    if misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
