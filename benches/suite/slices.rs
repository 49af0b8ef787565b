//! The cases for slices of an axis.

use std::cell::RefCell;
use std::hint::black_box;
use std::ops::RangeInclusive;
use std::rc::Rc;

use lanefold::{Reduction, Slices, View, ViewMut, op, reduce_slices};

use super::sample::offsets;
use super::{Case, Contest, Sample, data, name, roof};

pub fn with_floors() -> Vec<Case> {
    vec![
        case::<_, f32>(Some(80), op::Sum, &[4096, 384], 0, 1..=32),
        case::<_, f32>(Some(80), op::Mean, &[4096, 384], 0, 1..=32),
        case::<_, f32>(Some(15), op::Sum, &[1 << 20], 0, 0..=16),
        case::<_, f32>(Some(40), op::Sum, &[1 << 20], 0, 0..=200),
        case::<_, f32>(Some(20), op::Sum, &[349_525, 3], 0, 0..=16),
        case::<_, half::f16>(Some(20), op::Var { ddof: 0 }, &[2 << 20], 0, 0..=200),
        // That makes about 2000 slices.
        case::<_, f32>(Some(70), op::ArgMinMax, &[1 << 24], 0, 0..=16_777),
    ]
}

/// One for each other way that slices are read.
pub fn without_floors() -> Vec<Case> {
    vec![
        case::<_, f32>(None, op::Max, &[1 << 20], 0, 0..=16),
        case::<_, u8>(None, op::Sum, &[4 << 20], 0, 0..=64),
        case::<_, f32>(None, op::Sum, &[1 << 20], 0, 0..=2000),
        case::<_, f32>(None, op::Sum, &[1 << 20], 0, 0..=20_000),
        case::<_, half::f16>(None, op::Mean, &[8192, 384], 0, 1..=32),
        case::<_, f32>(None, op::Sum, &[65_536, 16], 0, 0..=16),
        case::<_, f32>(None, op::Sum, &[16_384, 64], 1, 0..=16),
        case::<_, f32>(None, op::Sum, &[1024, 1024], 1, 0..=16),
    ]
}

/// Into a given output, against a roof that does not read the offsets.
fn case<O: Reduction<T>, T: Sample>(
    floor: Option<u32>,
    op: O,
    shape: &'static [usize],
    axis: isize,
    lengths: RangeInclusive<usize>,
) -> Case {
    let label = format!(" in slices of {} to {}", lengths.start(), lengths.end());
    let bytes = shape.iter().product::<usize>() * size_of::<T>();
    let prepare = move || {
        let data = Rc::new(data::<T>(shape.iter().product()));
        let (view, offsets) =
            (View::new(&data, shape).unwrap(), offsets(shape[axis as usize], &lengths));
        let results =
            reduce_slices(op, &view, axis, Slices::offsets(&offsets)).serial().run().unwrap();
        let rivals = roof::routines(&data, bytes, size_of_val(results.as_slice()));
        let (result_shape, output) = (results.shape().to_vec(), RefCell::new(results.into_vec()));
        let ours = move |isa| {
            let (view, output) =
                (View::new(black_box(&data), shape).unwrap(), &mut *output.borrow_mut());
            let call = reduce_slices(op, &view, axis, Slices::offsets(black_box(&offsets)));
            call.isa(isa)
                .serial()
                .run_into(&mut ViewMut::new(output, &result_shape).unwrap())
                .unwrap();
            black_box(output);
        };
        Contest { ours: Box::new(ours), rivals }
    };
    Case {
        name: name::<T>(&op, shape, &label, &[axis]),
        bytes,
        rival: "roof",
        floor,
        prepare: Box::new(prepare),
    }
}
