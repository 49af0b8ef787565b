//! Downsamples a long signal with gaps to its minimum and maximum in each bin, as a plot needs it: unlike
//! a mean or every n-th sample, that keeps a spike of one sample.
//!
//! `cargo run --release --example downsample`

use lanefold::op::{MinMax, SkipNan};
use lanefold::{Error, Slices, reduce_slices};

const SAMPLES: usize = 10_000_000;
const BINS: usize = 72;
const SPIKE: usize = 2_345_678;

/// The plot's rows, and the level at its top and bottom.
const ROWS: usize = 15;
const FULL_SCALE: f32 = 3.0;

/// Stands in for a recording: a swelling tone, with NaN for each dropped sample and for one long outage.
fn record() -> Vec<f32> {
    let sample = |index: usize| match index {
        SPIKE => FULL_SCALE,
        6_000_000..7_000_000 => f32::NAN,
        _ if index.is_multiple_of(997) => f32::NAN,
        _ => ((index % 100) as f32 / 50.0 - 1.0) * (1.25 + (index as f32 / 8e5).sin()),
    };
    (0..SAMPLES).map(sample).collect()
}

/// The lowest and the highest sample in each bin. Both are NaN for a bin that has only gaps.
fn downsample(signal: &[f32], bins: usize) -> Result<Vec<(f32, f32)>, Error> {
    let edges: Vec<u64> =
        (0..=bins as u64).map(|bin| bin * signal.len() as u64 / bins as u64).collect();
    Ok(reduce_slices(SkipNan(MinMax), signal, 0, Slices::offsets(&edges)).run()?.into_vec())
}

fn main() -> Result<(), Error> {
    let envelope = downsample(&record(), BINS)?;
    println!("{SAMPLES} samples in {BINS} bins:");
    let step = 2.0 * FULL_SCALE / (ROWS - 1) as f32;
    for level in (0..ROWS).map(|row| FULL_SCALE - row as f32 * step) {
        let reaches =
            |&(low, high): &(f32, f32)| low - step / 2.0 <= level && level <= high + step / 2.0;
        let line: String =
            envelope.iter().map(|bin| if reaches(bin) { '#' } else { ' ' }).collect();
        println!("{level:5.1} |{line}|");
    }
    Ok(())
}

#[test]
fn each_bin_has_the_extremes_of_its_samples() {
    let signal = record();
    let envelope = downsample(&signal, BINS).unwrap();
    assert_eq!(envelope.len(), BINS);
    for (bin, &(low, high)) in envelope.iter().enumerate() {
        // `f32::min` and `f32::max` skip NaN too.
        let samples = || signal[bin * SAMPLES / BINS..(bin + 1) * SAMPLES / BINS].iter().copied();
        let expected = (samples().fold(f32::NAN, f32::min), samples().fold(f32::NAN, f32::max));
        assert_eq!(format!("{:?}", (low, high)), format!("{expected:?}"));
    }
    assert_eq!(envelope[SPIKE * BINS / SAMPLES].1, FULL_SCALE);
    assert_eq!(envelope.iter().filter(|bin| bin.0.is_nan()).count(), 6);
}
