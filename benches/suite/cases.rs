//! The cases that have a speed floor, and the lists of every family's cases.

use std::hint::black_box;

use half::{bf16, f16};
use lanefold::{View, op, reduce};
use ndarray::{ArrayView1, ArrayView2, Axis, s};

use super::{Case, Contest, data};
use crate::case;

const MIB: usize = 1 << 20;

pub fn with_floors() -> Vec<Case> {
    let mut cases = vec![
        case!(90, Sum, f32, [1 << 16], [0]),
        case!(90, Sum, f32, [1 << 20], [0]),
        case!(95, Sum, f32, [1 << 26], [0]),
        case!(90, Sum, f64, [MIB / 2], [0]),
        case!(70, Sum, f16, [2 * MIB], [0]),
        case!(70, Sum, bf16, [2 * MIB], [0]),
        case!(90, Sum, u8, [4 * MIB], [0]),
        case!(70, Sum, i32, [MIB], [0]),
        case!(80, Sum, i64, [MIB / 2], [0]),
        case!(90, Sum, bool, [4 * MIB], [0]),
        case!(40, Prod, f32, [MIB], [0]),
        case!(80, Max, f32, [1 << 20], [0]),
        case!(80, Max, u8, [1 << 20], [0]),
        case!(80, Max, i16, [1 << 20], [0]),
        case!(80, Max, f64, [1 << 20], [0]),
        case!(80, ArgMax, f32, [1 << 20], [0]),
        case!(80, ArgMax, u8, [1 << 20], [0]),
        case!(80, ArgMax, i16, [1 << 20], [0]),
        case!(80, ArgMax, f64, [1 << 20], [0]),
        case!(85, Sum, f32, [1024, 1024], [1]),
        case!(80, Sum, f32, [1024, 1024], [0]),
        case!(60, ArgMax, f32, [1024, 1024], [0]),
        case!(50, ArgMax, f32, [3, 349_525], [0]),
        case!(25, ArgMax, f32, [104_857, 10], [1]),
    ];
    let lengths = [2, 3, 4, 7, 16, 100];
    cases.extend(lengths.map(|len| case!(60, Sum, f32, [MIB / len, len], [1])));
    cases.extend(lengths.map(|len| case!(60, Max, f32, [MIB / len, len], [1])));
    cases.extend([
        case!(80, Mean, f32, [8, 224, 224, 3], [0, 1, 2]),
        case!(50, Mean, u8, [32, 224, 224, 3], [0, 1, 2]),
        case!(80, Mean, f32, [8, 64, 56, 56], [0, 2, 3]),
    ]);
    let axis_sets: [&[isize]; 7] = [&[0], &[1], &[2], &[0, 1], &[0, 2], &[1, 2], &[0, 1, 2]];
    cases.extend(axis_sets.map(|axes| case!(75, Sum, f32, [1024, 2048, 8], axes)));
    for axes in [&[0, 1][..], &[0], &[1]] {
        cases.extend([
            case!(80, Sum, f32, [1024, 1024], axes, " transposed", |x| x.permute(&[1, 0])),
            case!(80, Sum, f32, [1024, 1024], axes, " reversed", |x| x
                .slice_axis(0, .., -1)?
                .slice_axis(1, .., -1)),
            case!(80, Sum, f32, [1024, 1024], axes, " cropped", |x| x
                .slice_axis(0, ..1000, 1)?
                .slice_axis(1, ..1000, 1)),
        ]);
    }
    cases.push(against_ndarray("Sum f32 1048576 every second".into(), 2 * MIB, every_second));
    cases.extend(
        [3, 64, 1000].map(|len| {
            against_ndarray(format!("sum f32 {len}"), 4 * len, move || small_slice(len))
        }),
    );
    cases.extend([0, 1].map(|axis| {
        against_ndarray(format!("Sum f32 8x8 axes {axis}"), 4 * 64, move || small_matrix(axis))
    }));
    cases.extend(super::statistics::with_floors());
    cases.extend(super::slices::with_floors());
    cases.extend(super::pairs::with_floors());
    cases.extend(super::broadcast::with_floors());
    cases.extend(super::groups::with_floors());
    cases.extend(super::scans::with_floors());
    cases.extend(super::selection::with_floors());
    cases
}

pub fn without_floors() -> Vec<Case> {
    let families = [
        super::slices::without_floors(),
        super::pairs::without_floors(),
        super::broadcast::without_floors(),
        super::fused::without_floors(),
        super::groups::without_floors(),
        super::scans::without_floors(),
        super::selection::without_floors(),
    ];
    families.into_iter().flatten().collect()
}

fn against_ndarray(name: String, bytes: usize, prepare: impl Fn() -> Contest + 'static) -> Case {
    Case { name, bytes, rival: "ndarray", floor: Some(100), prepare: Box::new(prepare) }
}

/// Both sides get the same data, and make their views outside the timing.
fn contest<Ours: 'static, Theirs: 'static>(
    ours: impl Fn(lanefold::Isa) -> Ours + 'static,
    theirs: impl Fn() -> Theirs + 'static,
) -> Contest {
    Contest {
        ours: Box::new(move |isa| drop(black_box(ours(isa)))),
        rivals: vec![Box::new(move || drop(black_box(theirs())))],
    }
}

fn every_second() -> Contest {
    let data: &[f32] = data(MIB).leak();
    let ours = View::new(data, &[MIB]).unwrap().slice_axis(0, .., 2).unwrap();
    let theirs = ArrayView1::from(data).slice_move(s![..;2]);
    contest(
        move |isa| reduce(op::Sum, black_box(&ours)).isa(isa).serial().scalar().unwrap(),
        move || black_box(&theirs).sum(),
    )
}

/// A slice function takes no instruction set, so it runs on the default one.
fn small_slice(len: usize) -> Contest {
    let data: &[f32] = data(len).leak();
    contest(
        move |_| lanefold::sum(black_box(data)),
        move || ArrayView1::from(black_box(data)).sum(),
    )
}

fn small_matrix(axis: usize) -> Contest {
    let data: &[f32] = data(64).leak();
    let (ours, theirs) =
        (View::new(data, &[8, 8]).unwrap(), ArrayView2::from_shape((8, 8), data).unwrap());
    contest(
        move |isa| {
            reduce(op::Sum, black_box(&ours)).axis(black_box(axis) as isize).isa(isa).run().unwrap()
        },
        move || black_box(&theirs).sum_axis(Axis(black_box(axis))),
    )
}
