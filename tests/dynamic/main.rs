//! Calls whose op and type are chosen at run time, and the example that is built on them. They share a
//! binary, since it has the kernels of every op and type.

#[path = "../../examples/npy/report.rs"]
mod npy;
mod steps;
mod stored;
mod values;

use lanefold::dynamic::{self, DType, DynView, Op, Options};
use lanefold::{Error, Slices, View, op};
use values::{numbers, zeros_and_ones};

#[test]
#[cfg(target_endian = "little")]
fn every_family_takes_every_type() {
    for &dtype in DType::ALL {
        let words = zeros_and_ones(dtype);
        let x =
            &DynView::from_bytes(dtype, bytemuck::cast_slice(&words), &[2, 3], &[3, 1], 0).unwrap();
        let (rows, all) = (&Options::new().axes(&[-1]).serial(), &Options::new());
        assert_eq!(
            numbers(dynamic::reduce(Op::Sum, x, &rows.clone().keep_dims())),
            [(vec![2, 1], vec![2.0, 1.0])]
        );
        let slices = dynamic::reduce_slices(Op::Sum, x, 1, Slices::offsets(&[0, 2, 3]), all);
        assert_eq!(numbers(slices), [(vec![2, 2], vec![1.0, 1.0, 0.0, 1.0])]);
        assert_eq!(numbers(dynamic::reduce_pair(Op::Dot, x, x, all)), [(vec![], vec![3.0])]);
        assert_eq!(
            numbers(dynamic::reduce_all_pairs(Op::Dot, x, x, all)),
            [(vec![2, 2], vec![2.0, 1.0, 1.0, 1.0])]
        );
        assert_eq!(
            numbers(dynamic::broadcast(Op::Mul, x, x, all)),
            [(vec![2, 3], vec![1.0, 0.0, 1.0, 0.0, 0.0, 1.0])]
        );
        if !dtype.name().starts_with("complex") {
            if dtype != DType::Bool {
                let codes = numbers(dynamic::normalize(Op::QuantizeI8, x, all));
                assert_eq!(codes, [(vec![2, 3], vec![127.0, 0.0, 127.0, 0.0, 0.0, 127.0])]);
                assert_eq!(
                    numbers(dynamic::reduce(Op::Median, x, rows)),
                    [(vec![2], vec![1.0, 0.0])]
                );
                let each_row = dynamic::select(x, rows);
                assert_eq!(
                    numbers(each_row.largest(1)),
                    [(vec![2, 1], vec![1.0, 1.0]), (vec![2, 1], vec![0.0, 2.0])]
                );
                assert_eq!(numbers(each_row.quantiles(&[0.25, 0.75]))[0].1, [0.5, 1.0, 0.0, 0.5]);
                assert_eq!(
                    numbers(each_row.quantile_elements(&[0.25], lanefold::Rounding::Up))[0].1,
                    [1.0, 0.0]
                );
            }
            let nearest = [(vec![2, 1], vec![0.0, 0.0]), (vec![2, 1], vec![0.0, 1.0])];
            assert_eq!(numbers(dynamic::smallest(Op::Manhattan, x, x, 1, all)), nearest);
            assert_eq!(numbers(dynamic::largest(Op::Manhattan, x, x, 1, all))[1].1, [1.0, 0.0]);
            assert_eq!(
                numbers(dynamic::reduce(Op::ArgMinMax, x, rows)),
                [(vec![2], vec![1.0, 0.0]), (vec![2], vec![0.0, 2.0])]
            );
        }
    }
}

#[test]
fn every_op_is_in_one_family_and_keeps_its_parameter() {
    let (x, all) = (&DynView::from(View::new(&[1u8, 3], &[2]).unwrap()), &Options::new());
    for &op in Op::ALL {
        assert_eq!(op.name().to_lowercase().parse(), Ok(op));
        let outcomes = [
            dynamic::reduce(op, x, all),
            dynamic::reduce_pair(op, x, x, all),
            dynamic::broadcast(op, x, x, all),
            dynamic::normalize(op, x, all),
        ];
        assert_eq!(outcomes.iter().flatten().count(), 1, "{op:?}");
    }
    assert_eq!(numbers(dynamic::reduce(op::Var { ddof: 1 }.into(), x, all))[0].1, [2.0]);
    let large = &DynView::from(View::new(&[u64::MAX, 3], &[2]).unwrap());
    assert!(matches!(dynamic::reduce(Op::Sum, large, all), Err(Error::Overflow { .. })));
    assert_eq!(numbers(dynamic::reduce(op::Wrapping(op::Sum).into(), large, all))[0].1, [2.0]);
    assert_eq!(numbers(dynamic::reduce_pair(Op::WrappingDot, large, large, all))[0].1, [10.0]);
    assert_eq!(numbers(dynamic::broadcast(Op::AddScaled(2.0), x, x, all))[0].1, [3.0, 9.0]);
}

