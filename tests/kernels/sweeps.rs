//! Every length around the edges of the loop shapes, which random layouts would hit only by luck.

use lanefold::Isa;

use crate::harness::effort;
use crate::layout::Layout;
use crate::pairs::{PAIRS, Pair};
use crate::values::{Data, STYLES, Style, Value};

/// Checks every op and type on each of `layouts`, with each style of data in turn. Types other than
/// `f32` get a share of the layouts that moves on from pair to pair, and an emulator a smaller one.
fn sweep(layouts: impl Iterator<Item = Layout>, emulated_share: usize) {
    let layouts: Vec<_> = layouts.collect();
    for (number, pair) in PAIRS.iter().enumerate() {
        let share = if pair.type_name == "f32" { 1 } else { 5.min(layouts.len()) };
        let step = effort(share, 4 * emulated_share + 1);
        let taken = layouts.iter().enumerate().skip(number % step).step_by(step);
        for (turn, style) in STYLES.into_iter().enumerate() {
            let has_turn = |(index, _): &(usize, _)| effort(*index, number) % STYLES.len() == turn;
            let layouts = taken.clone().filter(has_turn).map(|(_, layout)| layout);
            // Drawing the data takes as long as checking it, so there is no more than these layouts read.
            let span = layouts.clone().map(Layout::span).max().unwrap_or(0);
            let data = Data::random(pair.element, span, style, 1);
            layouts.for_each(|layout| _ = pair.check(&data, layout));
        }
    }
}

#[test]
fn rows_of_every_length() {
    // 67 rows fill a group of the widest backend's narrowest lanes, and leave some over.
    sweep((1..=20).map(|len| Layout::packed(&[67, len], &[1])), 1);
    sweep((21..=300).map(|len| Layout::packed(&[67, len], &[1])), 70);
}

/// The arg ops fold a batch of rows of up to 2 KiB side by side, and a few rows one by one.
#[test]
fn longer_rows_in_batches_and_alone() {
    let lens = [255, 256, 257, 511, 512, 513, 1023, 1024, 1025, 2047, 2048, 2049];
    sweep(lens.into_iter().map(|len| Layout::packed(&[65, len], &[1])), 5);
    sweep((33..=300).map(|len| Layout::packed(&[3, len], &[1])), 70);
}

/// Random bytes reach their extremes too soon to show a position that wraps.
#[test]
fn a_late_extreme_in_each_row_of_a_batch() {
    for pair in PAIRS.iter().filter(|pair| pair.op.starts_with("Arg")) {
        let (len, odd_one) = (2048 / pair.element.bytes, i128::from(pair.op != "ArgMin"));
        let is_odd = |index: usize| index % len == len - 1 - index / len * len / 65;
        let value = |index| Value::Int(if is_odd(index) { odd_one } else { 1 - odd_one });
        pair.check(&Data::new(pair.element, 65 * len, value), &Layout::packed(&[65, len], &[1]));
    }
}

#[test]
fn rows_with_gaps_overlaps_and_reversal() {
    let strides = |len: isize| [[len + 1, 1], [1, 1], [len, -1], [-len, 1]];
    let layouts = (2..=140).flat_map(|len| {
        strides(len as isize).map(|strides| Layout::strided(&[67, len], &strides, &[1]))
    });
    sweep(layouts, 139);
}

#[test]
fn columns_of_every_width() {
    let layouts = (2..=300).flat_map(|width| {
        [Layout::packed(&[37, width], &[0]), Layout::packed(&[3, 5, width], &[1])]
    });
    sweep(layouts, 99);
}

#[test]
fn narrow_columns_of_every_length() {
    let lens = (1..=300).chain([1023, 1024, 2047, 2049, 32767, 32768, 32769, 32768 + 260]);
    sweep(lens.map(|len| Layout::packed(&[2, len, 3], &[1])), 50);
}

/// Wider rows are joined only in a long run.
#[test]
fn long_runs_of_wider_columns() {
    let shapes =
        [[511, 129], [512, 129], [1030, 130], [515, 256], [513, 257], [512, 512], [512, 513]];
    sweep(shapes.iter().map(|shape| Layout::packed(shape, &[0])), 5);
}

/// Runs of 128 KiB and rows of 2 KiB are the largest that are streamed.
#[test]
fn columns_on_both_sides_of_streaming() {
    let shapes = [[1024, 16], [1025, 16], [2048, 16], [2049, 16], [4096, 16], [4097, 16]];
    let wide = [256, 257, 512, 513, 1024, 1025].map(|width| [9, width]);
    sweep(shapes.iter().chain(&wide).map(|shape| Layout::packed(shape, &[0])), 5);
}

