//! Ops of three and four inputs, and the vector operations that declarations have for plain numbers.

use lanefold::{Error, Isa, View, broadcast, reduce_many};

lanefold::reductions! {
    /// Each input has a weight of its own, so that their order shows.
    many op Three {
        types { i32 => { lane: i32, total: i64, output: i64 } }
        state = V;
        empty = 0;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V, y: V, z: V) -> State { sum + x * y - 3 * z + y }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> Output { sum.get() }
    }

    /// Its elements are converted to floats on the way in.
    many op Four {
        types { i32 => { lane: f64, output: f64 } }
        state = V;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V, y: V, z: V, w: V) -> State { sum + x * y - 3 * z + y + w * 0.5 }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> Output { sum.get() }
    }

    broadcast op Round {
        types { f32 | f64 => { lane: Native, output: Element } }
        fn apply(a: V, _b: V) -> V { a.round() }
    }

    broadcast op SquareLess {
        types { f32 => { lane: f32, output: f32 } }
        fn apply(a: V, b: V) -> V { a.mul_add(a, -b) }
    }

    /// 1 for `a <= b`, plus 2 for `a >= b`.
    broadcast op Order {
        types { f32 | u8 => { lane: Native, output: u8 } }
        fn apply(a: V, b: V) -> V { V::zero().replace(a.le(b), 1) + V::zero().replace(a.ge(b), 2) }
    }
}

fn number(index: usize) -> i32 {
    (index * index % 37) as i32 - 18
}

#[test]
fn each_input_keeps_its_place_whichever_of_them_leads() {
    let data = Vec::from_iter((0..1_200_000).map(number));
    for shape @ [rows, columns] in [[4, 5], [2000, 3], [70, 300], [3, 200_000]] {
        // A column, a row, a reversed matrix with gaps, and a transposed one.
        let layouts = [
            ([1, 0], 3),
            ([0, 1], 7),
            ([2 * columns as isize, -1], columns),
            ([1, rows as isize], 0),
        ];
        let mask = Vec::from_iter((0..columns).map(|column| column % 3 != 1));
        for turn in 0..4 {
            let layouts = [0, 1, 2, 3].map(|input| layouts[(input + turn) % 4]);
            let [x, y, z, w] = &layouts
                .map(|(strides, first)| View::strided(&data, &shape, &strides, first).unwrap());
            for (axis, is_masked) in [(0, false), (1, false), (0, true), (1, true)] {
                let (mut three, mut four) = (vec![0; shape[1 - axis]], vec![0.0; shape[1 - axis]]);
                for at in (0..rows * columns)
                    .map(|it| [it / columns, it % columns])
                    .filter(|at| !is_masked || mask[at[1]])
                {
                    let offset = |strides: [isize; 2]| {
                        at[0] as isize * strides[0] + at[1] as isize * strides[1]
                    };
                    let [x, y, z, w] = layouts
                        .map(|(strides, first)| data[first.wrapping_add_signed(offset(strides))]);
                    three[at[1 - axis]] += i64::from(x * y - 3 * z + y);
                    four[at[1 - axis]] += f64::from(x * y - 3 * z + y) + f64::from(w) / 2.0;
                }
                let of_three = reduce_many(Three, (x, y, z)).axis(axis as isize);
                let of_three = if is_masked { of_three.mask(&mask) } else { of_three };
                assert!(of_three.run().unwrap().as_slice() == three, "{of_three}");
                let of_four = reduce_many(Four, (x, y, z, w)).axis(axis as isize);
                let of_four = if is_masked { of_four.mask(&mask) } else { of_four };
                assert!(of_four.run().unwrap().as_slice() == four, "{of_four}");
            }
        }
    }
}

#[test]
fn shapes_broadcast_or_are_refused() {
    assert_eq!(reduce_many(Three, (&[2], &[1, 5], &vec![1, 1])).scalar(), Ok(12));
    assert_eq!(reduce_many(Three, (&[2], &[], &[1])).scalar(), Ok(0));
    let error = reduce_many(Three, (&[2], &[1, 5], &[1, 1, 1])).scalar().unwrap_err();
    assert_eq!(
        error.to_string(),
        "shapes [2] and [3] do not broadcast together: they differ on axis -1"
    );
    assert!(matches!(
        reduce_many(Four, (&[2], &[], &[1], &[1])).scalar(),
        Err(Error::Empty { .. })
    ));
}

fn bits(values: impl IntoIterator<Item = impl Into<f64>>) -> Vec<Option<u64>> {
    values
        .into_iter()
        .map(Into::into)
        .map(|it: f64| (!it.is_nan()).then_some(it.to_bits()))
        .collect()
}

#[test]
fn rounding_comparing_and_fusing_are_as_in_the_standard_library() {
    let edges =
        [0.49999997, 8388607.5, 8388609.0, 4503599627370495.5, 4503599627370497.0, 1e300, f64::NAN];
    let doubles =
        Vec::from_iter((0..40).map(|it| f64::from(it) / 4.0).chain(edges).flat_map(|it| [it, -it]));
    let singles = Vec::from_iter(doubles.iter().map(|&it| it as f32));
    let inexact = crate::noise(101);
    let squares = Vec::from_iter(inexact.iter().map(|it| it * it));
    // A lone element takes the scalar code.
    for (isa, len) in
        [Isa::Baseline, Isa::Avx2, Isa::detect()].into_iter().flat_map(|it| [(it, 1), (it, 200)])
    {
        for some in doubles.chunks(len) {
            assert_eq!(
                bits(broadcast(Round, some, 0.0).isa(isa).run().unwrap()),
                bits(some.iter().map(|it| it.round_ties_even()))
            );
        }
        for some in singles.chunks(len) {
            assert_eq!(
                bits(broadcast(Round, some, 0.0).isa(isa).run().unwrap()),
                bits(some.iter().map(|it| it.round_ties_even()))
            );
            let expected = some.iter().map(|&it| u8::from(it <= 2.0) + 2 * u8::from(it >= 2.0));
            assert!(broadcast(Order, some, 2.0).isa(isa).run().unwrap().into_iter().eq(expected));
        }
        for (a, b) in inexact.chunks(len).zip(squares.chunks(len)) {
            let errors =
                a.iter().zip(b).map(|(&a, &b)| (f64::from(a) * f64::from(a) - f64::from(b)) as f32);
            assert_eq!(bits(broadcast(SquareLess, a, b).isa(isa).run().unwrap()), bits(errors));
        }
        let bytes = Vec::from_iter(0..=255u8);
        let expected = bytes.iter().map(|&it| u8::from(it <= 128) + 2 * u8::from(it >= 128));
        assert!(broadcast(Order, &bytes, 128).isa(isa).run().unwrap().into_iter().eq(expected));
    }
}
