//! The accumulator, against the definitions and against one call.

use lanefold::op::{self, SkipNan};
use lanefold::{Accumulator, Error, Reduction, View, reduce};

use crate::noise;

/// The one result of `op` over these chunks: taken in turn, and by merging an accumulator for each.
fn in_chunks<O: Reduction<f32>>(op: O, chunks: &[&[f32]]) -> [O::Output; 2] {
    let (mut updated, mut merged) = (Accumulator::new(op), Accumulator::new(op));
    for chunk in chunks {
        let mut alone = Accumulator::new(op);
        updated.update(chunk).and(alone.update(chunk)).and(merged.merge(&alone)).unwrap();
    }
    [updated.scalar().unwrap(), merged.scalar().unwrap()]
}

#[test]
fn one_chunk_gives_the_bits_of_one_call() {
    let mut data = noise(1 << 20);
    data[77] = 3e38;
    let x = View::new(&data, &[64, 128, 128]).unwrap().permute(&[2, 0, 1]).unwrap();
    let x = x.slice_axis(1, .., -1).unwrap();
    for axes in [&[0][..], &[1], &[2], &[1, 2], &[0, 1, 2]] {
        let mut stats = Accumulator::new(op::MeanVar { ddof: 1 }).axes(axes).keep_dims();
        stats.update(&x).unwrap();
        assert!(stats.finish() == reduce(op::MeanVar { ddof: 1 }, &x).axes(axes).keep_dims().run());
    }
}

#[test]
fn many_chunks_are_not_summed_in_one_running_total() {
    for sum in in_chunks(op::Sum, &vec![&[0.1f32][..]; 100_000]) {
        assert!((sum - 10_000.0).abs() < 0.003, "{sum}");
    }
    let data: Vec<f32> = (0..70_000).map(|index| 1e4 + (index % 7) as f32).collect();
    for (mean, variance) in in_chunks(op::MeanVar { ddof: 0 }, &Vec::from_iter(data.chunks(3))) {
        assert!(mean == 10_003.0 && (variance - 4.0).abs() < 4e-6, "{mean}, {variance}");
    }
}

#[test]
fn an_index_counts_on_and_ties_go_to_the_first_chunk() {
    assert_eq!(in_chunks(op::ArgMax, &[&[1.0, 2.0], &[], &[0.0, 9.0], &[9.0], &[3.0]]), [3; 2]);
    assert_eq!(in_chunks(SkipNan(op::ArgMax), &[&[f32::NAN; 2], &[f32::NEG_INFINITY]]), [2; 2]);
}

#[test]
fn there_is_no_false_overflow_within_a_chunk_or_between_them() {
    assert_eq!(in_chunks(op::Mean, &[&[3e38], &[3e38, 3e38], &[3e38]]), [3e38; 2]);
    assert_eq!(in_chunks(SkipNan(op::Mean), &[&[3e38], &[f32::NAN], &[3e38]]), [3e38; 2]);
    for size in [2f32.powi(62), 2f32.powi(100), 2f32.powi(-100)] {
        assert_eq!(in_chunks(op::L2Norm, &[&[3.0 * size], &[0.0], &[4.0 * size]]), [5.0 * size; 2]);
    }
    for (mean, variance) in in_chunks(op::MeanVar { ddof: 0 }, &[&[-1.5e19; 2], &[1.5e19; 2]]) {
        assert_eq!((mean, variance), (0.0, 1.5e19 * 1.5e19));
    }
    assert_eq!(in_chunks(op::LogSumExp, &[&[1.0], &[500.0], &[f32::NEG_INFINITY]]), [500.0; 2]);
}

#[test]
fn with_no_elements() {
    assert_eq!(in_chunks(op::Sum, &[]), [0.0; 2]);
    let mut peaks = Accumulator::new(op::Max).axis(0);
    assert!(matches!(peaks.finish(), Err(Error::Empty { op: "Max", .. })));
    peaks.update(&View::<f32>::new(&[], &[0, 2]).unwrap()).unwrap();
    assert!(matches!(peaks.finish(), Err(Error::Empty { axis: 0, .. })));
    assert_eq!(peaks.clone().if_empty(7.0).finish().unwrap().as_slice(), [7.0; 2]);
    peaks.update(&View::new(&[1.0, 2.0], &[1, 2]).unwrap()).unwrap();
    assert_eq!(peaks.finish().unwrap().as_slice(), [1.0, 2.0]);
}

#[test]
fn a_refused_chunk_is_named_and_changes_nothing() {
    let mut stats = Accumulator::new(op::MeanVar { ddof: 0 }).axis(1);
    stats.update(&View::new(&[1f32, 3.0, 5.0, 5.0], &[2, 2]).unwrap()).unwrap();
    let refusals = [
        (
            stats.update(&View::new(&[0.0; 3], &[3, 1]).unwrap()),
            "the new results have shape [3], but those accumulated have shape [2]",
        ),
        (stats.update(&[0.0]), "axis 1 is out of range for 1 axes"),
        (
            stats.merge(Accumulator::new(op::MeanVar { ddof: 1 })),
            "cannot merge an accumulator of MeanVar { ddof: 1 } into one of MeanVar { ddof: 0 }",
        ),
    ];
    for (outcome, message) in refusals {
        assert_eq!(outcome.unwrap_err().to_string(), message);
    }
    assert_eq!(stats.finish().unwrap().as_slice(), [(2.0, 1.0), (5.0, 0.0)]);

    let huge = View::strided(&[1f32], &[isize::MAX as usize], &[0], 0).unwrap();
    let mut peak = Accumulator::new(op::Max);
    peak.update(&huge).and(peak.update(&huge)).unwrap();
    assert!(matches!(peak.update(&huge), Err(Error::CountOverflow { .. })));
    assert!(matches!(
        Accumulator::new(op::Max).axes(&[]).update(&huge),
        Err(Error::Allocation { .. })
    ));
}