#[test]
fn strided_rows_that_are_gathered_or_not() {
    let layouts = [32, 33, 64, 65, 72, 73, 129, 257, 300, 4200].into_iter().flat_map(|len| {
        [2, -2, 3, 4, -4, 5, 32, 33].map(|stride: isize| {
            Layout::strided(&[2, len], &[len as isize * stride.abs() + 1, stride], &[1])
        })
    });
    sweep(layouts, 9);
}

#[test]
fn rows_around_the_ends_of_blocks() {
    let ends = [1024, 2048, 4096, 6144, 8192, 16384, 24576, 32768, 3 * 32768];
    let lens = ends
        .into_iter()
        .take(effort(9, 7))
        .flat_map(|end| [end - 1, end, end + 1, end + 15, end + 31, end + 127, end + 129]);
    sweep(lens.flat_map(|len| [1, -1].map(|stride| Layout::strided(&[len], &[stride], &[0]))), 83);
}

/// The blocks inside a row start early, by as much as aligns their loads.
#[test]
fn long_rows_at_every_alignment() {
    for (number, pair) in PAIRS.iter().enumerate() {
        let size = pair.element.bytes;
        let len = if pair.element.is_integer() { 100_000 } else { 34_000 } / size;
        let data = Data::random(pair.element, len, STYLES[number % 2], 7);
        let mut words = vec![0u64; data.bytes().len() / 8 + 9];
        let memory: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
        let step = effort(if size == 4 { 1 } else { 3 }, 29);
        for start in (0..64).step_by(8).skip(number % step).step_by(step) {
            let bytes = &mut memory[start..start + len * size];
            bytes.copy_from_slice(data.bytes());
            pair.check_at(bytes, &data.values, &Layout::packed(&[len], &[0]));
        }
    }
}

/// Kernels write these results straight to the output, until one turns out to need a retry.
#[test]
fn a_late_overflow_among_many_means() {
    let (pair, count) = (Pair::named("Mean", "f32"), 70_000);
    for (layout, huge) in [
        (Layout::packed(&[count, 3], &[1]), [3 * count - 20, 3 * count - 19]),
        (Layout::packed(&[3, count], &[0]), [count - 20, 2 * count - 20]),
    ] {
        let mut data = Data::random(pair.element, 3 * count, Style::Spread, 8);
        huge.into_iter().for_each(|index| data.set(pair.element, index, Value::Float(3e38)));
        let means = pair.check(&data, &layout);
        assert_eq!(means.iter().filter(|mean| (1e38..3e38).contains(&mean.float())).count(), 1);
    }
}

#[test]
fn columns_wider_than_their_planes() {
    let layouts = [[3, 5000], [6, 17_001]].map(|shape| Layout::packed(&shape, &[0]));
    sweep(layouts.into_iter(), 11);
}

#[test]
fn slice_functions_give_the_bits_of_the_builder() {
    for (number, pair) in PAIRS.iter().filter(|pair| !pair.is_filtered()).enumerate() {
        let data =
            Data::random(pair.element, effort(70_000, 1100), STYLES[number % STYLES.len()], 2);
        for len in (0..=300).step_by(effort(1, 67)).chain([1057, data.values.len()]) {
            let bytes = &data.bytes()[..len * pair.element.bytes];
            let planned = pair.run(bytes, &Layout::packed(&[len], &[0]), None, Isa::detect());
            assert_eq!(pair.run_on_slice(bytes), Some(planned), "{pair}, {len} long");
        }
    }
}

#[test]
fn a_row_has_the_same_bits_alone_and_in_a_batch() {
    for pair in PAIRS.iter().filter(|pair| !pair.element.is_integer() && !pair.is_filtered()) {
        for len in [2, 3, 5, 31, 64, 65, 200, 1100].into_iter().step_by(effort(1, 5)) {
            let data = Data::random(pair.element, 19 * len, Style::Factors, 3);
            let rows = data.bytes().chunks(len * pair.element.bytes);
            let alone: Vec<Value> =
                rows.flat_map(|row| pair.run_on_slice(row).unwrap().unwrap()).collect();
            assert_eq!(pair.check(&data, &Layout::packed(&[19, len], &[1])), alone);
        }
    }
}

