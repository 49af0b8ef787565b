//! Cases that real programs meet, and that a simple engine is slow at.

use crate::calls::Call::{Add, AllPairs, Nearest, Pair, Reduce, Slices};
use crate::calls::Op::{ArgMax, L2Norm, LogSumExp, Mean, Sum, SumOfExp, Var};
use crate::calls::PairOp::{CosineDistance, CosineSimilarity, Dot, Euclidean};
use crate::calls::{Call, Case};
use crate::draw::SIZE;
use crate::layout::Layout;
use crate::values::Values::{self, *};

/// Along the last axis of `shape`.
fn of_values(call: Call, shape: &[usize], values: Values) -> Case {
    Case { call, layout: Layout::packed(shape), axes: vec![shape.len() - 1], values }
}

fn of_layout(call: Call, shape: &[usize], strides: &[isize], axes: &[usize]) -> Case {
    Case { call, layout: Layout::new(shape, strides), axes: axes.to_vec(), values: Random }
}

pub fn cases() -> Vec<Case> {
    let (rows, pixels) = (|len| [SIZE / len, len], SIZE / 3);
    let mut cases = Vec::new();
    for len in [4, 128] {
        cases.extend([
            of_values(AllPairs(Euclidean, 256), &[512, len], EqualRows(1e5)),
            of_values(AllPairs(Euclidean, 256), &[512, len], Times(1e25)),
            of_values(AllPairs(CosineSimilarity, 256), &[512, len], FirstColumn(3e9)),
            of_values(AllPairs(CosineDistance, 256), &[512, len], FirstColumn(3e9)),
            of_values(Pair(CosineDistance), &rows(len), Around(1e3)),
            of_values(Nearest { rows: 8, count: 10 }, &[20_000, len], FarToNear),
            of_values(Reduce(L2Norm), &rows(len), ZeroRows(100)),
            of_values(Reduce(L2Norm), &rows(len), Times(1e25)),
            of_values(Reduce(Var), &rows(len), Times(1e25)),
            of_values(Reduce(Var), &rows(len), NanInEachRow),
            of_values(Reduce(Mean), &rows(len), NanInEachRow),
            of_values(Reduce(LogSumExp), &rows(len), Times(1e3)),
            of_values(Slices(L2Norm, [len, len]), &[SIZE], Zeros(1)),
            of_values(Slices(L2Norm, [len, len]), &[SIZE], Times(1e25)),
            of_values(Slices(Mean, [len, len]), &[SIZE], Nan(100)),
            of_values(Slices(LogSumExp, [len, len]), &[SIZE], Around(-100.0)),
        ]);
    }
    cases.extend([
        of_values(Reduce(Mean), &[SIZE], Nan(usize::MAX)),
        of_values(Reduce(SumOfExp), &[SIZE], MinusInfinity(10)),
        of_layout(Reduce(ArgMax), &[pixels, 3], &[4, 1], &[0, 1]),
        of_layout(Reduce(ArgMax), &[pixels, 3], &[3, -1], &[0, 1]),
        of_layout(Reduce(ArgMax), &[3, pixels], &[1, 3], &[0, 1]),
        of_layout(Reduce(Sum), &[SIZE / 4, 2, 2], &[9, 3, 1], &[0, 1, 2]),
        of_layout(Pair(Dot), &[SIZE / 4, 2, 2], &[9, 3, 1], &[0, 1, 2]),
        of_layout(Reduce(Var), &[pixels, 3], &[4, 1], &[1]),
        of_layout(Reduce(Sum), &[128, 2, 170, 2, 3], &[2040, 1020, 6, 3, 1], &[1, 3]),
        of_layout(Reduce(Sum), &[pixels, 3], &[6, 1], &[0]),
        of_layout(Reduce(Sum), &[pixels, 3], &[6, 1], &[0, 1]),
        of_layout(Add, &rows(2), &[2, -1], &[]),
    ]);
    for axes in [&[0, 2][..], &[1]] {
        let case = |op| of_layout(Reduce(op), &[SIZE / 48, 16, 3], &[48, 3, 1], axes);
        cases.extend([Sum, Var, ArgMax].map(case));
    }
    cases
}
