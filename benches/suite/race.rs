//! Criterion times one routine after another. On a noisy machine, a ratio is only good if the two
//! take turns, as they do here.

use std::time::{Duration, Instant};

const TURNS_PER_RACE: u32 = 4000;
const LEAST_TURNS: usize = 9;

/// The seconds that one call takes.
#[derive(Clone, Copy)]
pub struct Timing {
    /// In the fastest turn, when other work on the machine got in the way least.
    pub best: f64,
    #[allow(dead_code, reason = "the sweep judges only the fastest turns")]
    pub median: f64,
}

impl Timing {
    pub fn of(mut turns: Vec<f64>) -> Self {
        turns.sort_by(f64::total_cmp);
        Self { best: turns[0], median: turns[turns.len() / 2] }
    }
}

/// Times the routines in turns that take about `total` in all.
pub fn race(routines: &[&dyn Fn()], total: Duration) -> Vec<Timing> {
    let time = |routine: &dyn Fn(), calls: u32| {
        // The first call brings this routine's memory back into the caches, and the second wakes its threads.
        routine();
        routine();
        let start = Instant::now();
        (0..calls).for_each(|_| routine());
        start.elapsed()
    };
    let turn = total / TURNS_PER_RACE;
    let calls_for = |routine| {
        (0..).map(|power| 1 << power).find(|&calls| time(routine, calls) >= turn).unwrap()
    };
    let calls: Vec<u32> = routines.iter().copied().map(calls_for).collect();
    let (start, mut turns) = (Instant::now(), vec![Vec::new(); routines.len()]);
    while turns[0].len() < LEAST_TURNS || start.elapsed() < total {
        for ((routine, &calls), turns) in routines.iter().zip(&calls).zip(&mut turns) {
            turns.push(time(routine, calls).as_secs_f64() / f64::from(calls));
        }
    }
    turns.into_iter().map(Timing::of).collect()
}
