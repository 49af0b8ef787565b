//! Checks the speed floors, and prints the table in `docs/performance.md`.
//!
//! `cargo bench --bench floors -- [FILTER]`. With `threads` for the filter, it compares one thread with all.

#[path = "suite/race.rs"]
mod race;
mod suite;

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Duration;

use lanefold::{Isa, Slices, View, op, reduce, reduce_slices};
use race::{Timing, race};
use suite::Case;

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
        let mut times = race(&routines, Duration::from_secs(2));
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

fn compare_threads() {
    println!(
        "Speed on {} threads, as a multiple of that on one: best (median).\n",
        rayon::current_num_threads()
    );
    println!(
        "| MiB of f32 | All axes | N x 2, axis 0 | N x 1024, axis 0 | N x 1024, axis 1 | Slices of 0 to 16 | Slices, one huge |\n| ---: | ---: | ---: | ---: | ---: | ---: | ---: |"
    );
    for kibibytes in [512, 1024, 2048, 3072, 4096, 8192, 16384, 262_144] {
        let data = suite::data::<f32>(kibibytes * 256);
        print!("| {} |", kibibytes as f64 / 1024.0);
        let compare = |one: &dyn Fn(), all: &dyn Fn()| {
            let times = race(&[one, all], Duration::from_millis(1000));
            print!(
                " {:.2} ({:.2}) |",
                times[0].best / times[1].best,
                times[0].median / times[1].median
            );
        };
        for (width, axes) in [(1, &[0, 1][..]), (2, &[0]), (1024, &[0]), (1024, &[1])] {
            let view = View::new(&data, &[data.len() / width, width]).unwrap();
            let call = || reduce(op::Sum, &view).axes(axes);
            compare(&|| drop(black_box(call().serial().run())), &|| drop(black_box(call().run())));
        }
        let one_huge = (0..2000).chain([data.len() as i64]).collect();
        for offsets in [suite::slices::offsets(data.len(), &(0..=16)), one_huge] {
            let call = || reduce_slices(op::Sum, &data, 0, Slices::offsets(&offsets));
            compare(&|| drop(black_box(call().serial().run())), &|| drop(black_box(call().run())));
        }
        println!();
    }
}

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    println!("Instruction set: {}\n", Isa::detect());
    let filter = words.join(" ");
    if filter == "threads" {
        compare_threads();
        return ExitCode::SUCCESS;
    }
    let cases = [suite::cases::with_floors(), suite::cases::without_floors()].into_iter().flatten();
    let misses = check_floors(cases.filter(|case| case.name.contains(&filter)));
    println!("\nFloors missed: {misses}");
    if misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
