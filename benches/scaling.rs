//! `cargo bench --bench scaling` checks how time scales with threads, and with the size of the input.

#[path = "suite/race.rs"]
mod race;
#[path = "suite/sample.rs"]
mod sample;

use std::cell::RefCell;
use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use lanefold::{
    Groups, Slices, View, ViewMut, Windows, broadcast, normalize, op, reduce, reduce_all_pairs,
    reduce_groups, reduce_pair, reduce_slices, reduce_windows, scan, select,
};
use race::{Timing, race};

/// All threads are never much slower than one. From [`SHARED_KIB`] up they should be far faster, until
/// the input leaves the caches and the memory sets the limit.
const LEAST_SPEED_UP: f64 = 0.9;
const SHARED_SPEED_UP: f64 = 1.7;
const SHARED_KIB: usize = 4 << 10;
const CACHED_KIB: usize = 16 << 10;

/// Ten times an input that is beyond the caches may take this many times as long.
const MOST_GROWTH: f64 = 11.0;
const GROWN_FROM_KIB: usize = 128 << 10;

/// A call that is serial if it is told to be.
type Call<'a> = Box<dyn Fn(bool) + 'a>;

/// Named calls of every family, each of which reads all of `data`.
fn calls(data: &[f32]) -> Vec<(&'static str, Call<'_>)> {
    macro_rules! call {
        ($builder:expr, $($finish:tt)*) => {
            Box::new(move |serial| {
                let call = if serial { $builder.serial() } else { $builder };
                black_box(call.$($finish)*).unwrap();
            })
        };
    }
    let rows_of = move |width| View::new(data, &[data.len() / width, width]).unwrap();
    let [all, narrow, tall, wide, rows, corpus, long_rows, logits] =
        [1, 2, 1024, 1024, 256, 256, 1024, 1024].map(rows_of);
    let short = sample::offsets(data.len(), &(0..=16));
    // Allocating these would add the page faults of only the largest results.
    let sums = RefCell::new(vec![0.0; short.len() - 1]);
    let [totals, means, shares] = [(); 3].map(|()| RefCell::new(vec![0.0; data.len()]));
    let one_huge = Vec::from_iter((0..2000).chain([data.len() as i64]));
    let [labels, row_labels] =
        [(1000, data.len()), (64, data.len() / 256)].map(|(count, len)| sample::below(count, len));
    let ((x, y), queries) =
        (data.split_at(data.len() / 2), View::new(&data[..2048], &[8, 256]).unwrap());
    vec![
        ("`Sum` of all", call!(reduce(op::Sum, &all), run())),
        ("`Sum` of 2 columns", call!(reduce(op::Sum, &narrow).axis(0), run())),
        ("`Sum` of 1024 columns", call!(reduce(op::Sum, &tall).axis(0), run())),
        ("`Sum` of rows of 1024", call!(reduce(op::Sum, &wide).axis(1), run())),
        (
            "`Sum` of slices of 0 to 16",
            call!(
                reduce_slices(op::Sum, data, 0, Slices::offsets(&short)),
                run_into(&mut *sums.borrow_mut())
            ),
        ),
        (
            "`Sum` of slices, one huge",
            call!(reduce_slices(op::Sum, data, 0, Slices::offsets(&one_huge)), run()),
        ),
        (
            "`Sum` in 1000 groups",
            call!(reduce_groups(op::Sum, data, 0, Groups::labels(&labels, 1000)), run()),
        ),
        (
            "`Sum` of rows of 256 in 64 groups",
            call!(reduce_groups(op::Sum, &rows, 0, Groups::labels(&row_labels, 64)), run()),
        ),
        ("`Sum` scan", call!(scan(op::Sum, data, 0), run_into(&mut *totals.borrow_mut()))),
        (
            "`Mean` in windows of 100",
            call!(
                reduce_windows(op::Mean, data, 0, Windows::trailing(100)),
                run_into(&mut *means.borrow_mut())
            ),
        ),
        (
            "`Softmax` of rows of 1024",
            call!(
                normalize(op::Softmax, &logits),
                run_into(&mut ViewMut::new(&mut shares.borrow_mut(), logits.shape()).unwrap())
            ),
        ),
        ("`Median` of all", call!(reduce(op::Median, data), run())),
        ("`Median` of rows of 1024", call!(reduce(op::Median, &long_rows).axis(1), run())),
        ("The largest 40 of all", call!(select(data), largest(40))),
        ("`Dot`", call!(reduce_pair(op::Dot, x, y), run())),
        (
            "The nearest 10 to 8 queries",
            call!(reduce_all_pairs(op::Euclidean, &queries, &corpus), smallest(10)),
        ),
        ("`Less` than a number", call!(broadcast(op::Less, data, 1f32), run())),
    ]
}

