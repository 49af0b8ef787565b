//! Ops that a user declares, and the parameters of ops.

use lanefold::num_complex::Complex;
use lanefold::{
    Groups, NO_INDEX, Slices, View, Windows, op, reduce, reduce_groups, reduce_slices,
    reduce_windows, scan,
};

lanefold::reductions! {
    /// The element nearest a target, by its distance and its index.
    op Nearest {
        pub target: i16;
        pub fn nearest;

        types { i8 => { lane: i16, total: i64, output: (u16, usize) } }
        state = (V, At);
        idempotent = true;
        if_all_masked = (u16::MAX, NO_INDEX);

        fn identity() -> State { (V::splat(Lane::HIGHEST), At::zero()) }

        fn step((least, found): State, x: V, at: At) -> State {
            let distance = (x - V::splat(target as Lane)).abs();
            (least.minimum(distance), found.replace(distance.lt(least), at))
        }

        fn merge(a: State, b: State) -> State {
            let b_wins = b.0.lt(a.0) | (b.0.equals(a.0) & b.1.lt(a.1));
            (a.0.minimum(b.0), a.1.replace(b_wins, b.1))
        }

        fn finish((least, found): State) -> Output { (least.cast(), found.get()) }
    }

    /// The largest product of a real and an imaginary part.
    op LargestArea {
        types { complex_f32 => { lane: Real, output: Real } }
        state = V;
        idempotent = true;

        fn identity() -> State { V::splat(Lane::LOWEST) }
        fn step(largest: State, (re, im): (V, V)) -> State { largest.maximum(re * im) }
        fn merge(a: State, b: State) -> State { a.maximum(b) }
        fn finish(largest: State) -> Output { largest.get() }
    }
}

#[test]
fn an_op_with_a_parameter_and_a_position_runs_on_every_loop_shape() {
    let data: Vec<i8> = (0..3_000_000u64).map(|index| ((index * index % 1009) as i8) | 1).collect();
    let expected = |line: &mut dyn Iterator<Item = &i8>| {
        line.map(|&x| (i16::from(x) + 50).unsigned_abs()).zip(0..).min().unwrap()
    };
    for (rows, len) in [(1, 3_000_000), (3000, 3), (100, 11), (70, 300)] {
        let data = &data[..rows * len];
        let x = View::new(data, &[rows, len]).unwrap();
        let along = |axis| reduce(Nearest { target: -50 }, &x).axis(axis).run().unwrap().into_vec();
        assert!(along(1).into_iter().eq(data.chunks(len).map(|row| expected(&mut row.iter()))));
        assert!(
            along(0)
                .into_iter()
                .eq((0..len).map(|at| expected(&mut data[at..].iter().step_by(len))))
        );
    }
    assert_eq!(nearest(&[9, 4, 6], 5), Ok((1, 1)));
    assert!(nearest::<i8>(&[], 5).is_err());
}

#[test]
fn an_op_with_a_parameter_and_a_position_reduces_slices() {
    let data: Vec<i8> = (0..40_000u64).map(|index| (index * index % 1009) as i8).collect();
    let offsets: Vec<usize> = (0..200).map(|slice| slice * slice * slice / 200).collect();
    let found =
        reduce_slices(Nearest { target: 9 }, &data, 0, Slices::offsets(&offsets)).run().unwrap();
    let nearest = |range: &[usize]| {
        let distances =
            (range[0]..range[1]).map(|at| ((i16::from(data[at]) - 9).unsigned_abs(), at));
        distances.min().unwrap_or((u16::MAX, NO_INDEX))
    };
    assert_eq!(found.into_vec(), Vec::from_iter(offsets.windows(2).map(nearest)));
}

#[test]
fn an_op_with_a_parameter_and_a_position_reduces_groups() {
    let data: Vec<i8> = (0..200_000u64).map(|index| (index * index % 1009) as i8).collect();
    for width in [1, 4] {
        let labels = Vec::from_iter((0..data.len() / width).map(|at| at * at * at % 9973 % 999));
        let mut expected = vec![(u16::MAX, NO_INDEX); 1000 * width];
        for (at, &x) in data.iter().enumerate() {
            let best = &mut expected[labels[at / width] * width + at % width];
            *best = (*best).min(((i16::from(x) - 9).unsigned_abs(), at / width));
        }
        let x = View::new(&data, &[labels.len(), width]).unwrap();
        let found = reduce_groups(Nearest { target: 9 }, &x, 0, Groups::labels(&labels, 1000));
        assert!(found.run().unwrap().as_slice() == expected);
    }
}

#[test]
fn an_op_with_a_parameter_and_a_position_scans_and_reduces_windows() {
    let data: Vec<i8> = (0..2500u64).map(|index| (index * index % 1009) as i8).collect();
    let nearest = |range: std::ops::Range<usize>| {
        range
            .map(|at| ((i16::from(data[at]) - 9).unsigned_abs(), at))
            .min()
            .unwrap_or((u16::MAX, NO_INDEX))
    };
    let later = scan(Nearest { target: 9 }, &data, 0).reverse().exclusive().run().unwrap();
    assert!(later.into_vec().into_iter().eq((1..=2500).map(|at| nearest(at..2500))));
    for len in [5, 40, 200] {
        let found =
            reduce_windows(Nearest { target: 9 }, &data, 0, Windows::full(len)).run().unwrap();
        assert!(found.into_vec().into_iter().eq((len..=2500).map(|end| nearest(end - len..end))));
    }
}

#[test]
fn an_op_takes_the_parts_of_complex_elements() {
    let data: Vec<_> =
        (0..=200).map(|index| Complex::new(index as f32, 200.0 - index as f32)).collect();
    assert_eq!(reduce(LargestArea, &data).scalar(), Ok(10_000.0));
    let areas =
        reduce_slices(LargestArea, &data, 0, Slices::offsets(&[0, 3, 3, 201])).run().unwrap();
    assert_eq!(areas.as_slice(), [396.0, f32::NEG_INFINITY, 10_000.0]);
}

#[test]
fn a_parameter_out_of_range_is_refused() {
    for p in [0.0, -1.0, f64::NAN] {
        let message = format!("LpNorm needs `p > 0.0`, but was given LpNorm {{ p: {p:?} }}");
        assert_eq!(lanefold::lp_norm(&[1f32; 0], p).unwrap_err().to_string(), message);
        assert_eq!(reduce(op::LpNorm { p }, &[1f32]).run().unwrap_err().to_string(), message);
    }
}
