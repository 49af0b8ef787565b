//! Steps that follow a reduction: standardising images per channel, a layer norm, and a log-softmax.
//!
//! `cargo run --release --example standardise`

use lanefold::{Array, Error, View, broadcast, broadcast_in_place, op, reduce};

/// Gives each channel, which is the last axis, a mean of 0 and a standard deviation of 1. A constant
/// channel becomes zeros.
fn standardise(images: &View<'_, u8>) -> Result<Array<f32>, Error> {
    let means = reduce(op::Mean, images).axes(&[0, 1, 2]).run()?;
    let spreads = reduce(op::Std { ddof: 0 }, images).axes(&[0, 1, 2]).run()?;
    let divisors = spreads.map(|spread| if spread == 0.0 { 1.0 } else { spread as f32 })?;
    // The means are `f64`, so a difference is rounded only once it is taken.
    let mut centred = broadcast(op::Sub, images, &means).cast::<f32>().explain().run()?;
    broadcast_in_place(op::Div, &mut centred, &divisors).run()?;
    Ok(centred)
}

fn layer_norm(x: &View<'_, f32>, gain: &[f32], bias: &[f32]) -> Result<Array<f32>, Error> {
    // In `f32` a mean may be rounded by as much as the row's spread, and a deviation or its square may
    // overflow. So the deviations are `f64`, and are centred again by their own mean.
    let rough = reduce(op::Mean, x).axis(-1).keep_dims().cast::<f64>().run()?;
    let mut deviations = broadcast(op::Sub, x, &rough).run()?;
    let moments = reduce(op::MeanVar { ddof: 0 }, &deviations).axis(-1).keep_dims().run()?;
    let (means, variances) = moments.unzip()?;
    broadcast_in_place(op::Sub, &mut deviations, &means).run()?;
    let spreads = variances.map(|variance| (variance + 1e-5).sqrt())?;
    let mut y = broadcast(op::Div, &deviations, &spreads).cast::<f32>().run()?;
    broadcast_in_place(op::Mul, &mut y, gain).run()?;
    broadcast_in_place(op::Add, &mut y, bias).run()?;
    Ok(y)
}

fn log_softmax(logits: &View<'_, f32>) -> Result<Array<f32>, Error> {
    // The maximum comes off first. Added to a large one, the logarithm of the sum would be rounded away.
    let maxima = reduce(op::Max, logits).axis(-1).keep_dims().run()?;
    let mut shifted = broadcast(op::Sub, logits, &maxima).run()?;
    let totals = reduce(op::LogSumExp, &shifted).axis(-1).keep_dims().run()?;
    broadcast_in_place(op::Sub, &mut shifted, &totals).run()?;
    Ok(shifted)
}

fn main() -> Result<(), Error> {
    let pixels: Vec<_> = (0..8 * 224 * 224usize)
        .flat_map(|at| [at, at / 7 % 100, at % 9])
        .map(|it| it as u8)
        .collect();
    let standard = standardise(&View::new(&pixels, &[8, 224, 224, 3])?)?;
    let moments = reduce(op::MeanVar { ddof: 0 }, &standard).axes(&[0, 1, 2]).run()?;
    println!("Mean and variance of each channel: {:.4?}", moments.as_slice());

    let logits = View::new(&[1.0, 2.0, 3.0, 1000.0, 1000.0, 0.0], &[2, 3])?;
    println!("Log-softmax: {:.4?}", log_softmax(&logits)?.as_slice());
    println!("Layer norm: {:.4?}", layer_norm(&logits, &[1.0; 3], &[0.0; 3])?.as_slice());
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
