//! Broadcasts: shapes, types, plain numbers, outputs and plans.

use std::any::type_name;

use half::{bf16, f16};
use lanefold::num_complex::{Complex32, Complex64};
use lanefold::{Error, Operands, View, ViewMut, broadcast, broadcast_in_place, op};

lanefold::reductions! {
    /// `a`, moved towards `b` by a share of the way.
    broadcast op Blend {
        pub share: f32 = 0.5;
        requires = (0.0..=1.0).contains(&share);

        types { u8 | f16 | f32 => { lane: f32, output: Element }, i16 => { lane: f32, output: f64 } }
        fn apply(a: V, b: V) -> V { a + (b - a) * V::splat(share) }
    }

    /// Whether the two have a bit in common.
    broadcast op Overlaps {
        types { u32 => { lane: u32, output: bool } }
        fn apply(a: V, b: V) -> V { a & b }
    }
}

fn counting(len: usize, step: f32) -> Vec<f32> {
    (0..len).map(|index| index as f32 * step).collect()
}

/// The element of a row-major `shape` that meets result `number` of `result`.
fn source_of(mut number: usize, result: &[usize], shape: &[usize]) -> usize {
    let (mut at, mut size) = (0, 1);
    for (&len, &own) in result.iter().rev().zip(shape.iter().rev()) {
        (at, size, number) = (at + number % len % own * size, size * own, number / len);
    }
    at
}

#[test]
fn every_pair_of_small_shapes_follows_numpys_rule() {
    let shapes = Vec::from_iter((0..=4).flat_map(|rank| {
        (0..1usize << (2 * rank))
            .map(move |code| Vec::from_iter((0..rank).map(|axis| code >> (2 * axis) & 3)))
    }));
    let (xs, ys) = (counting(81, 1.0), counting(81, 100.0));
    let mut valid = 0;
    for (x_shape, y_shape) in shapes.iter().flat_map(|x| shapes.iter().map(move |y| (x, y))) {
        let x = View::new(&xs[..x_shape.iter().product()], x_shape).unwrap();
        let y = View::new(&ys[..y_shape.iter().product()], y_shape).unwrap();
        let from_end = |shape: &[usize], back: usize| {
            shape.len().checked_sub(back).map_or(1, |axis| shape[axis])
        };
        let lengths = (1..=x_shape.len().max(y_shape.len())).rev().map(|back| {
            match [x_shape, y_shape].map(|it| from_end(it, back)) {
                [1, len] | [len, 1] => Some(len),
                [a, b] => (a == b).then_some(a),
            }
        });
        match (lengths.collect::<Option<Vec<_>>>(), broadcast(op::Sub, &x, &y).run()) {
            (Some(shape), Ok(results)) => {
                let each = (0..shape.iter().product()).map(|at| {
                    xs[source_of(at, &shape, x_shape)] - ys[source_of(at, &shape, y_shape)]
                });
                assert_eq!(
                    (results.shape(), results.as_slice()),
                    (&shape[..], &Vec::from_iter(each)[..])
                );
                valid += 1;
            }
            (None, Err(Error::PairShapes { x, y, .. })) => assert_eq!([&x, &y], [x_shape, y_shape]),
            (expected, found) => {
                panic!("{x_shape:?} with {y_shape:?}: {found:?}, not {expected:?}")
            }
        }
    }
    assert!(shapes.len() == 341 && valid > 10_000);
}