#[test]
fn what_does_not_exist_is_an_error_that_lists_what_does() {
    let (floats, all) = (&DynView::from(View::new(&[1f32], &[1]).unwrap()), &Options::new());
    let bytes = &DynView::from(View::new(&[1u8], &[1]).unwrap());
    for (error, expected) in [
        ("mode".parse::<Op>().unwrap_err(), "unknown op `mode`: expected one of Sum, Prod, Mean,"),
        (
            "f128".parse::<DType>().unwrap_err(),
            "unknown element type `f128`: expected one of bool, u8,",
        ),
        (
            dynamic::reduce(Op::BitOr, floats, all).unwrap_err(),
            "reduce by BitOr does not take f32, but takes bool, u8,",
        ),
        (
            dynamic::reduce_pair(Op::Sum, floats, floats, all).unwrap_err(),
            "reduce_pair does not take Sum, but takes Dot,",
        ),
        (
            dynamic::broadcast(Op::Add, floats, bytes, all).unwrap_err(),
            "expected elements of type f32, but found u8",
        ),
        (
            dynamic::broadcast(Op::Add, floats, floats, &Options::new().axes(&[0])).unwrap_err(),
            "broadcast does not take the option axes",
        ),
        (
            dynamic::reduce_slices(
                Op::Sum,
                floats,
                0,
                Slices::offsets(&[0, 1]),
                &all.clone().keep_dims(),
            )
            .unwrap_err(),
            "reduce_slices does not take the option keep_dims",
        ),
        (
            DynView::from_bytes(DType::U16, &bytemuck::bytes_of(&0u32)[1..3], &[1], &[1], 0)
                .unwrap_err(),
            "2 bytes are not elements of type u16: they are not aligned",
        ),
    ] {
        assert!(error.to_string().starts_with(expected), "{error}");
    }
}

#[test]
#[cfg(target_endian = "little")]
fn the_example_reads_numpys_files_or_names_the_cause() {
    for (command, expected) in [
        ("c_order mean 0", "F32(Array { shape: [3], data: [1.5, 2.5, 3.5] })"),
        ("fortran_order sum -1", "I64(Array { shape: [2], data: [3, 12] })"),
        ("fortran_order argmin 0 1", "U64(Array { shape: [], data: [0] })"),
        (
            "half min_max",
            "F16(Array { shape: [], data: [0.0] })\nF16(Array { shape: [], data: [5.0] })",
        ),
        ("bool any 1", "Bool(Array { shape: [2], data: [false, true] })"),
        ("complex sum", "data: [Complex { re: 15.0, im: 30.0 }]"),
        ("complex max", "reduce by Max does not take complex_f64, but takes bool,"),
        ("scalar max", "data: [2.5]"),
        ("empty sum 0", "data: [0, 0, 0]"),
        ("empty max 0", "Max over axis 0 of length 0 has no result"),
        ("big_endian sum 1", "F32(Array { shape: [2], data: [3.0, 12.0] })"),
        ("big_endian_fortran sum 1", "data: [3, 12]"),
        ("big_endian_i2 sum 1", "data: [3, 12]"),
        ("big_endian_i4 sum 1", "data: [3, 12]"),
        ("big_endian_i8 sum 1", "data: [3, 12]"),
        ("big_endian_u2 sum 1", "data: [3, 12]"),
        ("big_endian_u4 sum 1", "data: [3, 12]"),
        ("big_endian_u8 sum 1", "data: [3, 12]"),
        ("big_endian_f2 sum 1", "data: [3.0, 12.0]"),
        ("big_endian_f8 sum 1", "data: [3.0, 12.0]"),
        ("big_endian_c8 sum", "data: [Complex { re: 15.0, im: 30.0 }]"),
        ("big_endian_c16 sum", "data: [Complex { re: 15.0, im: 30.0 }]"),
        ("bool_bytes sum", "data: [3]"),
        ("two_arrays sum 1", "data: [0, 2]"),
        ("trailing_byte sum 1", "data: [3.0, 12.0]"),
        ("misaligned sum 1", "data: [3.0, 12.0]"),
        ("python_2 sum 1", "data: [3.0, 12.0]"),
        ("version_2 sum 1", "data: [3.0, 12.0]"),
        ("version_3 sum 1", "data: [3.0, 12.0]"),
        ("text sum", "its type '<U3' is not a bool, or a number of up to 64 bits"),
        ("cut_short sum", "it ends after 20 of its array's 24 bytes"),
        ("missing sum", "missing.npy: "),
        ("c_order sum 2", "axis 2 is out of range for 2 axes"),
        ("c_order sum rows", "\"rows\" is not an axis"),
    ] {
        let (file, rest) = command.split_once(' ').unwrap();
        let path = format!("{}/dynamic/files/{file}.npy", env!("CARGO_MANIFEST_DIR"));
        let arguments = Vec::from_iter([&*path].into_iter().chain(rest.split(' ')).map(Into::into));
        let text = npy::report(&arguments).unwrap_or_else(|error| error.to_string());
        assert!(text.contains(expected), "{command}: {text}");
    }
}
