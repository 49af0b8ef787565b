//! An op whose `finish` is scalar code. `scripts/test-gpu` compiles this with `--cfg on_gpu`, and reads the error.

#![allow(unexpected_cfgs)]

lanefold::reductions! {
    op MeanAngle {
        types { f64 => { lane: f64, output: f64 } }
        state = V;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V) -> State { sum + x }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State, count: Lane) -> Output { (sum.get() / count).asin() }
    }
}

fn main() -> Result<(), lanefold::Error> {
    let x = [0.5f64, -0.5];
    #[cfg(on_gpu)]
    lanefold::cuda::reduce(MeanAngle, &lanefold::cuda::Device::new(0)?.upload(&x)?).scalar()?;
    println!("{}", lanefold::reduce(MeanAngle, &x).scalar()?);
    Ok(())
}
