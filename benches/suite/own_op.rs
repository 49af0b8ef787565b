//! An op as a user would declare it. The benchmarks and the comparison with other libraries share it.

lanefold::reductions! {
    pub many op WeightedDistance {
        types { f32 => { lane: f32, output: f32 } }
        state = V;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V, y: V, weight: V) -> State { ((x - y) * weight).mul_add(x - y, sum) }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> V { sum }
    }
}
