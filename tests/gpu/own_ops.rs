//! Ops that a user declares run on a GPU as they are.

use lanefold::declare::{Float, Simd, Vector};

use crate::data::{Data, offsets};
use crate::harness::Agreement::SameBits;
use crate::harness::{Case, check};

#[inline(always)]
fn softplus<S: Simd, L: Float>(x: Vector<S, L>) -> Vector<S, L> {
    (x.exp() + 1).ln()
}

lanefold::reductions! {
    /// It has a helper function, and a field of each kind.
    op Shaped {
        pub gain: f32;
        pub bias: f64;
        pub shift: i8;
        pub rounds: bool;

        types { f32 => { lane: f32, total: f64, output: (f64, i16, bool) } }
        state = (V, V);
        empty = (0.5, -1, true);

        fn identity() -> State { (V::zero(), V::zero()) }
        fn step((sum, peak): State, x: V) -> State {
            let x = x.replace(V::of(rounds).gt(0), x.round());
            (softplus(x * gain).mul_add(x, sum), peak.maximum((x + shift).abs().sqrt()))
        }
        fn merge(a: State, b: State) -> State { (a.0 + b.0, a.1.maximum(b.1)) }
        fn finish((sum, peak): State, count: V) -> (V, V, Mask) { (sum / count + bias, sum * -40, peak.gt(3)) }
    }

    /// Its integers wrap in narrow lanes, and it has no result for no elements.
    op Hashed {
        types { i8 => { lane: i16, total: i32, output: u32 } }
        state = V;

        fn identity() -> State { V::zero() }
        fn step(hash: State, x: V) -> State { hash + ((x * x * 251) ^ !x.abs()) }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(hash: State) -> V { -hash }
    }

    /// Where the largest magnitude first is.
    op Loudest {
        types { u8 => { lane: i16, total: i64, output: usize } }
        state = (V, At);
        idempotent = true;

        fn identity() -> State { (-V::one(), At::zero()) }
        fn step((peak, held): State, x: V, at: At) -> State {
            let level = (x - 128).abs();
            (peak.maximum(level), held.replace(level.gt(peak), at))
        }
        fn merge((a, a_at): State, (b, b_at): State) -> State {
            let b_wins = b.gt(a) | (b.equals(a) & b_at.lt(a_at));
            (a.replace(b_wins, b), a_at.replace(b_wins, b_at))
        }
        fn finish((_, at): State) -> At { at }
    }
}

#[test]
fn declared_ops_have_the_bits_of_the_cpu() {
    let case = Case::line(offsets([0, 1, 3, 30, 200, 40_000]));
    for (kind, rounds) in [(Data::Wild, true), (Data::Wild, false), (Data::Special, false)] {
        let op = Shaped { gain: 0.3, bias: 1e-3, shift: -2, rounds };
        check(op, &kind.elements::<f32>(1, case.data_len()), &case, SameBits);
    }
    check(Hashed, &Data::Wild.elements::<i8>(2, case.data_len()), &case, SameBits);
    check(Loudest, &Data::Wild.elements::<u8>(3, case.data_len()), &case, SameBits);
}