/// A type by what it holds: whether negatives, fractions and imaginary parts, and its digits and exponent bits.
type Holds = (&'static str, [u32; 5]);

#[test]
fn types_are_promoted_to_the_first_that_holds_both() {
    fn common<'a, P: Operands<'a>>() -> &'static str {
        type_name::<P::Elem>()
    }
    macro_rules! check {
        ($($type:ty: $holds:expr,)*) => {
            let types: &[Holds] = &[$((type_name::<$type>(), $holds)),*];
            check!(@rows types [$($type)*] $($type)*);
        };
        (@rows $types:ident $columns:tt $($row:ty)*) => {
            for (x, found) in $types.iter().zip([$(check!(@row $row, $columns)),*]) {
                for (y, found) in $types.iter().zip(found) {
                    // No float has more than 53 digits, so one with that many stands for the rest.
                    let holds = |it: &&Holds| (0..5).all(|at| it.1[at] >= x.1[at].max(y.1[at]) || at == 3 && it.1[3] == 53);
                    assert_eq!(found, $types.iter().find(holds).unwrap().0, "{} with {}", x.0, y.0);
                }
            }
        };
        (@row $row:ty, [$($column:ty)*]) => { [$(common::<(&[$row], &[$column])>()),*] };
    }
    check! {
        bool: [0, 0, 0, 1, 0], u8: [0, 0, 0, 8, 0], i8: [1, 0, 0, 7, 0], u16: [0, 0, 0, 16, 0],
        i16: [1, 0, 0, 15, 0], u32: [0, 0, 0, 32, 0], i32: [1, 0, 0, 31, 0], u64: [0, 0, 0, 64, 0],
        i64: [1, 0, 0, 63, 0], f16: [1, 1, 0, 11, 5], bf16: [1, 1, 0, 8, 8], f32: [1, 1, 0, 24, 8],
        f64: [1, 1, 0, 53, 11], Complex32: [1, 1, 1, 24, 8], Complex64: [1, 1, 1, 53, 11],
    }
}

#[test]
fn a_literal_takes_the_type_of_its_array() {
    fn named<T: Copy>(result: Result<T, Error>) -> (&'static str, T) {
        (type_name::<T>(), result.unwrap())
    }
    assert_eq!(named(broadcast(op::Sub, &[3f32], 0.5).scalar()), ("f32", 2.5));
    assert_eq!(named(broadcast(op::Sub, &0.5, &[3f32]).scalar()), ("f32", -2.5));
    assert_eq!(named(broadcast(op::Sub, 1, &[3u8]).scalar()), ("u8", 254));
    assert_eq!(named(broadcast(op::Sub, &[3u8], 0.5).scalar()), ("f64", 2.5));
    assert_eq!(broadcast(op::Sub, &[f16::ONE], 0.25).scalar(), Ok(f16::from_f32(0.75)));
    assert_eq!(broadcast(op::Sub, &[Complex32::I], 2.0).scalar(), Ok(Complex32::new(-2.0, 1.0)));
}

#[test]
fn a_factor_for_integers_must_be_whole() {
    assert_eq!(broadcast(op::AddScaled(-2.0), &[1u8], 3).scalar(), Ok(251));
    assert_eq!(broadcast(op::AddScaled(u64::MAX - 1), &[0u64], 1).scalar(), Ok(u64::MAX - 1));
    for alpha in [0.5, f64::NAN, 1e30] {
        let error = broadcast(op::AddScaled(alpha), &[1u8], 3).run().unwrap_err();
        assert!(matches!(error, Error::Parameter { op: "AddScaled", .. }), "{error}");
    }
}

#[test]
fn a_users_op_has_fields_and_any_result() {
    for len in [1, 1000] {
        let blend = Blend { share: 0.25 };
        assert_eq!(
            broadcast(blend, &vec![100u8; len], 202).run().unwrap().into_vec(),
            vec![125; len]
        );
        assert_eq!(
            broadcast(blend, &vec![100i16; len], 202).run().unwrap().into_vec(),
            vec![125.5; len]
        );
        assert_eq!(
            broadcast(blend, &vec![4u8; len], &[f16::ZERO]).run().unwrap().into_vec(),
            vec![f16::from_f32(3.0); len]
        );
        assert_eq!(
            broadcast(Overlaps, &[256u32, 1].repeat(len), 768).run().unwrap().into_vec(),
            [true, false].repeat(len)
        );
    }
    assert!(matches!(
        broadcast(Blend { share: 2.0 }, &[1f32], 2.0).run(),
        Err(Error::Parameter { .. })
    ));
}

