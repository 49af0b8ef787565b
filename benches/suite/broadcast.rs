//! The cases for broadcast arithmetic.

use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;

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
        case::<_, f32, f32, _>(None, op::Sub, [&[349_525, 3], &[349_525, 1]], false),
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
    O: Elementwise<T>,
{
    let [x_len, y_len] = shapes.map(|shape| shape.iter().product::<usize>());
    let bytes = x_len * size_of::<X>() + y_len * size_of::<Y>();
    let [x_type, y_type] = [std::any::type_name::<X>(), std::any::type_name::<Y>()]
        .map(|it| it.rsplit("::").next().unwrap());
    let name = format!(
        "{op:?} {x_type} {:?} by {y_type} {:?}{}",
        shapes[0],
        shapes[1],
        if transposes { " transposed" } else { "" }
    );
    let prepare = move || {
        let (x, y) = (
            View::new(data::<X>(x_len).leak(), shapes[0]),
            View::new(data::<Y>(y_len).leak(), shapes[1]),
        );
        let y = if transposes { y.unwrap().permute(&[1, 0]) } else { y };
        let (x, y) = &*Box::leak(Box::new((x.unwrap(), y.unwrap())));
        let results = broadcast(op, x, y).serial().run().unwrap();
        let rivals =
            roof::routines(&Rc::new(data::<u8>(bytes)), bytes, size_of_val(results.as_slice()));
        let (shape, output) = (results.shape().to_vec(), RefCell::new(results.into_vec()));
        let ours = move |isa| {
            let (call, output) =
                (broadcast(op, black_box(x), black_box(y)), &mut *black_box(&output).borrow_mut());
            call.isa(isa).serial().run_into(&mut ViewMut::new(output, &shape).unwrap()).unwrap();
        };
        Contest { ours: Box::new(ours), rivals }
    };
    Case { name, bytes, rival: "roof", floor, prepare: Box::new(prepare) }
}

fn in_place() -> Contest {
    let (x, y) = (RefCell::new(data::<f32>(1 << 20)), data::<f32>(1024));
    let ours = move |isa| {
        let x = &mut *black_box(&x).borrow_mut();
        broadcast_in_place(op::Sub, &mut ViewMut::new(x, SQUARE).unwrap(), &y)
            .isa(isa)
            .serial()
            .run()
            .unwrap();
    };
    Contest {
        ours: Box::new(ours),
        rivals: roof::routines(&Rc::new(data::<u8>(4 << 20)), 4 << 20, 4 << 20),
    }
}
