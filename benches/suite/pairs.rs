//! The cases for two inputs.

use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;

use half::{bf16, f16};
use lanefold::{PairReduction, View, ViewMut, op, reduce_all_pairs, reduce_pair};
use ndarray::{Array2, ArrayView2};

use super::{Case, Contest, Sample, data, name, roof};

const LEN: usize = 1 << 19;

pub fn with_floors() -> Vec<Case> {
    vec![
        along::<_, f32>(Some(85), op::Dot, [&[LEN], &[LEN]], 0),
        along::<_, f32>(Some(85), op::Euclidean, [&[LEN], &[LEN]], 0),
        along::<_, f32>(Some(85), op::CosineSimilarity, [&[LEN], &[LEN]], 0),
        along::<_, f32>(Some(85), op::Manhattan, [&[LEN], &[LEN]], 0),
        along::<_, f32>(Some(40), op::Euclidean, [&[349_525, 3], &[3]], 1),
        along::<_, f16>(Some(60), op::Dot, [&[LEN], &[LEN]], 0),
        along::<_, i8>(Some(60), op::Dot, [&[LEN], &[LEN]], 0),
        along::<_, f32>(Some(85), op::CosineSimilarity, [&[4096, 384], &[384]], 1),
        table::<_, f32>(Some(80), op::Dot, [1024, 1024, 128]),
        table::<_, f32>(Some(80), op::CosineSimilarity, [1024, 1024, 128]),
        nearest(Some(90), [16, 200_000, 384]),
    ]
}

/// One for each other way that two inputs are read.
pub fn without_floors() -> Vec<Case> {
    vec![
        along::<_, bf16>(None, op::Dot, [&[LEN], &[LEN]], 0),
        along::<_, u8>(None, op::Manhattan, [&[4 * LEN], &[4 * LEN]], 0),
        along::<_, u8>(None, op::BitHamming, [&[32_768, 128], &[128]], 1),
        along::<_, f32>(None, op::Euclidean, [&[174_762, 3], &[174_762, 3]], 1),
        along::<_, f32>(None, op::Dot, [&[512, 1024], &[512, 1024]], 0),
        along::<_, f32>(None, op::Dot, [&[1024, 1024], &[1024, 1]], 0),
        table::<_, f32>(None, op::Euclidean, [1024, 1024, 128]),
        table::<_, f32>(None, op::Manhattan, [1024, 1024, 128]),
        table::<_, f32>(None, op::Euclidean, [2048, 2048, 3]),
        table::<_, f32>(None, op::Manhattan, [2048, 2048, 3]),
        table::<_, f32>(None, op::Dot, [512, 512, 1536]),
        table::<_, f32>(None, op::Dot, [1, 4096, 384]),
        table::<_, f32>(None, op::Dot, [16, 20_000, 384]),
        table::<_, f32>(None, op::Euclidean, [100_000, 10, 16]),
        table::<_, f16>(None, op::Dot, [1024, 1024, 128]),
        table::<_, i8>(None, op::Dot, [1024, 1024, 128]),
        table::<_, u8>(None, op::BitHamming, [1024, 1024, 128]),
    ]
}

/// Into a given output, against the roof.
pub fn along<O: PairReduction<T>, T: Sample>(
    floor: Option<u32>,
    op: O,
    shapes: [&[usize]; 2],
    axis: isize,
) -> Case {
    let [x_len, y_len] = shapes.map(|shape| shape.iter().product::<usize>());
    let (bytes, label) = ((x_len + y_len) * size_of::<T>(), format!(" with {:?}", shapes[1]));
    let (name, shapes) =
        (name::<T>(&op, shapes[0], &label, &[axis]), shapes.map(<[usize]>::to_vec));
    let prepare = move || {
        let both = Rc::new(data::<T>(x_len + y_len));
        let (x, y) = Box::leak(Box::new(both.clone())).split_at(x_len);
        let (x, y) = (View::new(x, &shapes[0]).unwrap(), View::new(y, &shapes[1]).unwrap());
        let results = reduce_pair(op, &x, &y).axis(axis).serial().run().unwrap();
        let rivals = roof::routines(&both, bytes, size_of_val(results.as_slice()));
        let output = RefCell::new(results);
        let ours = move |isa| {
            let call = reduce_pair(op, black_box(&x), black_box(&y)).axis(axis);
            call.isa(isa)
                .serial()
                .run_into(&mut black_box(&output).borrow_mut().view_mut())
                .unwrap();
        };
        Contest { ours: Box::new(ours), rivals }
    };
    Case { name, bytes, rival: "roof", floor, prepare: Box::new(prepare) }
}

/// Two lists of sub-arrays, none of which is in both.
fn lists<T: Sample>([rows, columns, len]: [usize; 3]) -> [View<'static, T>; 2] {
    let (x, y) = data::<T>((rows + columns) * len).leak().split_at(rows * len);
    [View::new(x, &[rows, len]).unwrap(), View::new(y, &[columns, len]).unwrap()]
}

fn describe<T>(
    op: &dyn std::fmt::Debug,
    label: &str,
    [rows, columns, len]: [usize; 3],
) -> (String, usize) {
    let name = name::<T>(op, &[rows, len], &format!(" {label} [{columns}, {len}]"), &[1]);
    (name, (rows + columns) * len * size_of::<T>())
}

/// Into a given output, against an `f32` matrix product of the same shapes.
fn table<O: PairReduction<T>, T: Sample>(floor: Option<u32>, op: O, sizes: [usize; 3]) -> Case {
    let ((name, bytes), [rows, columns, len]) =
        (describe::<T>(&op, "all pairs with", sizes), sizes);
    let prepare = move || {
        let [x, y] = lists::<T>(sizes);
        let output = RefCell::new(reduce_all_pairs(op, &x, &y).serial().run().unwrap().into_vec());
        let ours = move |isa| {
            let output = &mut *black_box(&output).borrow_mut();
            let call = reduce_all_pairs(op, black_box(&x), black_box(&y)).isa(isa).serial();
            call.run_into(&mut ViewMut::new(output, &[rows, columns]).unwrap()).unwrap();
        };
        let (floats, product) =
            (data::<f32>((rows + columns) * len), RefCell::new(Array2::zeros((rows, columns))));
        let rival = move || {
            let both = ArrayView2::from_shape((rows + columns, len), black_box(&floats)).unwrap();
            let (x, y) = both.split_at(ndarray::Axis(0), rows);
            ndarray::linalg::general_mat_mul(
                1.0,
                &x,
                &y.t(),
                0.0,
                &mut black_box(&product).borrow_mut(),
            );
        };
        Contest { ours: Box::new(ours), rivals: vec![Box::new(rival)] }
    };
    Case { name, bytes, rival: "ndarray's product", floor, prepare: Box::new(prepare) }
}

fn nearest(floor: Option<u32>, sizes: [usize; 3]) -> Case {
    let (name, bytes) = describe::<f32>(&op::Euclidean, "smallest 10 in", sizes);
    let prepare = move || {
        let [x, y] = &*Box::leak(Box::new(lists::<f32>(sizes)));
        let call = move || reduce_all_pairs(op::Euclidean, black_box(x), black_box(y)).serial();
        let table = RefCell::new(call().run().unwrap());
        Contest {
            ours: Box::new(move |isa| drop(black_box(call().isa(isa).smallest(10).unwrap()))),
            rivals: vec![Box::new(move || {
                call().run_into(&mut table.borrow_mut().view_mut()).unwrap()
            })],
        }
    };
    Case { name, bytes, rival: "the whole table", floor, prepare: Box::new(prepare) }
}
