//! What `explain` shows: the loop shape, the instruction set and the threads.

use std::process::Command;

use lanefold::{Isa, View, op, reduce};
use rayon::ThreadPoolBuilder;

/// What follows `label` on its line of a plan.
fn field(plan: &str, label: &str) -> String {
    let (_, rest) = plan.split_once(&format!("{label}:")).expect(plan);
    rest.lines().next().unwrap().trim().into()
}

#[test]
fn the_loop_shape_follows_the_strides() {
    let data = vec![0f32; 1 << 20];
    let cases = [
        ([500, 1000], [1000, 1], 1, "rows"),
        ([1000, 500], [-1, 1000], 0, "rows"),
        ([500, 3], [3, 1], 1, "short rows"),
        ([500, 1000], [1000, 1], 0, "columns"),
        ([1000, 500], [1, 1000], 1, "columns"),
        ([5000, 3], [3, 1], 0, "narrow columns"),
        ([511, 300], [300, 1], 0, "columns"),
        ([512, 300], [300, 1], 0, "narrow columns"),
        ([500, 100], [1000, 4], 1, "strided rows, gathered"),
        ([500, 100], [1000, 5], 1, "strided, in scalar code"),
        ([5000, 3], [6, 1], 0, "short axes, gathered into columns"),
    ];
    for (shape, strides, axis, expected) in cases {
        let view = View::strided(&data, &shape, &strides, 1000).unwrap();
        let plan = reduce(op::Sum, &view).axis(axis).to_string();
        assert!(field(&plan, "loop").starts_with(expected), "{plan}");
    }
}

#[test]
fn neighbouring_axes_merge() {
    let view = View::new(&[0u8; 120], &[2, 3, 1, 4, 5]).unwrap();
    let plan = reduce(op::Max, &view).axes(&[0, 1]).to_string();
    assert!(plan.starts_with("Max of u8 [2, 3, 1, 4, 5] to [1, 4, 5]\n"), "{plan}");
    assert_eq!(field(&plan, "kept"), "shape [20], strides [1]");
    assert_eq!(field(&plan, "reduced"), "shape [6], strides [20]");
}

#[test]
fn large_work_is_shared_in_the_callers_pool() {
    let data = vec![0f32; 1 << 22];
    let threads = |shape: [usize; 2], axis, serial| {
        let view = View::new(&data[..shape[0] * shape[1]], &shape).unwrap();
        let call = reduce(op::Sum, &view).axis(axis);
        field(&if serial { call.serial() } else { call }.to_string(), "threads")
    };
    ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(|| {
        assert!(threads([4096, 1024], 1, false).starts_with("3, sharing the results"));
        assert!(threads([1 << 21, 2], 0, false).starts_with("3, in two passes"));
        assert!(threads([1, 1 << 22], 1, false).starts_with("3, in two passes"));
        assert_eq!(threads([4096, 1024], 1, true), "1, the caller's");
        assert_eq!(threads([100, 100], 1, false), "1, the caller's");
    });
}

#[test]
fn the_scripts_list_the_same_instruction_sets_in_the_same_order() {
    let lines = include_str!("../../scripts/support/isas.txt").lines();
    let names = lines.filter(|line| !line.starts_with('#')).flat_map(|line| line.split(' ').next());
    assert_eq!(Vec::from_iter(names), Vec::from_iter(Isa::ALL.iter().map(Isa::to_string)));
}

#[test]
fn a_call_can_lower_the_instruction_set_but_not_raise_it() {
    assert!(Isa::Baseline.is_available());
    assert!(!(Isa::Neon.is_available() && Isa::Avx2.is_available()));
    assert!(cfg!(feature = "avx512") || !Isa::Avx512.is_available());
    for &isa in Isa::ALL {
        let call = reduce(op::Sum, &[1f32; 100]).isa(isa);
        let expected = if isa.is_available() { isa } else { Isa::detect() };
        assert_eq!(field(&call.to_string(), "isa"), expected.to_string());
        assert_eq!(call.scalar(), Ok(100.0));
    }
}

#[test]
#[ignore = "the next test runs it, in a process of its own"]
fn explain_a_sum() {
    assert_eq!(reduce(op::Sum, &[1f32; 100]).explain().scalar(), Ok(100.0));
}

#[test]
fn the_variable_can_lower_the_instruction_set_but_not_raise_it() {
    let chosen = |wanted: &str| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--ignored", "explain_a_sum"]).env("LANEFOLD_ISA", wanted);
        let output = child.output().unwrap();
        assert!(output.status.success());
        field(&String::from_utf8(output.stdout).unwrap(), "isa")
    };
    let best = chosen("");
    #[cfg(target_arch = "x86_64")]
    assert_eq!(best != "baseline", is_x86_feature_detected!("avx2"));
    assert_eq!(chosen("BaseLine"), "baseline");
    assert_eq!(chosen("avx2"), if best == "avx512" { "avx2" } else { &best });
    for ignored in ["avx512", "neon", "avx3"] {
        assert_eq!(chosen(ignored), best);
    }
}
