//! Slices of an axis: the lengths and layouts at which the loops change, and the faults that users have
//! reported in other libraries. Random ones are in `properties`.

use lanefold::{Element, Error, Reduction, Slices, op, reduce_slices};

use crate::cuts::Cuts;
use crate::harness::{ISAS, effort};
use crate::layout::Layout;
use crate::pairs::{PAIRS, Pair};
use crate::values::{Data, Outcome, STYLES, Style, Value};

/// The results, which must be the same on every instruction set.
fn of_line<O: Reduction<T, Output: Outcome>, T: Element>(
    op: O,
    line: &[T],
    slices: Slices<'_>,
) -> Vec<O::Output> {
    let run = |isa| reduce_slices(op, line, 0, slices).isa(isa).run().unwrap().into_vec();
    let values = |isa| run(isa).into_iter().flat_map(Outcome::values).collect::<Vec<_>>();
    assert!(ISAS.iter().all(|&isa| values(isa) == values(ISAS[0])));
    run(ISAS[0])
}

#[test]
fn an_empty_range_does_not_return_an_element() {
    assert_eq!(of_line(op::Sum, &[1i32, 2, 3, 4], Slices::offsets(&[0, 2, 2, 4])), [3, 0, 7]);
    let sums = of_line(op::Sum, &[-0f32, 2.0], Slices::offsets(&[0, 0, 1]));
    assert_eq!([sums[0].to_bits(), sums[1].to_bits()], [0f32, -0f32].map(f32::to_bits));
}

#[test]
fn nan_does_not_restart_the_scan() {
    assert!(of_line(op::Max, &[5.0, f32::NAN, 1.0], Slices::ranges(&[[0, 3]]))[0].is_nan());
    // Every range that holds the NaN is NaN, and no range that only lies beside it.
    let mut line = [2f32; 600];
    line[300] = f32::NAN;
    let starts = (0..=301).step_by(effort(1, 43));
    let ranges: Vec<_> =
        starts.flat_map(|start| [300, 301, 302, 600].map(|end| [start, end])).collect();
    let (peaks, places) = (
        of_line(op::Max, &line, Slices::ranges(&ranges)),
        of_line(op::ArgMax, &line, Slices::ranges(&ranges)),
    );
    for ((&[start, end], peak), place) in ranges.iter().zip(peaks).zip(places) {
        let holds_nan = (start..end).contains(&300);
        assert_eq!(peak.is_nan(), holds_nan, "{start}..{end}");
        assert!(start >= end || place == if holds_nan { 300 } else { start });
    }
}

#[test]
fn bounds_are_checked() {
    assert_eq!(
        of_line(op::Sum, &[1i32, 2, 3], Slices::ranges(&[[1, 99], [2, 1], [7, 9]])),
        [5, 0, 0]
    );
    let far =
        [[1, u64::MAX], [u64::MAX, 2], [1 << 63, u64::MAX], [1 << 32, 1 << 32 | 2], [0, 1 << 32]];
    for (range, sum) in far.into_iter().zip([5, 0, 0, 0, 6]) {
        assert_eq!(of_line(op::Sum, &[1i32, 2, 3], Slices::ranges(&[range; 9])), [sum; 9]);
    }
    let negative = reduce_slices(op::Sum, &[1, 2, 3], 0, Slices::ranges(&[[-1, 2]])).run();
    assert!(matches!(negative, Err(Error::NegativeIndex { index: -1, .. })));
}

/// At the line's start, inside it and at its end, among slices of other lengths.
#[test]
fn a_slice_of_any_length_has_the_bits_of_those_elements_alone() {
    const LEN: usize = 9000;
    for (number, pair) in PAIRS.iter().enumerate() {
        let (style, step) = (STYLES[number % STYLES.len()], effort(3, 41));
        let (data, layout) =
            (Data::random(pair.element, LEN, style, 8), Layout::packed(&[LEN], &[0]));
        let long = [1023, 2048, 2049, 2080, 4097, 8193].into_iter().take(effort(6, 2));
        let lens = (0..=17).chain((18..=300).skip(number % step).step_by(step)).chain(long);
        let start = |len: usize| [0, 5 + len / 16, LEN - len][(number / 3 + len / 3 + len) % 3];
        let cuts = Cuts::ranges(lens.map(|len| [start(len), start(len) + len]));
        let results = pair.check_parts(&data, &layout, &cuts);
        for (range, result) in
            cuts.clamped(LEN).into_iter().zip(results.chunks(pair.values_per_result()))
        {
            let bytes =
                &data.bytes()[range.start * pair.element.bytes..range.end * pair.element.bytes];
            let Some(Ok(alone)) = pair.run_on_slice(bytes) else { continue };
            let start = if pair.op.starts_with("Arg") { range.start as i128 } else { 0 };
            let moved = |value| {
                if let Value::Int(index) = value { Value::Int(index + start) } else { value }
            };
            assert!(alone.into_iter().map(moved).eq(result.iter().copied()), "{range:?}: {pair}");
        }
    }
}

