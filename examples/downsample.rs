//! Downsamples a long signal with gaps to its minimum and maximum in each bin, as a plot needs it: unlike
//! a mean or every n-th sample, that keeps a spike of one sample. Then it follows the signal's level and loudness with a
//! moving mean and a moving standard deviation.
//!
//! `cargo run --release --example downsample`

use lanefold::op::{Mean, MinMax, SkipNan, Std};
use lanefold::{Error, Slices, Windows, reduce_slices, reduce_windows};

const SAMPLES: usize = 10_000_000;
const BINS: usize = 72;
const SPIKE: usize = 2_345_678;

/// The samples around each point that its mean and spread are taken over.
const WINDOW: usize = 200_000;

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

/// The mean and the standard deviation around every `step`-th sample. Both are NaN where over half the window is missing.
fn smooth(signal: &[f32], step: usize) -> Result<Vec<(f32, f32)>, Error> {
    let (both, windows) = (SkipNan((Mean, Std { ddof: 1 })), Windows::centered(WINDOW).step(step));
    Ok(reduce_windows(both, signal, 0, windows).min_count(WINDOW / 2).run()?.into_vec())
}

fn main() -> Result<(), Error> {
    let signal = record();
    let (envelope, moving) = (downsample(&signal, BINS)?, smooth(&signal, SAMPLES.div_ceil(BINS))?);
    println!(
        "{SAMPLES} samples in {BINS} bins: # is their range, o the moving mean, and = one standard deviation from it"
    );
    let step = 2.0 * FULL_SCALE / (ROWS - 1) as f32;
    for level in (0..ROWS).map(|row| FULL_SCALE - row as f32 * step) {
        let is_near = |value: f32| (value - level).abs() <= step / 2.0;
        let mark = |(&(low, high), &(mean, spread)): (&(f32, f32), &(f32, f32))| match () {
            () if is_near(mean) => 'o',
            () if is_near(mean - spread) || is_near(mean + spread) => '=',
            () if low - step / 2.0 <= level && level <= high + step / 2.0 => '#',
            () => ' ',
        };
        let line: String = envelope.iter().zip(&moving).map(mark).collect();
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

#[test]
fn each_point_has_the_mean_and_spread_of_the_samples_around_it() {
    let (signal, step) = (record(), 450_000);
    let moving = smooth(&signal, step).unwrap();
    for (centre, &(mean, spread)) in (0usize..).step_by(step).zip(&moving) {
        let window = &signal[centre.saturating_sub(WINDOW / 2)..SAMPLES.min(centre + WINDOW / 2)];
        let kept = Vec::from_iter(window.iter().filter(|it| !it.is_nan()).map(|&it| f64::from(it)));
        if kept.len() < WINDOW / 2 {
            assert!(mean.is_nan() && spread.is_nan());
            continue;
        }
        let exact = kept.iter().sum::<f64>() / kept.len() as f64;
        let variance =
            kept.iter().map(|it| (it - exact).powi(2)).sum::<f64>() / (kept.len() - 1) as f64;
        assert!(
            (f64::from(mean) - exact).abs() < 1e-5
                && (f64::from(spread) - variance.sqrt()).abs() < 1e-5
        );
    }
    // The first window is half outside the signal, and two lie in the outage.
    assert_eq!(moving.iter().filter(|it| it.0.is_nan()).count(), 3);
}
