//! The Rust peers other than hpt, a file for each. Each offers every call of its own that might be its fastest.

mod with_argminmax;
mod with_candle;
mod with_ndarray;
mod with_numkong;
mod with_strided;

fn main() {
    worker::serve(|case| match case.contender.as_str() {
        "argminmax" => with_argminmax::ways(case),
        "candle-core" => with_candle::ways(case),
        "ndarray" => with_ndarray::ways(case),
        "numkong" => with_numkong::ways(case),
        "strided-kernel" => with_strided::ways(case),
        other => panic!("{other} is not a peer"),
    });
}
