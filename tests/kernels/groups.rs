//! Groups by label: the faults that users have reported in other libraries, and the sizes at which the loops change.
//! Random ones are in `properties`.

use lanefold::{Element, Error, Groups, Reduction, View, op, reduce_groups};

use crate::cuts::Cuts;
use crate::harness::{ISAS, effort};
use crate::labels::Labels;
use crate::layout::Layout;
use crate::masks::mix;
use crate::pairs::{PAIRS, Pair};
use crate::values::{Data, Outcome, STYLES, Style, Value};

/// Checks the result of `line` as one group: with sorted labels, and as a line and as columns among other groups.
#[track_caller]
fn expect<O, T>(op: O, line: &[T], expected: O::Output)
where
    O: Reduction<T, Output: Outcome + PartialEq + std::fmt::Debug>,
    T: Element,
{
    let (longer, mut labels) = ([&line[..1], line].concat(), vec![0i8; line.len() + 1]);
    labels[0] = 1;
    for &isa in ISAS.iter() {
        let sorted = reduce_groups(op, line, 0, Groups::labels(&labels[1..], 1));
        assert_eq!(sorted.isa(isa).scalar(), Ok(expected));
        for width in [1, 5].into_iter().filter(|it| it * line.len() < 1 << 26) {
            let rows = Vec::from_iter(longer.iter().flat_map(|&it| std::iter::repeat_n(it, width)));
            let rows = View::new(&rows, &[longer.len(), width]).unwrap();
            let results = reduce_groups(op, &rows, 0, Groups::labels(&labels, 2)).isa(isa).run();
            assert_eq!(results.unwrap().as_slice()[..width], vec![expected; width]);
        }
    }
}

#[test]
fn an_infinity_does_not_become_nan() {
    expect(op::Sum, &[f64::INFINITY, 1.0, 2.0], f64::INFINITY);
}

#[test]
fn a_count_does_not_overflow_the_type_of_the_labels() {
    expect(op::Mean, &[3f32; 200], 3.0);
}

#[test]
fn integers_are_not_summed_as_floats() {
    expect(op::Sum, &[1i64 << 53, 1], (1 << 53) + 1);
}

#[test]
fn a_large_group_does_not_stall() {
    expect(op::Mean, &vec![1f32; effort(1 << 25, 1 << 12)], 1.0);
}

#[test]
fn a_variance_does_not_cancel() {
    expect(op::Var { ddof: 1 }, &[1e9 + 1.0, 1e9 + 2.0, 1e9 + 3.0f64], 1.0);
}

#[test]
fn a_negative_label_does_not_wrap_to_the_last_group() {
    let (x, groups) = (&[1f32, 2.0, 4.0], Groups::labels(&[0, 1, -1], 2));
    for &isa in ISAS.iter() {
        let sums = |groups| reduce_groups(op::Sum, x, 0, groups).isa(isa).run();
        assert!(matches!(sums(groups), Err(Error::Label { position: 2, label: -1, .. })));
        assert_eq!(sums(groups.skip_negative()).unwrap().as_slice(), [1.0, 2.0]);
    }
}

#[test]
fn a_total_overflows_only_if_the_exact_one_does() {
    expect(op::Sum, &[i64::MAX, 5, -7], i64::MAX - 2);
    expect(op::Mean, &[f32::MAX; 3], f32::MAX);
    let sums = reduce_groups(op::Sum, &[i64::MAX, 0, 1], 0, Groups::labels(&[1, 0, 1], 2)).run();
    assert!(matches!(sums, Err(Error::Overflow { .. })), "{sums:?}");
}

