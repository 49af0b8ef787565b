lanefold::reductions! {
    op Total {
        types { f32 => { lane: f32, output: f32 } }
        state = V;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V) -> State { sum + x }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> Output { true }
    }
}

fn main() {}
