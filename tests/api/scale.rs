//! A real buffer of more than 2³² elements. It needs 9 GB: `cargo test --test api scale -- --ignored`.

#![cfg(target_pointer_width = "64")]

use lanefold::{Groups, Rounding, Slices, View, Windows, op};
use lanefold::{reduce, reduce_groups, reduce_slices, reduce_windows, scan, select};

#[test]
#[ignore = "it needs 9 GB of memory"]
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

            let (_, best) = select(&data).largest(3).unwrap();
            assert_eq!(best.as_slice(), [EDGE + 5, LEN - 1, 0]);
            let ranked = select(&data).quantile_elements(&[0.0, 0.5, 1.0], Rounding::Down);
            assert_eq!(ranked.unwrap().as_slice(), [0, 3, 9]);
            let both = reduce((op::Sum, op::ArgMax), &data).scalar();
            assert_eq!(both, Ok((total, EDGE + 5)));
            let ids = [EDGE + 5, EDGE - 2, LEN - 1];
            let bag = reduce_slices(op::Sum, &data, 0, Slices::offsets(&[0, 3])).take(&ids);
            assert_eq!(bag.scalar(), Ok(18));

            // Each element is its own label.
            let groups = Groups::labels(&data, 10);
            let sums = reduce_groups(op::Sum, &data, 0, groups).run().unwrap();
            assert_eq!(sums.as_slice(), [0, 0, 0, 3 * (LEN as u64 - 3), 0, 0, 0, 0, 0, 18]);
            let firsts = reduce_groups(op::ArgMax, &data, 0, groups).run().unwrap();
            assert_eq!([0, 3, 9].map(|it| firsts.as_slice()[it]), [EDGE - 2, 0, EDGE + 5]);

            let peaks = scan(op::Max, &data, 0).run().unwrap().into_vec();
            assert_eq!(peaks[EDGE + 3..][..4], [3, 3, 9, 9]);
            drop(peaks);
            let peaks = reduce_windows(op::Max, &data, 0, Windows::trailing(200)).run().unwrap();
            let nines = peaks.as_slice()[EDGE - 1000..].iter().map(|&it| usize::from(it == 9));
            assert_eq!((nines.sum::<usize>(), peaks.as_slice()[EDGE + 204]), (201, 9));
        });
    }
}