/// Times single calls on one thread and on all, each after the pool has had time to fall asleep.
fn after_pauses(call: &Call<'_>) -> [Timing; 2] {
    let mut turns = [Vec::new(), Vec::new()];
    for turn in 0..100 {
        let pause = Instant::now();
        while pause.elapsed() < Duration::from_millis(1) {}
        let start = Instant::now();
        call(turn % 2 == 0);
        turns[turn % 2].push(start.elapsed().as_secs_f64());
    }
    turns.map(Timing::of)
}

/// Shows a ratio of the fastest turns, in bold if it `misses`, and that of the median ones.
fn cell(times: &[Timing], misses: impl Fn(f64) -> bool) -> (String, bool) {
    let (best, median) = (times[0].best / times[1].best, times[0].median / times[1].median);
    let bold = if misses(best) { "**" } else { "" };
    (format!(" {bold}{best:.2}{bold} ({median:.2}) |"), misses(best))
}

fn main() -> ExitCode {
    let sizes = [512, 1024, 2048, 4096, 8192, 16384, 262_144];
    let data = sample::data::<f32>(10 * GROWN_FROM_KIB * 256);
    let calls_of = |kibibytes: usize| calls(&data[..kibibytes * 256]);
    let (by_size, grown) =
        (sizes.map(calls_of), [10 * GROWN_FROM_KIB, GROWN_FROM_KIB].map(calls_of));

    println!(
        "The speed-up on {} threads at each size, and the growth, in the fastest turns and (in brackets) the median ones:\n",
        rayon::current_num_threads()
    );
    let headings = sizes.map(|kibibytes| format!(" {} MiB |", kibibytes as f64 / 1024.0));
    println!(
        "| Call |{} Growth |\n| --- |{}",
        headings.concat(),
        " ---: |".repeat(sizes.len() + 1)
    );
    let (time, mut misses) = (Duration::from_secs(2), 0);
    for (number, (name, _)) in grown[0].iter().enumerate() {
        let mut cells = Vec::from_iter(sizes.iter().zip(&by_size).map(|(kibibytes, calls)| {
            let is_shared = (SHARED_KIB..=CACHED_KIB).contains(kibibytes);
            let (call, least) =
                (&calls[number].1, if is_shared { SHARED_SPEED_UP } else { LEAST_SPEED_UP });
            cell(&race(&[&|| call(true), &|| call(false)], time), |ratio| ratio < least)
        }));
        let [large, small] = grown.each_ref().map(|calls| move || calls[number].1(true));
        cells.push(cell(&race(&[&large, &small], time), |ratio| ratio > MOST_GROWTH));
        misses += cells.iter().filter(|cell| cell.1).count();
        println!("| {name} |{}", String::from_iter(cells.into_iter().map(|cell| cell.0)));
    }
    let cells = by_size
        .each_ref()
        .map(|calls| cell(&after_pauses(&calls[0].1), |ratio| ratio < LEAST_SPEED_UP));
    misses += cells.iter().filter(|cell| cell.1).count();
    println!(
        "| {}, after a pause |{} |",
        grown[0][0].0,
        String::from_iter(cells.map(|cell| cell.0))
    );
    println!("\nGoals missed: {misses}");
    if misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
