//! The arguments and the steps of `scan` and `reduce_windows`.

use lanefold::op::{self, SkipNan};
use lanefold::{Error, Input, View, ViewMut, Windows, reduce_windows, scan};

fn sums(x: &[f32], windows: Windows<'_>) -> Result<Vec<f32>, Error> {
    Ok(reduce_windows(op::Sum, x, 0, windows).run()?.into_vec())
}

#[test]
fn bad_windows_are_refused_by_name_and_nothing_is_written() {
    let x = [1f32, 2.0, 4.0];
    for (windows, expected) in [
        (Windows::trailing(0), "the length of the windows is 0"),
        (Windows::full(2).step(0), "the step of the windows is 0"),
        (Windows::ranges(&[[1, 2], [0, 3]]), "the start of window 1 is 0, after 1"),
        (Windows::ranges(&[[0, 2], [1, 9], [1, 8]]), "the end of window 2 is 8, after 9"),
        (Windows::ranges(&[[-1, 2]]), "the start of range 0 is -1"),
        (Windows::ranges(&[[0, 2]]).step(2), "Windows::ranges does not take the option step"),
    ] {
        let (call, mut output) = (reduce_windows(op::Sum, &x, 0, windows), [7.0; 3]);
        let message = call.run_into(&mut output).unwrap_err().to_string();
        assert!(message.starts_with(expected) && call.to_string().ends_with(&message), "{message}");
        assert_eq!(output, [7.0; 3]);
    }
    assert!(matches!(scan(op::Sum, &x, 1).run(), Err(Error::AxisOutOfRange { .. })));
    assert!(matches!(scan(op::Sum, &x, 0).run_into(&mut [0.0; 2]), Err(Error::OutputShape { .. })));
    assert!(matches!(scan(op::Sum, &x, 0).mask(&[true; 2]).run(), Err(Error::MaskShape { .. })));
}

#[test]
fn lengths_and_steps_may_be_of_any_size() {
    let (x, most) = (&[1f32, 2.0, 4.0], usize::MAX);
    assert_eq!(sums(x, Windows::full(most)).unwrap(), []);
    assert_eq!(sums(x, Windows::trailing(most)).unwrap(), [1.0, 3.0, 7.0]);
    assert_eq!(sums(x, Windows::centered(most)).unwrap(), [7.0; 3]);
    assert_eq!(sums(x, Windows::centered(most).step(most).step(most)).unwrap(), [7.0]);
    assert_eq!(sums(x, Windows::centered(2).step(2)).unwrap(), [1.0, 6.0]);
    assert_eq!(sums(x, Windows::ranges(&[[1, most], [most, most]])).unwrap(), [6.0, 0.0]);
    let vast = View::new(&[5f32], &[1]).unwrap().broadcast_to(&[most / 2]).unwrap();
    assert_eq!(
        reduce_windows(op::Sum, &vast, 0, Windows::trailing(most).step(most)).scalar(),
        Ok(5.0)
    );
    let never = reduce_windows(SkipNan(op::Sum), x, 0, Windows::full(2)).min_count(most);
    assert_eq!(never.if_empty(-1.0).run().unwrap().as_slice(), [-1.0; 2]);
}

#[test]
fn an_empty_axis_has_only_the_windows_that_are_listed() {
    assert_eq!(sums(&[], Windows::centered(3)).unwrap(), []);
    assert_eq!(sums(&[], Windows::ranges(&[[0, 2], [1, 2]])).unwrap(), [0.0; 2]);
    let none = View::new(&[0f32; 0], &[0, 4]).unwrap();
    for axis in [0, 1] {
        assert_eq!(scan(op::Sum, &none, axis).reverse().exclusive().run().unwrap().shape(), [0, 4]);
    }
}

/// These lines and rows are long enough for the kernels that finish inline, which must not pass these steps by.
#[test]
fn casts_strided_outputs_and_if_empty_apply_to_every_result() {
    let data = Vec::from_iter(
        (0..96_000).map(|at| if at / 3000 % 4 == 1 { f32::NAN } else { (at % 7) as f32 }),
    );
    for width in [1, 320] {
        let (shape, len) = ([data.len() / width, width], data.len() / width);
        let x = View::new(&data, &shape).unwrap();
        let expected = |at: usize, if_empty: i32| {
            let window = (0..9.min(at / width + 1)).map(|back| data[at - back * width]);
            window
                .filter(|it| !it.is_nan())
                .map(|it| it as i32)
                .reduce(|a, b| a + b)
                .unwrap_or(if_empty)
        };
        let call = || reduce_windows(SkipNan(op::Sum), &x, 0, Windows::trailing(9)).cast::<i32>();
        assert!(
            call()
                .run()
                .unwrap()
                .into_vec()
                .into_iter()
                .eq((0..data.len()).map(|at| expected(at, 0)))
        );
        let mut transposed = vec![0; data.len()];
        let output =
            &mut ViewMut::strided(&mut transposed, &shape, &[-1, len as isize], len - 1).unwrap();
        call().if_empty(-1).run_into(output).unwrap();
        assert!(
            (0..data.len())
                .all(|at| transposed[at % width * len + len - 1 - at / width] == expected(at, -1))
        );
    }
}

#[test]
fn a_converted_input_is_scanned_in_its_new_type() {
    let totals = scan(op::Sum, &[200u8; 3000].converted::<f32>(), 0).run().unwrap();
    assert!(totals.into_vec().into_iter().eq((1..=3000).map(|at| 200.0 * at as f32)));
}

#[test]
fn windows_far_into_a_line_have_their_retry_and_their_result_for_only_nan() {
    let (huge, windows, mut x) = (2f32.powi(127), Windows::full(16), vec![1f32; 20_000]);
    x[5000..5016].fill(huge);
    x[15_000..15_016].fill(f32::NAN);
    let means = reduce_windows(SkipNan(op::Mean), &x, 0, windows).run().unwrap().into_vec();
    assert_eq!([means[5000], means[14_999], means[15_001]], [huge, 1.0, 1.0]);
    assert_eq!(Vec::from_iter((0..means.len()).filter(|&at| means[at].is_nan())), [15_000]);
}

#[test]
fn an_index_among_the_lowest_values_is_one_of_its_own_elements() {
    let x = [f32::NEG_INFINITY; 100];
    let found = scan(op::ArgMax, &x, 0).reverse().run().unwrap();
    assert!(found.into_vec().into_iter().eq(0..100));
}

#[test]
fn the_plan_names_each_section() {
    let plan = reduce_windows(op::Sum, &[0f32; 100], 0, Windows::centered(5)).to_string();
    for section in ["0..2 are a scan", "2..98 are windows of 5", "98..100 are a reversed scan"] {
        assert!(plan.contains(section), "{plan}");
    }
}
