//! Each kind of bad argument gives its own error, which names the values, and nothing is written.

use std::fmt::Debug;

use lanefold::{Error, View, ViewMut, op, reduce};

const DATA: &[i32] = &[1, 2, 3, 4, 5, 6];

fn matrix() -> View<'static, i32> {
    View::new(DATA, &[2, 3]).unwrap()
}

#[track_caller]
pub fn refused<T: Debug>(outcome: Result<T, Error>, message: &str) {
    assert_eq!(outcome.unwrap_err().to_string(), message);
}

#[test]
fn bad_shapes() {
    refused(View::new(DATA, &[2, 2]), "shape [2, 2] does not hold the 6 elements of the data");
    refused(View::new(DATA, &[0]), "shape [0] does not hold the 6 elements of the data");
    refused(View::new(&[0], &[1; 33]), "shape has 33 axes, and the limit is 32");
    let deepest = View::new(&[7u8], &[1; 32]).unwrap();
    assert_eq!(reduce(op::Sum, &deepest).axis(31).scalar(), Ok(7));
    refused(deepest.insert_axis(0), "shape has 33 axes, and the limit is 32");
    // The second and the third would wrap round to the data's length.
    let half = 1 << (usize::BITS - 1);
    for shape in [[half, 1, 1], [half + 3, 2, 1], [0, half / 2, 4]] {
        let message = format!("the size of shape {shape:?} overflows isize");
        refused(View::new(DATA, &shape), &message);
        refused(View::strided(DATA, &shape, &[0; 3], 0), &message);
        refused(matrix().reshape(&shape), &message);
        refused(matrix().broadcast_to(&shape), &message);
    }
}

#[test]
fn bad_strides_and_offsets() {
    refused(View::strided(DATA, &[2, 3], &[1], 0), "shape has 2 axes, but 1 strides were given");
    refused(
        View::strided(DATA, &[2, 3], &[3, 1], 1),
        "shape [2, 3] with strides [3, 1] and offset 1 reaches outside the 6 elements of the data",
    );
    let wild = [(-3, 2), (isize::MAX, 0), (isize::MIN, 5), (isize::MIN, usize::MAX), (0, 6)];
    for (stride, offset) in wild {
        let outcome = View::strided(DATA, &[3], &[stride], offset);
        assert!(matches!(outcome, Err(Error::OutOfBounds { .. })), "{stride} from {offset}");
        let mut buffer = [0; 6];
        let outcome = ViewMut::strided(&mut buffer, &[3], &[stride], offset);
        assert!(matches!(outcome, Err(Error::OutOfBounds { .. })), "{stride} from {offset}");
    }
    refused(
        ViewMut::strided(&mut [0; 6], &[2, 3], &[2, 1], 0),
        "an output with shape [2, 3] and strides [2, 1] overlaps itself",
    );
}

#[test]
fn bad_changes_of_view() {
    let x = matrix();
    refused(x.permute(&[0]), "a permutation of 2 axes must list them all, but lists 1");
    refused(x.permute(&[1, -1]), "axis -1 repeats an earlier one: axis 1 is listed twice");
    refused(x.permute(&[0, 2]), "axis 2 is out of range for 2 axes");
    refused(x.slice_axis(-1, 1..=3, 1), "range 1..4 does not fit axis -1 of length 3");
    refused(x.slice_axis(0, 3.., 1), "range 3..2 does not fit axis 0 of length 2");
    refused(x.slice_axis(0, .., 0), "the step along axis 0 is 0");
    refused(x.insert_axis(3), "axis 3 is out of range for 3 axes");
    refused(x.broadcast_to(&[4, 3]), "shape [2, 3] does not broadcast to [4, 3]");
    refused(x.broadcast_to(&[3]), "shape [2, 3] does not broadcast to [3]");
    refused(x.reshape(&[4, 2]), "cannot reshape [2, 3] to [4, 2]: their sizes differ");
    refused(
        x.permute(&[1, 0]).unwrap().reshape(&[6]),
        "cannot reshape [3, 2] with strides [1, 3] to [6] without a copy",
    );
}

#[test]
fn a_refused_reduction_leaves_its_output_untouched() {
    let (x, empty) = (matrix(), View::new(&DATA[..0], &[0, 3]).unwrap());
    let lowest = format!("axis {} is out of range for 2 axes", isize::MIN);
    let calls = [
        (reduce(op::Max, &x).axis(2), "axis 2 is out of range for 2 axes"),
        (reduce(op::Max, &x).axis(-3), "axis -3 is out of range for 2 axes"),
        (reduce(op::Max, &x).axis(isize::MIN), &lowest),
        (
            reduce(op::Max, &x).axes(&[0, -2]),
            "axis -2 repeats an earlier one: axis 0 is listed twice",
        ),
        (
            reduce(op::Max, &empty).axis(0),
            "Max over axis 0 of length 0 has no result: a builder's `if_empty` gives one",
        ),
        (reduce(op::Max, &x).axis(1), "the output has shape [3], but the result has shape [2]"),
        (
            reduce(op::Max, &x).axis(0).keep_dims(),
            "the output has shape [3], but the result has shape [1, 3]",
        ),
    ];
    for (call, message) in calls {
        let mut buffer = [-1; 3];
        let mut output = ViewMut::new(&mut buffer, &[3]).unwrap();
        refused(call.run_into(&mut output), message);
        refused(call.accumulate_into(&mut output), message);
        assert_eq!(buffer, [-1; 3]);
        if !message.starts_with("the output") {
            refused(call.run(), message);
            refused(call.scalar(), message);
            assert!(call.to_string().ends_with(message));
        }
    }
}

#[test]
fn scalar_needs_exactly_one_result() {
    let message = "`scalar` needs exactly one result, but the result has shape";
    refused(reduce(op::Sum, &matrix()).axis(0).scalar(), &format!("{message} [3]"));
    refused(reduce(op::Sum, &DATA[..0]).axes(&[]).scalar(), &format!("{message} [0]"));
    assert_eq!(reduce(op::Sum, &matrix()).keep_dims().scalar(), Ok(21));
}

#[test]
fn slice_functions_refuse_only_what_has_no_result() {
    let none: &[f32] = &[];
    assert!(matches!(lanefold::min(none), Err(Error::Empty { op: "Min", .. })));
    assert!(matches!(lanefold::argmax(none), Err(Error::Empty { op: "ArgMax", .. })));
    assert_eq!((lanefold::sum(none), lanefold::prod(none)), (0.0, 1.0));
    assert!(lanefold::mean(none).is_nan());
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_result_too_large_to_allocate_is_an_error() {
    // The first is more than any address space, and the second's bytes overflow.
    for len in [1 << 56, 1 << 62] {
        let repeated = View::strided(DATA, &[len], &[0], 0).unwrap();
        let message = format!("cannot allocate shape [{len}] with 8-byte elements");
        refused(reduce(op::Sum, &repeated).axes(&[]).run(), &message);
        let empty = View::new(&DATA[..0], &[len, 0]).unwrap();
        refused(reduce(op::Sum, &empty).axis(1).run(), &message);
    }
}
