//! `cargo bench --bench ops [--features avx512] [-- FILTER]`: a sample of the ops and types, or all if
//! `LANEFOLD_BENCH_FULL` is set. It is also the second part of `cargo bench`.

#[path = "../tests/kernels/sample.rs"]
mod sample;
#[allow(dead_code, reason = "this takes the suite's kinds of case, but not its lists")]
mod suite;
#[path = "suite/throughput.rs"]
mod throughput;

use suite::Case;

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
    macro_rules! add_line_cases {
        ($op:ident, $name:ident, $type:ty) => {
            if const { IS_FULL || sample::is_in_sample(stringify!($op), stringify!($name)) } {
                let (op, shape) =
                    (lanefold::op::$op::default(), [(2 << 20) / 1000 / size_of::<$type>(), 1000]);
                cases.extend([0, 1].map(|axis| {
                    suite::fused::lines::<_, $type>(op, shape, axis, ("", |call, _| call))
                }));
            }
        };
    }
    lanefold::for_each_normalization!(add_line_cases);
    cases
}

fn main() {
    throughput::measure(every_op_and_type());
}
