//! Checks the speed floors, and prints the table in `docs/performance.md`.
//!
//! `cargo bench --bench floors -- [sweep] [FILTER]`, where `sweep` runs every row length and column
//! width instead. `cargo bench --bench floors -- threads` compares one thread with all.
//!
//! Criterion times one routine after another. On a noisy machine, a ratio is only good if the two
//! take turns, as they do here.

mod suite;

use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use lanefold::{Isa, Slices, View, op, reduce, reduce_slices};
use suite::Case;

const TURN: Duration = Duration::from_micros(500);

/// The seconds that one call takes.
#[derive(Clone, Copy)]
struct Timing {
    /// In the fastest turn, when other work on the machine got in the way least.
    best: f64,
    median: f64,
}

/// Times the routines in turns that take about `total` in all.
fn race(routines: &[&dyn Fn()], total: Duration) -> Vec<Timing> {
    let time = |routine: &dyn Fn(), calls: u32| {
        // The first call brings this routine's memory back into the caches.
        routine();
        let start = Instant::now();
        (0..calls).for_each(|_| routine());
        start.elapsed()
    };
    let calls_for = |routine| {
        (0..).map(|power| 1 << power).find(|&calls| time(routine, calls) >= TURN).unwrap()
    };
    let calls: Vec<u32> = routines.iter().copied().map(calls_for).collect();
    let (start, mut turns) = (Instant::now(), vec![Vec::new(); routines.len()]);
    while turns[0].len() < 15 || start.elapsed() < total {
        for ((routine, &calls), turns) in routines.iter().zip(&calls).zip(&mut turns) {
            turns.push(time(routine, calls).as_secs_f64() / f64::from(calls));
        }
    }
    let timing = |mut turns: Vec<f64>| {
        turns.sort_by(f64::total_cmp);
        Timing { best: turns[0], median: turns[turns.len() / 2] }
    };
    turns.into_iter().map(timing).collect()
}

/// Prints a row for each case, and returns how many miss their floor.
fn check_floors(cases: impl Iterator<Item = Case>, time_each: Duration) -> usize {
    println!(
        "| Case | Time | GB/s | Against | Share | Median share | Floor |\n| --- | ---: | ---: | --- | ---: | ---: | ---: |"
    );
    let misses = cases.filter(|case| {
        let (contest, isa) = ((case.prepare)(), Isa::detect());
        let ours = || (contest.ours)(isa);
        let routines: Vec<&dyn Fn()> =
            contest.rivals.iter().map(|rival| &**rival).chain([&ours as _]).collect();
        let mut times = race(&routines, time_each);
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

fn sweep() -> impl Iterator<Item = Case> {
    (1..=300).chain([512, 1024, 2048, 4096, 8192]).flat_map(|len| {
        let shape = [(1 << 20) / len, len];
        [0, 1].into_iter().flat_map(move |axis| {
            [case!(50, Sum, f32, shape, [axis]), case!(50, Max, f32, shape, [axis])]
        })
    })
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
    let (cases, filter, millis_each) = match words.split_first() {
        Some((mode, _)) if mode == "threads" => {
            compare_threads();
            return ExitCode::SUCCESS;
        }
        Some((mode, filter)) if mode == "sweep" => (Vec::from_iter(sweep()), filter.join(" "), 200),
        _ => {
            let cases = [suite::cases::with_floors(), suite::cases::without_floors()];
            (cases.into_iter().flatten().collect(), words.join(" "), 2000)
        }
    };
    let cases = cases.into_iter().filter(|case| case.name.contains(&filter));
    let misses = check_floors(cases, Duration::from_millis(millis_each));
    println!("\nFloors missed: {misses}");
    if misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
