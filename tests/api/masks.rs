//! Masks and `SkipNan`, with the builder's other steps.

use lanefold::op::{self, SkipNan};
use lanefold::{Bitmap, NO_INDEX, View, ViewMut, reduce};

const NAN: f32 = f32::NAN;

#[test]
fn a_bad_mask_is_named_and_nothing_is_written() {
    let (x, mut held) = (View::new(&[1f32; 6], &[2, 3]).unwrap(), [7f32]);
    let mut output = ViewMut::new(&mut held, &[]).unwrap();
    let (wide, bits) = (View::new(&[true; 12], &[2, 2, 3]).unwrap(), [u8::MAX]);
    let refusals = [
        (
            reduce(op::Sum, &x).mask(&[true; 2]),
            "the mask has shape [2], which does not broadcast to the input's [2, 3]",
        ),
        (
            reduce(op::Sum, &x).mask(&wide),
            "the mask has shape [2, 2, 3], which does not broadcast to the input's [2, 3]",
        ),
        (
            reduce(op::Sum, &x).mask(Bitmap::new(&bits, 0)),
            "a bitmap can mask only a 1-D input, but the input has shape [2, 3]",
        ),
        (
            reduce(op::Sum, &[1f32; 6]).mask(Bitmap::new(&bits, 3)),
            "the mask's 1 bytes do not hold 6 bits from bit 3 on",
        ),
    ];
    for (call, message) in refusals {
        assert_eq!(call.run_into(&mut output).unwrap_err().to_string(), message);
    }
    assert!(reduce(op::Sum, &[1f32]).mask(Bitmap::new(&bits, usize::MAX)).scalar().is_err());
    assert!(reduce(op::Sum, &[1f32; 0]).mask(&[true; 2]).scalar().is_err());
    assert_eq!(held, [7.0]);
}

#[test]
fn where_nothing_is_left() {
    let x = View::new(&[NAN, NAN, 2.0, NAN, 5.0, 6.0], &[3, 2]).unwrap();
    let last_two = View::new(&[false, true, true], &[3, 1]).unwrap();
    let text = |results: &[f32]| format!("{results:?}");
    let max = || reduce(op::Max, &x).axis(1).mask(&last_two);
    assert_eq!(text(max().run().unwrap().as_slice()), "[-inf, NaN, 6.0]");
    assert_eq!(text(max().if_empty(9.0).run().unwrap().as_slice()), "[9.0, NaN, 6.0]");

    let skipping = || reduce(SkipNan(op::Max), &x).axis(1);
    assert_eq!(text(skipping().run().unwrap().as_slice()), "[NaN, 2.0, 6.0]");
    assert_eq!(skipping().cast::<i8>().if_empty(-1).run().unwrap().as_slice(), [-1, 2, 6]);
    assert_eq!(
        skipping().mask(&[false, true]).if_empty(0.0).run().unwrap().as_slice(),
        [0.0, 0.0, 6.0]
    );
    assert_eq!(reduce(SkipNan(op::ArgMax), &x).axis(1).run().unwrap().as_slice(), [NO_INDEX, 0, 1]);
    assert!(reduce(SkipNan(op::Max), &[0f32; 0]).scalar().is_err());
}

#[test]
fn accumulating_skips_a_nan_only_where_it_stands_for_nothing() {
    let (mut peak, mut sum) = ([3f32], [NAN]);
    reduce(SkipNan(op::Max), &[NAN])
        .accumulate_into(&mut ViewMut::new(&mut peak, &[]).unwrap())
        .unwrap();
    reduce(SkipNan(op::Sum), &[1f32])
        .accumulate_into(&mut ViewMut::new(&mut sum, &[]).unwrap())
        .unwrap();
    assert!(peak == [3.0] && sum[0].is_nan());
}

#[test]
fn a_mask_may_vary_along_an_axis_that_the_input_repeats() {
    let repeated = View::new(&[1f32, 10.0], &[2]).unwrap().broadcast_to(&[300, 2]).unwrap();
    let flags: Vec<bool> = (0..300).map(|index| index % 3 == 0).collect();
    let mask = View::new(&flags, &[300, 1]).unwrap();
    assert_eq!(
        reduce(op::Sum, &repeated).mask(&mask).axis(0).run().unwrap().as_slice(),
        [100.0, 1000.0]
    );
    assert_eq!(reduce(op::Sum, &repeated).mask(&mask).scalar(), Ok(1100.0));
}