#[test]
fn results_are_cast_on_the_way_out() {
    let x = counting(10_000, 0.5);
    let cast = broadcast(op::Sub, &x, 100.0).cast::<u8>().run().unwrap();
    assert!(cast.into_vec().into_iter().eq(x.iter().map(|it| (it - 100.0) as u8)));
}

#[test]
fn in_place_reads_each_element_before_it_writes_it() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for (rows, len, step) in [(1, 5, 1), (100, 3, 1), (70, 37, -1), (700, 1001, 1), (90, 90, 2)] {
        let (mut data, y) =
            (counting(rows * len, 1.0), Vec::from_iter((0..len).map(|at| at as u8)));
        let mut expected = data.clone();
        for row in (0..rows).filter(|row| step != 2 || row % 2 == 0) {
            expected[row * len..][..len].iter_mut().zip(&y).for_each(|(x, &y)| *x -= f32::from(y));
        }
        let x = ViewMut::new(&mut data, &[rows, len]).unwrap().slice_axis(0, .., step).unwrap();
        let (mut x, y) = (x.permute(&[1, 0]).unwrap(), View::new(&y, &[len, 1]).unwrap());
        pool.install(|| broadcast_in_place(op::Sub, &mut x, &y).run()).unwrap();
        assert!(data == expected, "{rows} rows of {len}");
    }
}

#[test]
fn an_output_may_have_short_axes_in_any_order() {
    for (shape, strides) in [
        ([2, 30, 140, 3], [3isize, 15, -450, 1]),
        ([150, 8, 7, 3], [-504, 42, 3, -1]),
        ([4, 300, 6, 2], [1, 8, 2432, 4]),
        ([3, 3, 700, 5], [1, 4, 96, 13]),
        ([2, 60, 9, 100], [108_000, 1800, 200, -1]),
    ] {
        let reach = |axis: usize| (shape[axis] - 1) * strides[axis].unsigned_abs();
        let first = (0..4).filter(|&axis| strides[axis] < 0).map(reach).sum();
        let (size, len) = (shape.iter().product(), (0..4).map(reach).sum::<usize>() + 1);
        let mut expected = vec![-1.0; len];
        for number in 0..size {
            let step = |(place, rest): (usize, usize), axis: usize| {
                let index = (rest % shape[axis]) as isize;
                (place.wrapping_add_signed(index * strides[axis]), rest / shape[axis])
            };
            expected[(0..4).rev().fold((first, number), step).0] = 2.0 * number as f32;
        }
        let data = [3.0, 1.0].map(|step| counting(size, step));
        let [x, y] = data.each_ref().map(|it| View::new(it, &shape).unwrap());
        let (mut singles, mut doubles) = (vec![-1f32; len], vec![-1f64; len]);
        let call = || broadcast(op::Sub, &x, &y);
        call()
            .run_into(&mut ViewMut::strided(&mut singles, &shape, &strides, first).unwrap())
            .unwrap();
        call()
            .cast()
            .run_into(&mut ViewMut::strided(&mut doubles, &shape, &strides, first).unwrap())
            .unwrap();
        assert!(singles == expected, "{shape:?}");
        assert!(doubles.into_iter().eq(expected.into_iter().map(f64::from)), "{shape:?}");
    }
}

/// The data ends with the view, so the last bytes cannot be loaded a vector at a time.
#[test]
fn narrow_elements_with_small_gaps_keep_their_order() {
    for (pitch, step, width) in (-9..=9).flat_map(|pitch| {
        [(1, 1), (1, 3), (-1, 3), (2, 2), (0, 2), (-3, 4)].map(|(step, width)| (pitch, step, width))
    }) {
        let (shape, strides) = ([3, 67, width], [700isize, pitch, step]);
        let reach = |axis: usize| (shape[axis] - 1) * strides[axis].unsigned_abs();
        let first: usize = (0..3).filter(|&axis| strides[axis] < 0).map(reach).sum();
        let data = Vec::from_iter((0..=(0..3).map(reach).sum()).map(|at: usize| at as u8));
        let x = View::strided(&data, &shape, &strides, first).unwrap();
        let expected = (0..3 * 67 * width).map(|at| {
            let [a, b, c] = [at / width / 67, at / width % 67, at % width].map(|it| it as isize);
            data[first.wrapping_add_signed(a * 700 + b * pitch + c * step)].wrapping_sub(1)
        });
        let results = broadcast(op::Sub, &x, 1).run().unwrap().into_vec();
        assert!(results.into_iter().eq(expected), "{strides:?}");
    }
}

