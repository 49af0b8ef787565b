//! The cases for broadcast arithmetic.

use std::any::type_name;
use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;

use bytemuck::checked;
use half::{bf16, f16};
use lanefold::num_complex::Complex32;
use lanefold::{Element, Elementwise, Operands, View, ViewMut, broadcast, broadcast_in_place, op};

use super::{Case, Contest, Sample, data, roof};

const SQUARE: &[usize] = &[1024, 1024];
const IMAGES: &[usize] = &[8, 224, 224, 3];

pub fn with_floors() -> Vec<Case> {
    let floats = |floor, x, y| case::<_, f32, f32, _>(Some(floor), op::Sub, [x, y], false);
    let mut cases = vec![floats(85, SQUARE, SQUARE)];
    for other in [&[1024][..], &[1024, 1], &[]] {
        cases.extend([floats(85, SQUARE, other), floats(85, other, SQUARE)]);
    }
    cases.extend([
        floats(40, &[349_525, 3], &[349_525, 1]),
        floats(85, &[1024, 1], &[1, 1024]),
        floats(75, IMAGES, &[3]),
        floats(75, &[8, 64, 56, 56], &[64, 1, 1]),
        case::<_, u8, f32, _>(Some(75), op::Sub, [IMAGES, &[3]], false),
    ]);
    cases
}

/// One for each other way that operands are read and results are written.
pub fn without_floors() -> Vec<Case> {
    vec![
        case::<_, f16, f16, _>(None, op::Sub, [SQUARE, SQUARE], false),
        case::<_, bf16, bf16, _>(None, op::Sub, [SQUARE, SQUARE], false),
        case::<_, Complex32, Complex32, _>(None, op::Mul, [SQUARE, &[1024]], false),
        case::<_, f32, f32, _>(None, op::Less, [SQUARE, SQUARE], false),
        case::<_, f32, f32, _>(None, op::Div, [SQUARE, &[1024, 1]], false),
        case::<_, i32, i32, _>(None, op::Div, [SQUARE, SQUARE], false),
        case::<_, f32, f32, _>(None, op::Sub, [&[52_428, 20], &[52_428, 1]], false),
        case::<_, f32, f32, _>(None, op::Sub, [SQUARE, SQUARE], true),
        case::<_, f32, f32, _>(None, op::Sub, [&[64], &[64]], false),
        Case {
            name: "Sub f32 [1024, 1024] in place by f32 [1024]".into(),
            bytes: 4 << 20,
            rival: "roof",
            floor: None,
            prepare: Box::new(in_place),
        },
    ]
}

/// Into a given output, against the roof. `y` may be transposed.
pub fn case<O, X: Sample, Y: Sample, T: Element>(
    floor: Option<u32>,
    op: O,
    shapes: [&'static [usize]; 2],
    transposes: bool,
) -> Case
where
    (&'static View<'static, X>, &'static View<'static, Y>): Operands<'static, Elem = T>,
    O: Elementwise<T, Output: Sample>,
{
    let [x_len, y_len] = shapes.map(|shape| shape.iter().product::<usize>());
    let bytes = x_len * size_of::<X>() + y_len * size_of::<Y>();
    let [x_type, y_type] =
        [type_name::<X>(), type_name::<Y>()].map(|it| it.rsplit("::").next().unwrap());
    let name = format!(
        "{op:?} {x_type} {:?} by {y_type} {:?}{}",
        shapes[0],
        shapes[1],
        if transposes { " transposed" } else { "" }
    );
    let prepare = move || {
        // The roof reads both operands as one array.
        let (x, y) = (data::<X>(x_len), data::<Y>(y_len));
        let both = Rc::new([bytemuck::cast_slice::<_, u8>(&x), bytemuck::cast_slice(&y)].concat());
        let (x, y) = Box::leak(Box::new(both.clone())).split_at(size_of_val(&*x));
        let x = View::new(checked::cast_slice::<_, X>(x), shapes[0]).unwrap();
        let y = View::new(checked::cast_slice::<_, Y>(y), shapes[1]).unwrap();
        let (x, y) =
            &*Box::leak(Box::new((x, if transposes { y.permute(&[1, 0]).unwrap() } else { y })));
        let results = broadcast(op, x, y).serial().run().unwrap();
        let shared = Rc::new(RefCell::new(vec![0u8; size_of_val(results.as_slice())]));
        let rivals = roof::routines_into(&both, bytes, &shared);
        let (shape, own) = (results.shape().to_vec(), RefCell::new(results.into_vec()));
        let ours = move |isa| {
            // The roof's bytes are not valid as `bool`.
            let (shared, own) = (&mut *black_box(&shared).borrow_mut(), &mut *own.borrow_mut());
            let output = if type_name::<O::Output>() == "bool" {
                own
            } else {
                checked::cast_slice_mut(shared)
            };
            let call = broadcast(op, black_box(x), black_box(y)).isa(isa).serial();
            call.run_into(&mut ViewMut::new(output, &shape).unwrap()).unwrap();
        };
        Contest { ours: Box::new(ours), rivals }
    };
    Case { name, bytes, rival: "roof", floor, prepare: Box::new(prepare) }
}

/// Its roof only writes, which also brings each line into the cache.
fn in_place() -> Contest {
    let (x, y) = (Rc::new(RefCell::new(data::<f32>(1 << 20))), Rc::new(data::<f32>(1024)));
    let rivals = roof::routines_into(&y, 4 * y.len(), &x);
    let ours = move |isa| {
        let x = &mut *black_box(&x).borrow_mut();
        let mut x = ViewMut::new(x, SQUARE).unwrap();
        broadcast_in_place(op::Sub, &mut x, &*y).isa(isa).serial().run().unwrap();
    };
    Contest { ours: Box::new(ours), rivals }
}
