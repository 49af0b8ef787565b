//! The accuracy of the vector `exp` and `ln`, through ops that a user could declare.

use lanefold::declare::{Float, Simd, Vector};

use crate::harness::{effort, over};

lanefold::reductions! {
    /// The sum of `eˣ`, or of `ln x`.
    op SumOf {
        pub ln: bool;

        types { f32 | f64 => { lane: Native, output: Element } }
        state = V;

        fn identity() -> State { -V::zero() }
        fn step(sum: State, x: V) -> State { sum + apply(x, ln) }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> Output { sum.get() }
    }
}

/// Steps are inlined many times over, and this test needs no speed.
#[inline(never)]
fn apply<S: Simd, L: Float>(x: Vector<S, L>, ln: bool) -> Vector<S, L> {
    if ln { x.ln() } else { x.exp() }
}

macro_rules! accuracy_test {
    ($name:ident, $type:ident, $bits:ident, $range:literal) => {
        #[test]
        fn $name() {
            let count: $bits = effort(1_000_003, 5003);
            let patterns = (0..count).map(|index| $type::from_bits(index * ($bits::MAX / count)));
            let even = (0..count).map(|index| (index as $type / count as $type - 0.5) * $range);
            let near_one = (0..count).map(|index| 0.5 + index as $type / count as $type);
            let special = [
                0.0,
                -0.0,
                1.0,
                $type::INFINITY,
                $type::NEG_INFINITY,
                $type::MAX,
                $type::from_bits(1),
            ];
            let inputs: Vec<$type> = patterns.chain(even).chain(near_one).chain(special).collect();
            for ln in [false, true] {
                for (&x, result) in inputs.iter().zip(over(SumOf { ln }, &inputs, &[])) {
                    // The standard library's f64 result is itself within one unit of the truth.
                    let exact = if ln { f64::from(x).ln() } else { f64::from(x).exp() } as $type;
                    let is_close = if exact.is_nan() {
                        result.is_nan()
                    } else {
                        result.to_bits().abs_diff(exact.to_bits()) <= 1
                    };
                    assert!(is_close, "{result:e} for {x:e}, not {exact:e}; ln: {ln}");
                }
            }
        }
    };
}

accuracy_test!(exp_and_ln_of_f32_are_within_two_units, f32, u32, 220.0);
accuracy_test!(exp_and_ln_of_f64_are_within_two_units, f64, u64, 1520.0);
