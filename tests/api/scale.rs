//! A real buffer of more than 2³² elements. It needs 5 GB: `cargo test --test api scale -- --ignored`.

#![cfg(target_pointer_width = "64")]

use lanefold::{Slices, View, Windows, op, reduce, reduce_slices, reduce_windows};

#[test]
#[ignore = "it needs 5 GB of memory"]
fn counts_and_indices_pass_32_bits() {
    const EDGE: usize = 1 << 32;
    const LEN: usize = EDGE + (1 << 20);
    // The lowest element is just before the edge, and the highest twice after it.
    let mut data = vec![3u8; LEN];
    (data[EDGE - 2], data[EDGE + 5], data[LEN - 1]) = (0, 9, 9);
    let total = 3 * LEN as u64 + 9;

    let (line, pairs) =
        (View::new(&data, &[LEN]).unwrap(), View::new(&data, &[LEN / 2, 2]).unwrap());
    let (reversed, rows) =
        (line.slice_axis(0, .., -1).unwrap(), line.reshape(&[LEN >> 10, 1024]).unwrap());
    let short = Vec::from_iter((0..=100).map(|slice| EDGE - 200 + 4 * slice));
    let long = [[0, LEN], [1, EDGE + 6], [EDGE + 6, usize::MAX]];
    for threads in [1, 3] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            assert_eq!(lanefold::sum(&data), total);
            let columns = reduce(op::Sum, &pairs).axis(0).run().unwrap();
            assert_eq!(columns.as_slice(), [3 * LEN as u64 / 2 - 3, 3 * LEN as u64 / 2 + 12]);
            let sums = reduce(op::Sum, &rows).axis(1).run().unwrap();
            assert_eq!(sums.as_slice()[(EDGE >> 10) - 1..][..3], [3069, 3078, 3072]);

            assert_eq!(lanefold::argmax(&data), Ok(EDGE + 5));
            assert_eq!(lanefold::argmin(&data), Ok(EDGE - 2));
            assert_eq!(reduce(op::ArgMin, &reversed).scalar(), Ok(LEN - 1 - (EDGE - 2)));
            assert_eq!(
                reduce(op::ArgMax, &pairs).axis(0).run().unwrap().as_slice(),
                [0, EDGE / 2 + 2]
            );

            let sums = reduce_slices(op::Sum, &data, 0, Slices::ranges(&long)).run().unwrap();
            assert_eq!(
                sums.as_slice(),
                [total, 3 * (EDGE as u64 + 5) + 3, 3 * (LEN - EDGE - 6) as u64 + 6]
            );
            let windows = Windows::ranges(&[[0, EDGE - 2], [1, EDGE + 6]]);
            let means = reduce_windows(op::Mean, &data, 0, windows).run().unwrap();
            assert_eq!(means.as_slice(), [3.0, (3 * (EDGE + 5) + 3) as f64 / (EDGE + 5) as f64]);
            let peaks = reduce_windows(op::ArgMax, &data, 0, windows).run().unwrap();
            assert_eq!(peaks.as_slice(), [0, EDGE + 5]);
            let peaks = reduce_slices(op::ArgMax, &data, 0, Slices::ranges(&long)).run().unwrap();
            assert_eq!(peaks.as_slice(), [EDGE + 5, EDGE + 5, LEN - 1]);
            let peaks = reduce_slices(op::ArgMax, &data, 0, Slices::offsets(&short)).run().unwrap();
            assert_eq!(peaks.as_slice()[49..53], [EDGE - 4, EDGE, EDGE + 5, EDGE + 8]);
        });
    }
}
