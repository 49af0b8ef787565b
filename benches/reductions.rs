//! `cargo bench [--features avx512] [-- FILTER]`: the cases that have a floor, then a sample of
//! the ops and types, or all if `LANEFOLD_BENCH_FULL` is set. Each group has its roof, and one line for
//! each instruction set that this machine can run.

#[path = "../tests/kernels/sample.rs"]
mod sample;
mod suite;

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use lanefold::Isa;
use suite::{Case, Routine};

const IS_FULL: bool = option_env!("LANEFOLD_BENCH_FULL").is_some();

/// Each op and type, over 4 MiB in rows of 1000.
fn every_op_and_type() -> Vec<Case> {
    let mut cases = Vec::new();
    macro_rules! add_cases {
        ($op:ident, $function:ident, $name:ident, $type:ty) => {
            if const { IS_FULL || sample::is_in_sample(stringify!($op), stringify!($name)) } {
                let shape = [(4 << 20) / 1000 / size_of::<$type>(), 1000];
                cases.extend([0, 1].map(|axis| case!(None, $op, $type, shape, [axis])));
            }
        };
    }
    lanefold::for_each_reduction!(add_cases);
    macro_rules! add_pair_cases {
        ($op:ident, $function:ident, $name:ident, $type:ty) => {
            if const { IS_FULL || sample::is_in_sample(stringify!($op), stringify!($name)) } {
                let (op, shape) =
                    (lanefold::op::$op::default(), [(2 << 20) / 1000 / size_of::<$type>(), 1000]);
                cases.extend(
                    [0, 1].map(|axis| suite::pairs::along::<_, $type>(None, op, [&shape; 2], axis)),
                );
            }
        };
    }
    lanefold::for_each_pair_reduction!(add_pair_cases);
    macro_rules! add_broadcast_case {
        ($op:ident, $name:ident, $type:ty) => {
            if const { IS_FULL || sample::is_in_sample(stringify!($op), stringify!($name)) } {
                let (op, shape) = (
                    <lanefold::op::$op>::default(),
                    const { &[(2 << 20) / 1000 / size_of::<$type>(), 1000] },
                );
                cases.push(suite::broadcast::case::<_, $type, $type, _>(
                    None,
                    op,
                    [shape, &[1000]],
                    false,
                ));
            }
        };
    }
    lanefold::for_each_broadcast!(add_broadcast_case);
    cases
}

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

fn main() {
    let (isas, absent): (Vec<_>, Vec<_>) = [Isa::Avx512, Isa::Avx2, Isa::Neon, Isa::Baseline]
        .into_iter()
        .partition(|isa| isa.is_available());
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(30))
        .measurement_time(Duration::from_millis(120))
        .sample_size(10)
        .nresamples(2000)
        .configure_from_args();
    let cases = [suite::cases::with_floors(), suite::cases::without_floors(), every_op_and_type()];
    for case in cases.into_iter().flatten() {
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
