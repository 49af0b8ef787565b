//! Steps that follow a reduction: standardising images per channel, a layer norm, and a log-softmax.
//!
//! `cargo run --release --example standardise`

use lanefold::{Array, Error, View, broadcast, broadcast_in_place, op, reduce};

/// Gives each channel, which is the last axis, a mean of 0 and a standard deviation of 1.
fn standardise(images: &View<'_, u8>) -> Result<Array<f32>, Error> {
    let means = reduce(op::Mean, images).axes(&[0, 1, 2]).cast::<f32>().run()?;
    let spreads = reduce(op::Std { ddof: 0 }, images).axes(&[0, 1, 2]).cast::<f32>().run()?;
    let mut centred = broadcast(op::Sub, images, &means).explain().run()?;
    broadcast_in_place(op::Div, &mut centred, &spreads).run()?;
    Ok(centred)
}

fn layer_norm(x: &View<'_, f32>, gain: &[f32], bias: &[f32]) -> Result<Array<f32>, Error> {
    let moments = reduce(op::MeanVar { ddof: 0 }, x).axis(-1).keep_dims().run()?;
    let (means, variances) = moments.unzip()?;
    let mut y = broadcast(op::Sub, x, &means).run()?;
    broadcast_in_place(op::Div, &mut y, &variances.map(|it| (it + 1e-5).sqrt())?).run()?;
    broadcast_in_place(op::Mul, &mut y, gain).run()?;
    broadcast_in_place(op::Add, &mut y, bias).run()?;
    Ok(y)
}

fn log_softmax(logits: &View<'_, f32>) -> Result<Array<f32>, Error> {
    let totals = reduce(op::LogSumExp, logits).axis(-1).keep_dims().run()?;
    broadcast(op::Sub, logits, &totals).run()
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