/// Two windows follow each other for just as many rows as a tile has, and then overlap.
#[test]
fn overlapping_windows_are_read_where_they_lie() {
    let data = counting(10_048, 1.0);
    let x = View::strided(&data, &[1500, 2, 2, 2], &[2, 5000, 2048, 1], 0).unwrap();
    let place = |at: usize| at / 8 * 2 + at / 4 % 2 * 5000 + at / 2 % 2 * 2048 + at % 2;
    let results = broadcast(op::Sub, &x, 1.0).run().unwrap().into_vec();
    assert!(results.into_iter().eq((0..12_000).map(|at| place(at) as f32 - 1.0)));
}

#[test]
fn a_result_that_does_not_fit_is_refused_and_nothing_is_written() {
    let (mut data, y) = ([7f32; 3], View::new(&[1f32; 6], &[2, 3]).unwrap());
    let mut x = ViewMut::new(&mut data, &[3]).unwrap();
    let message = "the output has shape [3], but the result has shape [2, 3]";
    assert_eq!(broadcast_in_place(op::Sub, &mut x, &y).run().unwrap_err().to_string(), message);
    assert_eq!(broadcast(op::Sub, &y, 1.0).run_into(&mut x).unwrap_err().to_string(), message);
    assert!(matches!(broadcast(op::Sub, &y, 1.0).scalar(), Err(Error::NotScalar { .. })));
    assert_eq!(data, [7.0; 3]);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_result_too_large_is_an_error() {
    let outer = |len| {
        let [x, y] =
            [[len, 1], [1, len]].map(|shape| View::strided(&[1f32], &shape, &[0, 0], 0).unwrap());
        broadcast(op::Sub, &x, &y).run().unwrap_err()
    };
    assert!(matches!(outer(1 << 28), Error::Allocation { .. }));
    assert!(matches!(outer(1 << 32), Error::SizeOverflow { .. }));
}

#[test]
fn the_plan_names_each_path() {
    let data = vec![0f32; 600 * 600];
    let view = |shape: &[usize]| View::new(&data[..shape.iter().product()], shape).unwrap();
    let (square, transposed) = (view(&[600, 600]), view(&[600, 600]).permute(&[1, 0]).unwrap());
    for (x, y, expected) in [
        (&square, &square, "along lines; x contiguous; y contiguous\n"),
        (&square, &view(&[600]), "along lines; x contiguous; y contiguous\n"),
        (&view(&[600, 1]), &view(&[1, 600]), "along lines; x constant; y contiguous\n"),
        (&view(&[8, 64, 25, 25]), &view(&[64, 1, 1]), "along lines; x contiguous; y constant\n"),
        (
            &view(&[100, 100, 3]),
            &view(&[3]),
            "joined lines of 3; x contiguous; y a repeating pattern\n",
        ),
        (&square, &transposed, "x contiguous; y strided, and gathered;"),
        (&transposed, &transposed, "x contiguous; y contiguous; results scattered from a buffer\n"),
    ] {
        let plan = broadcast(op::Sub, x, y).to_string();
        assert!(plan.contains(expected), "{plan}");
    }
    let mut results = data.clone();
    let mut x = ViewMut::new(&mut results, &[600, 600]).unwrap().permute(&[1, 0]).unwrap();
    let plan = broadcast_in_place(op::Sub, &mut x, &transposed).to_string();
    assert!(
        plan.contains("shape [360000]\n") && plan.contains("x contiguous; y contiguous\n"),
        "{plan}"
    );
}