/// Each way of sharing work: by rows, short rows and columns, and in two passes for each loop shape.
#[test]
fn every_schedule_gives_the_same_bits() {
    let layouts = [
        Layout::packed(&[200_003, 3], &[0]),
        Layout::packed(&[601, 1001], &[1]),
        Layout::packed(&[200_003, 3], &[1]),
        Layout::packed(&[601, 1001], &[0]),
        Layout::packed(&[5, 120_001], &[0]),
        Layout::packed(&[30, 20_001], &[0]),
        Layout::packed(&[260, 10_001], &[0]),
        Layout::packed(&[3, 200_003], &[1]),
        Layout::packed(&[7, 2, 43_001], &[0, 2]),
        Layout::strided(&[600_001], &[-1], &[0]),
        Layout::strided(&[600_001], &[2], &[0]),
        Layout::strided(&[801, 751], &[1, 802], &[0, 1]),
        Layout::strided(&[3, 600_001], &[0, 1], &[0, 1]),
    ];
    let cases = [
        ("Sum", Style::Spread),
        ("Mean", Style::Limits),
        ("ArgMax", Style::Ties),
        ("ArgMin", Style::Spread),
        ("MeanVar", Style::Offset),
        ("LpNorm", Style::Limits),
        ("All", Style::Ties),
    ];
    for (op, style) in cases.into_iter().take(effort(cases.len(), 1)) {
        let pair = Pair::named(op, "f32");
        for layout in &layouts[..effort(layouts.len(), 2)] {
            pair.check_threads(&Data::random(pair.element, layout.span(), style, 4), layout);
        }
    }
}

#[test]
fn every_half_survives_min_and_max() {
    for (type_name, decode) in [
        ("f16", (|bits| half::f16::from_bits(bits).into()) as fn(u16) -> f64),
        ("bf16", |bits| half::bf16::from_bits(bits).into()),
    ] {
        for pair in ["Min", "Max"].map(|op| Pair::named(op, type_name)) {
            let data = Data::new(pair.element, 1 << 16, |bits| Value::Float(decode(bits as u16)));
            assert!(pair.check(&data, &Layout::packed(&[1 << 16], &[])) == data.values);
            pair.check(&data, &Layout::strided(&[1 << 16, 2], &[1, 0], &[1]));
            pair.check(&data, &Layout::strided(&[21846], &[3], &[]));
        }
    }
}

/// Crops, channel subsets, reversed channels and pooling, which are gathered.
fn short_axes(pixels: usize) -> [Layout; 23] {
    [
        Layout::strided(&[pixels, 3], &[4, 1], &[0, 1]),
        Layout::strided(&[pixels, 3], &[3, -1], &[0, 1]),
        Layout::strided(&[3, pixels], &[1, 3], &[0, 1]),
        Layout::strided(&[pixels, 3], &[6, 1], &[0]),
        Layout::strided(&[pixels, 3], &[-4, -1], &[]),
        Layout::strided(&[pixels, 2, 2], &[9, 3, 1], &[0, 1, 2]),
        Layout::strided(&[2, pixels, 2, 2], &[0, 9, 3, 1], &[0, 1, 3]),
        Layout::strided(&[3, pixels / 8, 2, 2, 2], &[-1, 90, 40, 11, 4], &[1, 3]),
        Layout::strided(
            &[pixels / 16, 2, 2, 2, 2, 3],
            &[600, 290, 100, -30, 9, 2],
            &[0, 1, 2, 3, 4, 5],
        ),
        Layout::strided(&[pixels / 2, 5, 2], &[24, 3, 1], &[2]),
        Layout::strided(&[pixels / 40, 4, 3, 12], &[170, 40, 12, -1], &[1, 3]),
        Layout::strided(&[pixels / 2, 4, 2], &[17, 4, 1], &[1, 2]),
        Layout::strided(&[pixels / 40, 5, 20], &[200, 23, 1], &[0, 2]),
        Layout::strided(&[pixels / 20, 100], &[210, 2], &[1]),
        Layout::strided(&[pixels / 4, 2, 8], &[64, 32, 2], &[1, 2]),
        Layout::strided(&[pixels / 4, 3, 5], &[-70, 20, -3], &[0, 2]),
        Layout::strided(&[pixels / 40, 30, 12], &[-1440, 24, -1], &[0, 2]),
        Layout::strided(&[174, 5, 3, pixels / 40], &[1, 177, -885, 2700], &[1, 3]),
        Layout::strided(&[pixels / 40, 2, 43, 3, 2], &[1290, 1, 5, 430, -215], &[2]),
        Layout::strided(&[pixels / 40, 3, 12, 7, 2], &[-1100, 30, -2, 120, 1], &[4]),
        Layout::packed(&[pixels / 8, 16, 3], &[0, 2]),
        Layout::packed(&[pixels / 4, 4, 3], &[1]),
        Layout::packed(&[pixels / 20, 2, 5, 2, 3], &[1, 3]),
    ]
}

#[test]
fn short_axes_that_do_not_join() {
    sweep([41, 43, 171, effort(4099, 400)].into_iter().flat_map(short_axes), 6);
}

/// Threads are the same under an emulator, which would take long over so many elements.
#[test]
fn short_axes_on_several_threads() {
    for (number, layout) in short_axes(200_000).iter().enumerate().take(effort(usize::MAX, 0)) {
        let pair = Pair::named(["Sum", "ArgMax", "Var"][number % 3], "f32");
        pair.check_threads(&Data::random(pair.element, layout.span(), Style::Spread, 1), layout);
    }
}
