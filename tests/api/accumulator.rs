//! The accumulator, against the definitions and against one call.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lanefold::op::{self, SkipNan};
use lanefold::{Accumulator, Element, Error, Reduction, View, reduce};

use crate::noise;

/// The one result of `op` over these chunks: taken in turn, and with an accumulator for each, which
/// merge from the first on, and from the last back.
fn in_chunks<O: Reduction<T>, T: Element>(op: O, chunks: &[&[T]]) -> [O::Output; 3] {
    let [mut updated, mut forwards, mut backwards] = [(); 3].map(|()| Accumulator::new(op));
    let alone = |chunk: &[T]| {
        let mut alone = Accumulator::new(op);
        alone.update(chunk).map(|()| alone).unwrap()
    };
    for (chunk, mirrored) in chunks.iter().zip(chunks.iter().rev()) {
        let later = std::mem::replace(&mut backwards, alone(mirrored));
        updated
            .update(chunk)
            .and(forwards.merge(alone(chunk)))
            .and(backwards.merge(later))
            .unwrap();
    }
    [updated, forwards, backwards].map(|it| it.scalar().unwrap())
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

/// Small row-major chunks wait in a copy, and others do not.
#[test]
fn small_chunks_keep_their_order_among_large_and_strided_ones() {
    let data = Vec::from_iter(noise(3 * 20_000).iter().enumerate().map(|(at, it)| it * at as f32));
    let (mut peaks, mut start) = (Accumulator::new(op::ArgMax).axis(0), 0);
    for (number, rows) in (0..).zip([1, 1, 2, 0, 7, 1, 1, 900, 1].into_iter().chain([3; 2000])) {
        let chunk = View::new(&data[3 * start..][..3 * rows], &[rows, 3]).unwrap();
        let transposed = crate::elements(&chunk.permute(&[1, 0]).unwrap());
        match number {
            4 | 50 => {
                peaks.update(&View::new(&transposed, &[3, rows]).unwrap().permute(&[1, 0]).unwrap())
            }
            6 | 60 => {
                let mut later = Accumulator::new(op::ArgMax).axis(0);
                let mut each = data[3 * start..][..3 * rows].chunks(3);
                each.try_for_each(|row| later.update(&View::new(row, &[1, 3]).unwrap()))
                    .and(peaks.merge(later))
            }
            _ => peaks.update(&chunk),
        }
        .unwrap();
        start += rows;
        let so_far = View::new(&data[..3 * start], &[start, 3]).unwrap();
        assert_eq!(peaks.finish(), reduce(op::ArgMax, &so_far).axis(0).run(), "chunk {number}");
    }
    assert!(matches!(
        peaks.update(&View::new(&[0.0; 4], &[1, 4]).unwrap()),
        Err(Error::ChunkShape { .. })
    ));
    assert!(matches!(
        peaks.axis(1).update(&View::new(&[0.0; 3], &[1, 3]).unwrap()),
        Err(Error::ChunkShape { .. })
    ));
}

#[test]
fn an_index_counts_on_and_ties_go_to_the_first_chunk() {
    assert_eq!(in_chunks(op::ArgMax, &[&[1f32, 2.0], &[], &[0.0, 9.0], &[9.0], &[3.0]]), [3; 3]);
    assert_eq!(in_chunks(SkipNan(op::ArgMax), &[&[f32::NAN; 2], &[f32::NEG_INFINITY]]), [2; 3]);
}

#[test]
fn there_is_no_false_overflow_within_a_chunk_or_between_them() {
    assert_eq!(in_chunks(op::Mean, &[&[3e38f32], &[3e38, 3e38], &[3e38]]), [3e38; 3]);
    assert_eq!(in_chunks(SkipNan(op::Mean), &[&[3e38], &[f32::NAN], &[3e38]]), [3e38; 3]);
    for size in [2f32.powi(62), 2f32.powi(100), 2f32.powi(-100)] {
        assert_eq!(in_chunks(op::L2Norm, &[&[3.0 * size], &[0.0], &[4.0 * size]]), [5.0 * size; 3]);
    }
    for (mean, variance) in in_chunks(op::MeanVar { ddof: 0 }, &[&[-1.5e19f32; 2], &[1.5e19; 2]]) {
        assert_eq!((mean, variance), (0.0, 1.5e19 * 1.5e19));
    }
    assert_eq!(in_chunks(op::LogSumExp, &[&[1f32], &[500.0], &[f32::NEG_INFINITY]]), [500.0; 3]);
}

#[test]
fn indices_are_right_however_accumulators_merge() {
    let data = Vec::from_iter(noise(700).iter().map(|it| (it * 40.0).round()));
    for seed in 1..40 {
        let mut parts = Vec::from_iter(data.chunks(1 + seed % 7).map(|chunk| {
            let mut part = Accumulator::new(op::ArgMax);
            part.update(chunk).map(|()| (part, chunk.to_vec())).unwrap()
        }));
        while parts.len() > 1 {
            let at = (seed * 7919 + parts.len().pow(3)) % (parts.len() - 1).min(seed * seed);
            let (later, more) = parts.remove(at + 1);
            let (part, elements) = &mut parts[at];
            part.merge(later).unwrap();
            elements.extend(more);
            let peak = elements.iter().copied().reduce(f32::max).unwrap();
            assert_eq!(part.scalar().ok(), elements.iter().position(|&it| it == peak));
        }
    }
}

#[test]
fn nothing_vanishes_or_is_rounded_away_between_chunks() {
    let std = op::Std { ddof: 0 };
    for size in [2f32.powi(-75), 2f32.powi(-140)] {
        assert_eq!(in_chunks(std, &[&[size], &[-size], &[size, -size]]), [size; 3]);
    }
    for size in [2f64.powi(-540), 2f64.powi(600)] {
        assert_eq!(in_chunks(std, &[&[size], &[-size], &[size, -size]]), [size; 3]);
    }
    assert_eq!(in_chunks(op::Prod, &[&[1e30f32; 9], &[0.0], &[1e30]]), [0.0; 3]);
    assert_eq!(in_chunks(op::Prod, &[&[4f32; 300], &[3.0], &[0.25; 300]]), [3.0; 3]);
    const T: i64 = 1_800_000_000_000_000_000;
    let times: [&[i64]; 3] = [&[T], &[T + 1, T + 2], &[T + 3]];
    assert_eq!(in_chunks(op::MeanVar { ddof: 1 }, &times), [(1.8e18, 5.0 / 3.0); 3]);
}

thread_local! {
    /// How many more steps and merges `Brittle` takes before it panics.
    static STRENGTH: Cell<usize> = const { Cell::new(usize::MAX) };
}

fn wear() {
    STRENGTH.set(STRENGTH.get().checked_sub(1).expect("a brittle sum broke"));
}

lanefold::reductions! {
    op Brittle {
        types { f64 => { lane: f64, output: f64 } }
        state = V;

        fn identity() -> State { V::splat(-0.0) }
        fn step(sum: State, x: V) -> State { wear(); sum + x }
        fn merge(a: State, b: State) -> State { wear(); a + b }
        fn finish(sum: State) -> Output { sum.get() }
    }
}

#[test]
fn a_panic_at_any_step_changes_nothing() {
    let (mut sum, mut total) = (Accumulator::new(Brittle), 0.0);
    for chunk in (1..=20).map(|number| [f64::from(number); 3]) {
        let mut alone = Accumulator::new(Brittle);
        alone.update(&chunk).unwrap();
        for strength in 0.. {
            STRENGTH.set(strength);
            let add = || if chunk[0] % 3.0 == 0.0 { sum.merge(&alone) } else { sum.update(&chunk) };
            let outcome = catch_unwind(AssertUnwindSafe(add));
            STRENGTH.set(usize::MAX);
            if outcome.is_ok() {
                break;
            }
            assert_eq!(sum.scalar().unwrap_or(0.0), total);
        }
        total += 3.0 * chunk[0];
        assert_eq!(sum.scalar(), Ok(total));
    }
}

#[test]
fn with_no_elements() {
    assert_eq!(in_chunks::<_, f32>(op::Sum, &[]), [0.0; 3]);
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
