//! Accumulators that earlier releases stored. Every target and instruction set must read them, and write the same.
//! Never change a sample: a new version of the format gets a new folder beside `v1`.

use lanefold::op::{ArgMax, SkipNan, Sum};
use lanefold::{Accumulator, Groups, View};

/// Compares an accumulator's bytes with a sample, which it returns.
macro_rules! sample {
    ($name:literal, $accumulator:expr) => {{
        let bytes: &[u8] = include_bytes!(concat!("v1/", $name, ".bin"));
        assert!($accumulator.to_bytes().unwrap() == bytes, "{} has other bytes", $name);
        bytes
    }};
}

#[cfg_attr(test, test)]
pub fn columns_with_a_mask_and_a_chunk_that_waits() {
    let row = |values| View::<f32>::new(values, &[1, 2]).unwrap();
    let mut sums = Accumulator::new(Sum).axis(0).keep_dims();
    sums.update_masked(&row(&[1.0, 100.0]), &[true, false]).unwrap();
    sums.update(&row(&[2.0, 0.25])).unwrap();
    sums.update(&row(&[4.0, 0.5])).unwrap();

    let mut read = Accumulator::new(Sum).restore(sample!("columns", sums)).unwrap();
    read.update(&row(&[8.0, 1.0])).unwrap();
    let results = read.finish().unwrap();
    assert_eq!((results.shape(), results.as_slice()), (&[1, 2][..], &[15.0, 1.75][..]));
}

#[cfg_attr(test, test)]
pub fn indices_by_groups() {
    let mut peaks = Accumulator::new(ArgMax);
    peaks.update_groups(&[3.0f32, 9.0, 4.0], 0, Groups::labels(&[0, 1, 0], 4)).unwrap();

    let mut read = Accumulator::new(ArgMax).restore(sample!("groups", peaks)).unwrap();
    read.update_groups(&[9.0f32, 1.0], 0, Groups::labels(&[1, 2], 4)).unwrap();
    assert_eq!(read.finish().unwrap().as_slice(), [2, 1, 4, lanefold::NO_INDEX]);
}

#[cfg_attr(test, test)]
pub fn a_total_that_only_its_retry_holds() {
    let mut sum = Accumulator::new(Sum);
    sum.update(&[i64::MAX; 3]).unwrap();

    let mut read = Accumulator::new(Sum).restore(sample!("overflow", sum)).unwrap();
    assert!(read.scalar().is_err());
    read.update(&[-i64::MAX, -i64::MAX, -7]).unwrap();
    assert_eq!(read.scalar(), Ok(i64::MAX - 7));
}

#[cfg_attr(test, test)]
pub fn no_elements_yet() {
    let mut sums = Accumulator::new(SkipNan(Sum)).axis(-1);
    sums.update(&View::<f32>::new(&[], &[3, 0]).unwrap()).unwrap();

    let read = Accumulator::<_, f32>::new(SkipNan(Sum)).restore(sample!("empty", sums)).unwrap();
    assert_eq!(read.finish().unwrap().as_slice(), [0.0; 3]);
}
