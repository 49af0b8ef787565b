//! The cases for statistics, masks and users' ops that have a speed floor.

use std::hint::black_box;
use std::rc::Rc;

use lanefold::{Isa, Reduction, op, reduce};

use super::{Case, Contest, data, roof};
use crate::case;

const LEN: usize = 1 << 20;

// A benchmark is a crate of its own, so this is declared just as a user's op is.
lanefold::reductions! {
    op UserSumSquares {
        types { f32 => { lane: f32, output: f32 } }
        state = V;
        empty = 0.0;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V) -> State { sum + x * x }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> Output { sum.get() }
    }
}

pub fn with_floors() -> Vec<Case> {
    vec![
        case!(50, Var, f32, [LEN], [0]),
        case!(40, MeanVar, f32, [4096, 256], [0]),
        case!(40, MeanVar, f32, [4096, 256], [1]),
        case!(40, MeanVar, f32, [8, 224, 224, 3], [0, 1, 2]),
        case!(85, L2Norm, f32, [LEN], [0]),
        case!(75, op::SkipNan(op::Sum), f32, [LEN], [0]),
        case!(70, MinMax, f32, [LEN], [0]),
        Case {
            name: format!("Sum f32 {LEN} masked"),
            bytes: 5 * LEN,
            rival: "roof",
            floor: Some(60),
            prepare: Box::new(masked_sum),
        },
        case!(15, LogSumExp, f32, [1024, 1024], [0]),
        case!(15, LogSumExp, f32, [1024, 1024], [1]),
        Case {
            name: format!("UserSumSquares f32 {LEN}"),
            bytes: 4 * LEN,
            rival: "SumSquares",
            floor: Some(91),
            prepare: Box::new(user_op),
        },
    ]
}

/// The roof reads as many bytes as the elements and the mask have.
fn masked_sum() -> Contest {
    let rivals = roof::routines(&Rc::new(data::<u8>(5 * LEN)), 5 * LEN, 4);
    let (values, mask) =
        (data::<f32>(LEN), data::<u8>(LEN).iter().map(|noise| noise % 2 == 0).collect::<Vec<_>>());
    let ours = move |isa| {
        black_box(
            reduce(op::Sum, black_box(&values)).mask(&mask).isa(isa).serial().scalar().unwrap(),
        );
    };
    Contest { ours: Box::new(ours), rivals }
}

fn user_op() -> Contest {
    fn run(op: impl Reduction<f32>, values: &[f32], isa: Isa) {
        black_box(reduce(op, black_box(values)).isa(isa).serial().scalar().unwrap());
    }
    let values: &[f32] = data(LEN).leak();
    Contest {
        ours: Box::new(move |isa| run(UserSumSquares, values, isa)),
        rivals: vec![Box::new(move || run(op::SumSquares, values, Isa::detect()))],
    }
}