#[test]
fn sorted_labels_give_the_bits_of_slices() {
    let offsets = [0, 0, 3, 4, 4, 90, 700, 700];
    let labels = (0..)
        .zip(offsets.windows(2))
        .flat_map(|(label, ends)| (ends[0]..ends[1]).map(move |_| label));
    let (labels, cuts, isa) = (Labels::new(labels, 7), Cuts::offsets(offsets), ISAS[0]);
    for pair in PAIRS.iter().step_by(effort(1, 9)) {
        let data = Data::random(pair.element, 700 * 9, Style::Spread, 1);
        for layout in [1, 9].map(|width| Layout::packed(&[700, width], &[0])) {
            let mask = pair.mask(&layout);
            let run = |parts| pair.run_parts(data.bytes(), &layout, mask.as_ref(), parts, isa);
            assert!(run(&labels) == run(&cuts), "{pair}");
        }
    }
}

/// A row's last vector must leave the next group's lanes as they are.
#[test]
fn rows_of_each_width() {
    let labels = Labels::scattered(effort(300, 40), 3);
    for (number, pair) in PAIRS.iter().enumerate() {
        let (len, step) = (effort(300, 40), effort(7, 67));
        let data = Data::random(pair.element, len * 270, STYLES[number % STYLES.len()], 2);
        for width in (2..=66).chain([129, 270]).skip(number % step).step_by(step) {
            pair.check_parts(&data, &Layout::packed(&[len, width], &[0]), &labels);
        }
    }
}

/// One group has nearly all the rows, so it fills many passes between two sweeps, and spills. Another has only the first
/// row and the last, which are further apart than a narrow lane can count.
#[test]
fn uneven_groups() {
    let len = effort(70_000, 5000);
    for (number, pair) in PAIRS.iter().enumerate().step_by(effort(1, 23)) {
        let (count, width) = ([4, 90, 3000][number % 3], [1, 1, 4][number / 3 % 3]);
        let label = |at: usize| match mix(at) % 50 {
            _ if at == 0 || at == len - 1 => 1,
            0 => 2 + (mix(at + 1) % (count - 2)) as i64,
            _ => 0,
        };
        let data = Data::random(pair.element, len * width, STYLES[number % STYLES.len()], 3);
        pair.check_parts(
            &data,
            &Layout::packed(&[len, width], &[0]),
            &Labels::new((0..len).map(label), count),
        );
    }
}

/// Threads share the axis, the lines or the groups.
#[test]
fn every_way_of_sharing_gives_the_same_bits() {
    let cases = [
        ([500_000, 1], 5),
        ([500_000, 1], 2000),
        ([400_000, 1], 700_000),
        ([4000, 150], 3),
        ([4000, 150], 3000),
        ([150, 4000], 9),
    ];
    let ops = [("Sum", "f32"), ("Var", "f64"), ("ArgMax", "f32")];
    for (op, type_name) in ops.into_iter().take(effort(3, 0)) {
        let Some(pair) = PAIRS.iter().find(|it| (it.op, it.type_name) == (op, type_name)) else {
            continue;
        };
        let data = Data::random(pair.element, 600_000, Style::Spread, 4);
        for (shape, count) in cases {
            pair.check_parts_on_threads(
                &data,
                &Layout::packed(&shape, &[0]),
                &Labels::scattered(shape[0], count),
            );
        }
        pair.check_parts_on_threads(
            &data,
            &Layout::packed(&[150, 4000], &[1]),
            &Labels::scattered(4000, 20),
        );
    }
}

/// Two of the largest number overflow one sum. Its retry must leave the others' bits as they are.
#[test]
fn a_retry_changes_only_its_own_group() {
    let (pair, labels) = (Pair::named("Mean", "f32"), Labels::new((0..900).map(|at| at % 3), 3));
    for width in [1, 20] {
        let (layout, mut data) = (
            Layout::packed(&[900, width], &[0]),
            Data::random(pair.element, 900 * width, Style::Spread, 5),
        );
        let before = pair.check_parts(&data, &layout, &labels);
        for row in [0, 3] {
            data.set(pair.element, row * width, pair.element.largest);
        }
        let after = pair.check_parts(&data, &layout, &labels);
        assert!(matches!(after[0], Value::Float(mean) if mean.is_finite()));
        assert!(after[1..] == before[1..]);
    }
}
