//! Calls whose work is beyond 32 bits, while their inputs and results are small.

use lanefold::{Error, View, op, reduce_all_pairs, reduce_pair};

/// A row of `len` copies of each value.
fn repeating(values: &[f32], len: usize) -> View<'_, f32> {
    View::strided(values, &[values.len(), len], &[1, 0], 0).unwrap()
}

/// Overlapping rows of `len` values, one from each position.
fn windows(values: &[f32], len: usize) -> View<'_, f32> {
    View::strided(values, &[values.len() - len + 1, len], &[1, 1], 0).unwrap()
}

fn counting(len: usize) -> Vec<f32> {
    (0..len).map(|at| at as f32).collect()
}

pub fn a_search_may_do_more_work_than_isize_counts() {
    // Rows `i` and `j` differ by `i - j` in each element.
    let data = counting(100_000 + 383);
    let (queries, corpus) = (windows(&data[90_000..][..64 + 383], 384), windows(&data, 384));
    let (distances, found) =
        reduce_all_pairs(op::Manhattan, &queries, &corpus).smallest(3).unwrap();
    assert_eq!(distances.into_vec(), [0.0, 384.0, 384.0].repeat(64));
    let expected = (90_000..90_064).flat_map(|row| [row, row - 1, row + 1]);
    assert_eq!(found.into_vec(), Vec::from_iter(expected));
}

pub fn a_table_may_do_more_work_than_usize_counts() {
    let (values, len) = (counting(8), 1 << 27);
    let x = repeating(&values, len);
    let expected =
        Vec::from_iter((0..64usize).map(|at| (at / 8).abs_diff(at % 8) as f32 * len as f32));
    let call = || reduce_all_pairs(op::Manhattan, &x, &x);
    assert_eq!(call().run().unwrap().into_vec(), expected);
    let mut output = [0.0; 64];
    call().run_into(&mut lanefold::ViewMut::new(&mut output, &[8, 8]).unwrap()).unwrap();
    assert_eq!(output[..], expected);
    assert_eq!(call().largest(1).unwrap().1.as_slice(), [7, 7, 7, 7, 0, 0, 0, 0]);
}

pub fn a_pair_may_do_more_work_than_usize_counts() {
    // Kept axes that both inputs repeat become one, so a single kernel call covers 2^32 elements.
    let (mut row, zeros) = (vec![0f32; 1 << 22], vec![0f32; 1 << 22]);
    (row[0], row[(1 << 22) - 1]) = (1.0, 2.0);
    let x = View::strided(&row, &[32, 1, row.len()], &[0, 0, 1], 0).unwrap();
    let y = View::strided(&zeros, &[32, row.len()], &[0, 1], 0).unwrap();
    assert_eq!(reduce_pair(op::Manhattan, &x, &y).axis(-1).run().unwrap().as_slice(), [3.0; 1024]);

    let (values, len) = (counting(4), 1 << 28);
    let y = repeating(&values, len);
    let x = y.insert_axis(1).unwrap();
    let call = || reduce_pair(op::Manhattan, &x, &y).axis(-1);
    let expected = (0..16usize).map(|at| (at / 4).abs_diff(at % 4) as f32 * len as f32);
    let expected = Vec::from_iter(expected);
    assert_eq!(call().run().unwrap().into_vec(), expected);
    assert_eq!(call().mask(&[true]).run().unwrap().into_vec(), expected);
}

pub fn what_cannot_be_numbered_is_refused() {
    let [tall, wide] = [[1 << 16, 1], [1, 1 << 16]]
        .map(|shape| View::strided(&[1f32], &shape, &[0, 0], 0).unwrap());
    let (huge, pair) = (repeating(&[1.0], 1 << 30), || reduce_pair(op::Manhattan, &tall, &wide));
    let errors = [
        pair().scalar().err(),
        pair().axes(&[]).run().err(),
        reduce_all_pairs(op::Manhattan, &tall, &tall).run().err(),
        huge.broadcast_to(&[2, 1 << 30]).err(),
    ];
    assert!(errors.iter().all(|it| matches!(it, Some(Error::SizeOverflow { .. }))), "{errors:?}");
}

pub fn a_grid_may_search_more_pairs_than_usize_counts() {
    let (queries, corpus) = (counting(1 << 12), counting((1 << 20) + 1));
    let (x, y) = (windows(&queries, 1), windows(&corpus, 1));
    let call = reduce_all_pairs(op::Manhattan, &x, &y);
    assert!(call.to_string().contains("grid"));
    assert_eq!(call.smallest(1).unwrap().1.into_vec(), Vec::from_iter(0..1 << 12));
}

pub fn two_rows_may_search_more_pairs_than_isize_counts() {
    // Sub-array `[i, j]` of `y` is the number `i + j`, so the last is the only one that is largest.
    let (side, corpus) = (1 << 15, counting(1 << 16));
    let y = View::strided(&corpus, &[side, side, 1], &[1, 1, 0], 0).unwrap();
    let x = View::new(&[1e5f32, 1.0], &[2, 1]).unwrap();
    let call = reduce_all_pairs(op::Manhattan, &x, &y);
    assert!(call.to_string().contains("one row at a time"));
    assert_eq!(call.smallest(1).unwrap().1.as_slice(), [side * side - 1, 1]);
}
