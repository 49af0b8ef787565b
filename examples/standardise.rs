//! A reduction and the map that follows it, in one call: standardising images per channel, a layer norm, a log-softmax,
//! and min-max scaling as an op of your own.
//!
//! `cargo run --release --example standardise`

use lanefold::{Array, Error, View, normalize, op, reduce};

lanefold::reductions! {
    /// Moves each line to the range from 0 to 1. A constant line becomes zeros.
    normalize op MinMaxScale {
        reduce = op::MinMax;

        fn prepare((low, high): (V, V)) -> (V, V) { (low, (high - low).replace(high.equals(low), 1)) }
        fn map(x: V, (low, range): (V, V)) -> V { (x - low) / range }
    }
}

/// Gives each channel, which is the last axis, a mean of 0 and a standard deviation of 1. A constant
/// channel becomes zeros.
fn standardise(images: &View<'_, u8>) -> Result<Array<f32>, Error> {
    normalize(op::LayerNorm { eps: 0.0 }, images).axes(&[0, 1, 2]).cast::<f32>().explain().run()
}

fn layer_norm(x: &View<'_, f32>, gain: &[f32], bias: &[f32]) -> Result<Array<f32>, Error> {
    normalize(op::LayerNorm { eps: 1e-5 }, x).scale(gain).shift(bias).run()
}

fn log_softmax(logits: &View<'_, f32>) -> Result<Array<f32>, Error> {
    normalize(op::LogSoftmax, logits).run()
}

fn main() -> Result<(), Error> {
    let pixels: Vec<_> = (0..8 * 224 * 224usize)
        .flat_map(|at| [at, at / 7 % 100, at % 9])
        .map(|it| it as u8)
        .collect();
    let standard = standardise(&View::new(&pixels, &[8, 224, 224, 3])?)?;
    // A tuple of ops reads its input once.
    let described =
        reduce((op::MeanVar { ddof: 0 }, op::MinMax), &standard).axes(&[0, 1, 2]).run()?;
    for ((mean, variance), (low, high)) in described.iter() {
        println!(
            "A channel has mean {mean:.4} and variance {variance:.4}, from {low:.2} to {high:.2}"
        );
    }

    let logits = View::new(&[1.0, 2.0, 3.0, 1000.0, 1000.0, 0.0], &[2, 3])?;
    println!("Log-softmax: {:.4?}", log_softmax(&logits)?.as_slice());
    println!("Layer norm: {:.4?}", layer_norm(&logits, &[1.0; 3], &[0.0; 3])?.as_slice());
    println!("Scaled to 0..1: {:.4?}", normalize(MinMaxScale, &logits).run()?.as_slice());
    Ok(())
}

#[test]
fn each_channel_is_standardised_by_itself() {
    let images = View::new(&[0, 10, 255, 4, 30, 55], &[1, 2, 1, 3]).unwrap();
    assert_eq!(standardise(&images).unwrap().as_slice(), [-1.0, -1.0, 1.0, 1.0, 1.0, -1.0]);
}

#[test]
fn each_row_is_normed_by_itself() {
    let x = View::new(&[0.0, 2000.0, 7.0, 7.0], &[2, 2]).unwrap();
    let y = layer_norm(&x, &[2.0, 3.0], &[10.0, 20.0]).unwrap();
    assert_eq!(y.as_slice(), [8.0, 23.0, 10.0, 20.0]);
}

#[test]
fn large_logits_do_not_overflow() {
    let logits = [0.0, 3f32.ln(), 1000.0, 1000.0];
    let found = log_softmax(&View::new(&logits, &[2, 2]).unwrap()).unwrap();
    for (found, share) in found.as_slice().iter().zip([0.25f32, 0.75, 0.5, 0.5]) {
        assert!((found - share.ln()).abs() < 1e-4, "{found} is not the logarithm of {share}");
    }
}

#[test]
fn a_constant_channel_becomes_zeros() {
    let images = View::new(&[9, 0, 9, 4], &[1, 2, 1, 2]).unwrap();
    assert_eq!(standardise(&images).unwrap().as_slice(), [0.0, -1.0, 0.0, 1.0]);
}

#[test]
fn a_norm_survives_a_mean_or_a_variance_that_f32_cannot_hold() {
    let (root, third) = (2f32.sqrt(), 0.5f32.sqrt());
    for (row, expected) in [
        (&[16_777_216.0, 16_777_218.0][..], &[-1.0, 1.0][..]),
        (&[-3e20, 3e20], &[-1.0, 1.0]),
        (&[-3e38, 3e38, 3e38], &[-root, third, third]),
    ] {
        let found = layer_norm(&View::new(row, &[row.len()]).unwrap(), &[1.0], &[0.0]).unwrap();
        let mut pairs = found.as_slice().iter().zip(expected);
        assert!(pairs.all(|(found, it)| (found - it).abs() < 1e-4), "{row:?} gave {found:?}");
    }
}

#[test]
fn equal_logits_share_equally_however_large() {
    for logit in [-1e9, 3e7, f32::MAX] {
        let found = log_softmax(&View::new(&[logit; 4], &[4]).unwrap()).unwrap();
        assert!(found.as_slice().iter().all(|it| (it + 4f32.ln()).abs() < 1e-6), "{found:?}");
    }
}

#[test]
fn min_max_scaling_spans_0_to_1() {
    let x = View::new(&[2.0f32, 10.0, 4.0, 7.0, 7.0, 7.0], &[2, 3]).unwrap();
    assert_eq!(
        normalize(MinMaxScale, &x).run().unwrap().as_slice(),
        [0.0, 1.0, 0.25, 0.0, 0.0, 0.0]
    );
}
