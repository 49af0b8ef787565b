//! A reduction of one's own: the Huber loss of residuals.
//!
//! `cargo run --release --package own-op`

#![forbid(unsafe_code)]

use lanefold::op::SkipNan;
use lanefold::{Error, View, reduce};

lanefold::reductions! {
    /// The mean of a loss that is quadratic up to `delta`, and linear beyond.
    op Huber {
        pub delta: f64 = 1.0;
        requires = delta > 0.0;

        types { floats => { lane: Float, output: Float } }
        state = V;
        empty = Output::NAN;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V) -> State {
            let near = x.abs().minimum(delta);
            sum + near * (x.abs() - near * 0.5)
        }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State, count: V) -> V { sum / count }
    }
}

/// The loss of each of three sensors, the last of which has a gap.
fn losses() -> Result<Vec<f32>, Error> {
    let residuals = [0.5f32, 3.0, f32::NAN, -0.5, -5.0, 1.0].repeat(500_000);
    let residuals = View::new(&residuals, &[1_000_000, 3])?;
    let losses = reduce(SkipNan(Huber { delta: 2.0 }), &residuals).axis(0);
    Ok(losses.explain().run()?.into_vec())
}

fn main() -> Result<(), Error> {
    println!("Losses: {:?}", losses()?);
    Ok(())
}

#[test]
fn the_losses_are_those_of_the_definition() {
    assert_eq!(losses(), Ok(vec![0.125, (4.0 + 8.0) / 2.0, 0.5]));
}
