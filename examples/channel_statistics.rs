//! The mean and standard deviation of each colour channel, over more images than are held at once.
//! Each worker takes a share of the batches, and their accumulators are then merged.
//!
//! `cargo run --release --example channel_statistics`

use lanefold::{Accumulator, Error, View, op};

const BATCH: [usize; 4] = [16, 64, 64, 3];
const BATCHES: usize = 256;
const WORKERS: usize = 4;

/// Stands in for a data loader. Red has every level equally often, green half of them, and blue one.
fn load_batch(number: usize) -> Vec<u8> {
    let levels = (0..BATCH[..3].iter().product()).map(|pixel: usize| (pixel / 256 + number) as u8);
    levels.flat_map(|level| [level, level / 2, 200]).collect()
}

fn accumulate(worker: usize) -> Result<Accumulator<op::MeanVar, u8>, Error> {
    let mut channels = Accumulator::new(op::MeanVar { ddof: 0 }).axes(&[0, 1, 2]);
    for number in (worker..BATCHES).step_by(WORKERS) {
        channels.update(&View::new(&load_batch(number), &BATCH)?)?;
    }
    Ok(channels)
}

fn statistics() -> Result<Vec<(f64, f64)>, Error> {
    let workers: Vec<_> =
        (1..WORKERS).map(|it| std::thread::spawn(move || accumulate(it))).collect();
    let mut channels = accumulate(0)?;
    for worker in workers {
        channels.merge(worker.join().expect("a worker panicked")?)?;
    }
    Ok(channels.finish()?.into_vec())
}

fn main() -> Result<(), Error> {
    for (name, (mean, variance)) in ["red", "green", "blue"].into_iter().zip(statistics()?) {
        println!("{name:5}  mean {mean:7.3}  standard deviation {:7.3}", variance.sqrt());
    }
    Ok(())
}

#[test]
fn the_channels_are_uniform() {
    let uniform = |levels: f64| ((levels - 1.0) / 2.0, (levels * levels - 1.0) / 12.0);
    assert_eq!(statistics(), Ok(vec![uniform(256.0), uniform(128.0), (200.0, 0.0)]));
}
