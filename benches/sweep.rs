//! Looks for cliffs: reduces 4 MiB at every row length and column width up to 300, and at some above.
//!
//! `cargo bench --bench sweep -- [FILTER]` prints a row for each op, type and direction. With a filter, it
//! also lists the share at each length.

#[path = "suite/race.rs"]
mod race;
#[path = "suite/roof.rs"]
mod roof;
#[path = "suite/sample.rs"]
mod sample;

use std::cell::RefCell;
use std::hint::black_box;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;

use half::f16;
use lanefold::{Isa, Reduction, View, ViewMut, op, reduce};
use sample::Sample;

type Routine = Box<dyn Fn()>;

const BYTES: usize = 4 << 20;

/// The least share of the roof for `Sum` and `Max`. An op that does more should keep this share of its median.
const FLOOR: f64 = 50.0;

/// The share of the roof that `op` reaches along `axis` of rows of `len`, in the fastest turns.
fn share<O: Reduction<T>, T: Sample>(
    op: O,
    data: &Rc<Vec<T>>,
    [len, axis]: [usize; 2],
    time: Duration,
) -> f64 {
    let data_used = &data[..data.len() / len * len];
    let view = View::new(data_used, &[data.len() / len, len]).unwrap();
    let call = reduce(op, &view).axis(axis as isize).serial();
    let results = call.run().unwrap().into_vec();
    let roofs = roof::routines(data, size_of_val(data_used), size_of_val(&*results));
    let output = RefCell::new(results);
    let ours = || {
        let output = &mut *output.borrow_mut();
        let shape = [output.len()];
        call.run_into(black_box(&mut ViewMut::new(output, &shape).unwrap())).unwrap();
    };
    let routines = Vec::from_iter(roofs.iter().map(|roof| &**roof).chain([&ours as _]));
    let mut times = race::race(&routines, time);
    let ours = times.pop().unwrap();
    100.0 * times.iter().map(|it| it.best).fold(f64::INFINITY, f64::min) / ours.best
}

fn median(shares: &[(usize, f64)]) -> f64 {
    let mut sorted = Vec::from_iter(shares.iter().map(|it| it.1));
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

/// Prints a row for each direction that the filter leaves, and returns how many points miss their floor.
fn sweep<O: Reduction<T>, T: Sample>(op: O, name: &str, filter: &str) -> usize {
    let (data, mut misses) = (Rc::new(sample::data::<T>(BYTES / size_of::<T>())), 0);
    for (axis, direction) in [(1, "rows"), (0, "columns")] {
        let title = format!("{name} {direction}");
        if !title.contains(filter) {
            continue;
        }
        let measure = |len, millis| share(op, &data, [len, axis], Duration::from_millis(millis));
        let lens = (1..=300).chain([512, 1024, 2048, 4096, 8192]);
        let mut shares = Vec::from_iter(lens.map(|len| (len, measure(len, 5))));
        let is_cheap = name.starts_with("Sum ") || name.starts_with("Max ");
        let floor = if is_cheap { FLOOR } else { FLOOR / 100.0 * median(&shares) };
        // A short race can fall wholly in a noisy spell, so a miss gets a longer one.
        for (len, share) in shares.iter_mut().filter(|it| it.1 < floor) {
            *share = measure(*len, 40);
        }
        let (worst, lowest) = *shares.iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let missed = Vec::from_iter(shares.iter().filter(|it| it.1 < floor).map(|it| it.0));
        let (median, runs) = (median(&shares), runs(&missed));
        println!("| {title} | {floor:.0} | {median:.0} | {lowest:.0}, at {worst} | {runs} |");
        if !filter.is_empty() {
            println!(
                "{}",
                String::from_iter(shares.iter().map(|it| format!("{}:{:.0} ", it.0, it.1)))
            );
        }
        misses += missed.len();
    }
    misses
}

/// Such as `1–3, 7`.
fn runs(lens: &[usize]) -> String {
    let runs = lens.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run[0].to_string(),
    });
    Vec::from_iter(runs).join(", ")
}

fn main() -> ExitCode {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let (filter, mut misses) = (words.join(" "), 0);
    println!("Instruction set: {}\n", Isa::detect());
    println!("| Sweep | Floor | Median share | Lowest | Lengths below the floor |");
    println!("| --- | ---: | ---: | ---: | --- |");
    macro_rules! sweeps {
        ($($op:ident: $($type:ident)*;)*) => {$($(
            let name = concat!(stringify!($op), " ", stringify!($type));
            misses += sweep::<_, $type>(<op::$op>::default(), name, &filter);
        )*)*};
    }
    sweeps! {
        Sum: f32 f64 f16 u8 i16 i32;
        Max: f32 f64 f16 u8 i16 i32;
        Mean: f32 u8;
        ArgMax: f32;
        L2Norm: f32;
        Var: f32;
    }
    println!("\nPoints below their floor: {misses}");
    if misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
