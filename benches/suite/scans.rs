//! The cases for scans and windows. Their goals beside other libraries are judged by `scripts/compare`.

use std::cell::RefCell;
use std::hint::black_box;

use lanefold::{Isa, Reduction, View, ViewMut, Windows, op, reduce_windows, scan};

use super::fused::against_roof;
use super::{Case, Contest, data, name};

const SERIES: [usize; 2] = [524_800, 1];
const USUAL: usize = 100;
const STD: op::Std = op::Std { ddof: 1 };

pub fn with_floors() -> Vec<Case> {
    let each =
        |len| [beside_usual(op::Mean, len), beside_usual(op::Max, len), beside_usual(STD, len)];
    [3, 100_000].into_iter().flat_map(each).collect()
}

pub fn without_floors() -> Vec<Case> {
    vec![
        scanned([1 << 20, 1]),
        scanned([1024, 1024]),
        windows(op::Mean, SERIES, USUAL),
        windows(op::Max, SERIES, USUAL),
        windows(STD, SERIES, USUAL),
        windows(op::Mean, [1025, 512], 30),
    ]
}

fn scanned(shape: [usize; 2]) -> Case {
    let len = shape[0] * shape[1];
    against_roof(name::<f32>(&op::Sum, &shape, " scanned", &[0]), 4 * len, 4 * len, move || {
        let (elements, output) = (data::<f32>(len), RefCell::new(vec![0.0; len]));
        move |isa| {
            let (x, output) = (
                View::new(black_box(&elements), &shape).unwrap(),
                &mut *black_box(&output).borrow_mut(),
            );
            let output = &mut ViewMut::new(output, &shape).unwrap();
            scan(op::Sum, &x, 0).isa(isa).serial().run_into(output).unwrap();
        }
    })
}

/// Trailing windows of `f64`, into a given output.
fn moving<O: Reduction<f64>>(op: O, shape: [usize; 2], len: usize) -> impl Fn(Isa) + 'static {
    let x = View::new(data::<f64>(shape[0] * shape[1]).leak(), &shape).unwrap();
    let output = RefCell::new(reduce_windows(op, &x, 0, Windows::trailing(len)).run().unwrap());
    move |isa| {
        let call = reduce_windows(op, black_box(&x), 0, Windows::trailing(len)).isa(isa).serial();
        call.run_into(&mut black_box(&output).borrow_mut().view_mut()).unwrap();
    }
}

fn name_of(op: &impl Reduction<f64>, shape: [usize; 2], len: usize) -> String {
    name::<f64>(op, &shape, &format!(" in windows of {len}"), &[0])
}

fn windows<O: Reduction<f64>>(op: O, shape: [usize; 2], len: usize) -> Case {
    let bytes = 8 * shape[0] * shape[1];
    against_roof(name_of(&op, shape, len), bytes, bytes, move || moving(op, shape, len))
}

/// Windows of any length take at most twice as long as the usual ones.
fn beside_usual<O: Reduction<f64>>(op: O, len: usize) -> Case {
    let prepare = move || {
        let usual = moving(op, SERIES, USUAL);
        Contest {
            ours: Box::new(moving(op, SERIES, len)),
            rivals: vec![Box::new(move || usual(Isa::detect()))],
        }
    };
    Case {
        name: name_of(&op, SERIES, len),
        bytes: 8 * SERIES[0],
        rival: "windows of 100",
        floor: Some(50),
        prepare: Box::new(prepare),
    }
}
