//! Measures cases with Criterion. Each has its rival, and one line for each instruction set that this
//! machine can run.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use lanefold::Isa;

use crate::suite::{Case, Routine};

fn fastest(routines: &[Routine]) -> usize {
    let time = |routine: &Routine| {
        let start = Instant::now();
        routine();
        start.elapsed()
    };
    (0..routines.len()).min_by_key(|&index| (0..5).map(|_| time(&routines[index])).min()).unwrap()
}

fn bench(criterion: &mut Criterion, case: &Case, isas: &[Isa]) {
    // Criterion calls a routine only if it passes the filter, so skipped cases make no data.
    let contest = LazyCell::new(&case.prepare);
    let rival = LazyCell::new(|| &contest.rivals[fastest(&contest.rivals)]);
    let mut group = criterion.benchmark_group(&case.name);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Bytes(case.bytes as u64));
    group.bench_function(case.rival, |bencher| bencher.iter(&**rival));
    for &isa in isas {
        group.bench_function(isa.to_string(), |bencher| {
            let ours = &contest.ours;
            bencher.iter(|| ours(isa));
        });
    }
    group.finish();
}

/// Measures the cases that pass the command line's filter.
pub fn measure(cases: impl IntoIterator<Item = Case>) {
    let (isas, absent): (Vec<Isa>, Vec<Isa>) =
        Isa::ALL.iter().rev().partition(|isa| isa.is_available());
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(30))
        .measurement_time(Duration::from_millis(120))
        .sample_size(10)
        .nresamples(2000)
        .configure_from_args();
    for case in cases {
        bench(&mut criterion, &case, &isas);
    }
    criterion.final_summary();
    let names = |isas: &[Isa]| isas.iter().map(Isa::to_string).collect::<Vec<_>>().join(", ");
    println!(
        "Instruction sets measured: {}. Not in this CPU or build: {}.",
        names(&isas),
        names(&absent)
    );
}