/// Batches whose slices are all short take no sorting, and read only as far as the longest of them.
#[test]
fn batches_of_each_longest_length() {
    let longest = [0, 1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64, 128, 255];
    for (number, pair) in PAIRS.iter().enumerate() {
        let data = Data::random(pair.element, 600, STYLES[number % STYLES.len()], 9);
        for longest in longest.into_iter().skip(number % effort(2, 5)).step_by(effort(2, 5)) {
            let ranges = (0..67).map(|start| [start, start + longest - start * 7 % (longest + 1)]);
            pair.check_parts(&data, &Layout::packed(&[600], &[0]), &Cuts::ranges(ranges));
        }
    }
}

#[test]
fn columns_of_each_width() {
    let lens = [0, 1, 2, 3, 4, 5, 8, 64, 65];
    let cuts = Cuts::ranges(lens.into_iter().enumerate().map(|(start, len)| [start, start + len]));
    let widths: Vec<_> =
        (2..=40).chain([63, 65, 127, 130, 200, 257, 384, 515, 1024, 1025]).collect();
    let has_ragged_columns =
        |pair: &&Pair| ["Sum", "Mean", "Min", "Max"].contains(&pair.op) && !pair.is_filtered();
    for (number, pair) in PAIRS.iter().filter(has_ragged_columns).enumerate() {
        let data = Data::random(pair.element, 73 * 1026, STYLES[number % STYLES.len()], 10);
        for &width in widths.iter().skip(number % effort(2, 13)).step_by(effort(2, 13)) {
            let pitch = [width as isize, -(width as isize) - 1][(number + width / 2) % 2];
            pair.check_parts(&data, &Layout::strided(&[73, width], &[pitch, 1], &[0]), &cuts);
        }
    }
}

/// The columns adjoin in the input, but their results lie along two, three or four axes of the output.
#[test]
fn columns_whose_results_are_scattered() {
    let (pair, cuts) = (Pair::named("Mean", "f32"), Cuts::offsets([0, 3, 3, 4, 20, 29, 40]));
    for layout in [
        Layout::strided(&[40, 131, 2], &[262, 2, -1], &[0]),
        Layout::strided(&[40, 5, 7, 3], &[105, -21, 3, -1], &[0]),
        Layout::strided(&[40, 3, 2, 5, 4], &[120, 1, -3, 6, 30], &[0]),
    ] {
        // Two of the largest number overflow one sum, so the kernel stops at that slice for a retry.
        let mut data = Data::random(pair.element, layout.span(), Style::Spread, 14);
        let pitch = layout.strides[0] as usize;
        for row in [22, 23] {
            data.set(pair.element, row * pitch + 7, pair.element.largest);
        }
        pair.check_parts(&data, &layout, &cuts);
    }
}

/// Some groups of slices reach the end of the axis, and one slice is too long for a group.
#[test]
fn columns_that_fit_a_granule() {
    let lens = (0..60).map(|slice| slice * 7 % 17).chain([64, 65]).chain(0..9);
    let cuts = Cuts::ranges(lens.enumerate().map(|(at, len)| [at * 5, at * 5 + len]));
    let pairs = PAIRS.iter().filter(|it| ["Sum", "Mean", "Min", "Max"].contains(&it.op));
    for (number, pair) in pairs.enumerate() {
        let data = Data::random(pair.element, 2 * 375 * 16, STYLES[number % STYLES.len()], 12);
        for width in [2, 3, 4, 7, 16].into_iter().skip(number % effort(1, 2)).step_by(effort(1, 2))
        {
            pair.check_parts(&data, &Layout::packed(&[2, 375, width], &[1]), &cuts);
        }
    }
}

/// The lines are folded in panels, of which the last is narrower than the others.
#[test]
fn long_slices_of_short_axes() {
    let cuts = Cuts::offsets([0, 512, 1024]);
    for (op, images) in [("Sum", 24), ("Sum", 42), ("Var", 24), ("ArgMax", 42)] {
        let (pair, layout) =
            (Pair::named(op, "f32"), Layout::strided(&[images, 1024, 3], &[4096, 4, 1], &[1]));
        pair.check_parts(
            &Data::random(pair.element, layout.span(), Style::Spread, 13),
            &layout,
            &cuts,
        );
    }
}

#[test]
fn one_huge_slice_among_tiny_ones_has_the_same_bits_on_any_threads() {
    let ops = [
        ("Sum", "f32"),
        ("ArgMax", "f32"),
        ("Var", "f64"),
        ("Mean", "complex_f32"),
        ("All", "f32"),
    ];
    let pairs = PAIRS.iter().filter(|pair| ops.contains(&(pair.op, pair.type_name)));
    for pair in pairs.take(effort(usize::MAX, 1)) {
        let size = (3 << 20) / pair.element.bytes;
        let data = Data::random(pair.element, size, Style::Spread, 11);
        for width in [1, 3, 40].into_iter().take(effort(3, 1)) {
            let (len, tiny) = (size / width, (0..1200).map(|slice| slice * 3 / 2));
            let cuts = Cuts::offsets(tiny.clone().chain(tiny.map(|offset| len - 1800 + offset)));
            pair.check_parts_on_threads(&data, &Layout::packed(&[len, width], &[0]), &cuts);
        }
    }
}
