//! The choice of an op of one input. Each fold compiles kernels of its own, so there are only two.

use super::draw::Draw;
use super::outcome::{Expected, finished};
use super::terms::Terms;

/// The ops that a family chooses from.
#[derive(Clone, Copy)]
pub enum Ops {
    Folds,
    Tuple,
    Quantiles,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    Sum,
    ArgMax,
    SumAndArgMax,
    Median,
    Quantile(f64),
}

/// An op, and the steps that change its results.
pub struct Choice {
    pub op: Op,
    pub skips_nan: bool,
    pub has_if_empty: bool,
    pub min_count: usize,
}

/// The values for `if_empty`.
pub const EMPTY: (f32, usize) = (-0.25, usize::MAX - 2);

/// What an output holds at first. No result has these values.
pub const FILLER: (f32, usize) = (1e9, usize::MAX - 1);

impl Choice {
    pub fn draw(draw: &mut Draw<'_>, ops: Ops) -> Self {
        let op = match ops {
            Ops::Folds => draw.pick(&[Op::Sum, Op::ArgMax]),
            Ops::Tuple => Op::SumAndArgMax,
            Ops::Quantiles if draw.one_in(3) => Op::Median,
            Ops::Quantiles => Op::Quantile(draw.fraction()),
        };
        let skips_nan = matches!(ops, Ops::Quantiles) && draw.one_in(2);
        Self { op, skips_nan, has_if_empty: draw.one_in(3), min_count: 1 }
    }

    /// A long sum rounds, but the model of any other op can take repeated elements at once.
    pub fn skips_repeats(&self) -> bool {
        !matches!(self.op, Op::Sum | Op::SumAndArgMax)
    }

    /// Whether a reduced axis of length 0 is an error.
    pub fn refuses_empty_axis(&self) -> bool {
        matches!(self.op, Op::ArgMax | Op::SumAndArgMax) && !self.has_if_empty
    }

    /// Applies those steps around `finish`, which is the op.
    pub fn results<W: Copy>(
        &self,
        terms: Expected<Terms>,
        if_empty: W,
        finish: impl Fn(&Terms) -> W,
    ) -> Expected<W> {
        let is_valid = !matches!(self.op, Op::Quantile(q) if !(0.0..=1.0).contains(&q));
        finished(terms.filter(|_| is_valid), |terms| {
            let mut terms = terms.without_nan(self.skips_nan);
            if terms.each.len() < self.min_count {
                terms.each.clear();
            }
            if self.has_if_empty && terms.each.is_empty() { if_empty } else { finish(&terms) }
        })
    }
}

/// Checks `$call`, with the input's mask, and with `$op` as the chosen fold.
macro_rules! check_fold {
    ($draw:ident, $choice:ident, $input:ident, $terms:ident, |$op:ident| $call:expr) => {{
        use lanefold::op::{ArgMax, Sum};
        use $crate::hostile::ops::{EMPTY, FILLER, Op, check_op};
        match $choice.op {
            Op::Sum => {
                let ($op, results) = (Sum, $choice.results($terms, EMPTY.0, |it| it.sum()));
                check_op!($draw, $choice, $input, $call, results, EMPTY.0, FILLER.0)
            }
            Op::ArgMax => {
                let ($op, results) = (ArgMax, $choice.results($terms, EMPTY.1, |it| it.argmax()));
                check_op!($draw, $choice, $input, $call, results, EMPTY.1, FILLER.1)
            }
            _ => {
                let $op = (Sum, ArgMax);
                let results = $choice.results($terms, EMPTY, |it| (it.sum(), it.argmax()));
                check_op!($draw, $choice, $input, $call, results, EMPTY, FILLER)
            }
        }
    }};
}

/// The same, for a call that takes quantiles too.
macro_rules! check_aggregate {
    ($draw:ident, $choice:ident, $input:ident, $terms:ident, |$op:ident| $call:expr) => {{
        use lanefold::op::{Median, Quantile, SkipNan};
        use $crate::hostile::ops::{EMPTY, FILLER, Op, check_fold, check_op};
        macro_rules! check_quantile {
            ($quantile:expr, $q:expr) => {{
                let $op = $quantile;
                let results = $choice.results($terms, EMPTY.0.into(), |it| it.quantile($q, None));
                check_op!($draw, $choice, $input, $call, results, EMPTY.0, FILLER.0)
            }};
        }
        match ($choice.op, $choice.skips_nan) {
            (Op::Median, false) => check_quantile!(Median, 0.5),
            (Op::Median, true) => check_quantile!(SkipNan(Median), 0.5),
            (Op::Quantile(q), false) => check_quantile!(Quantile { q }, q),
            (Op::Quantile(q), true) => check_quantile!(SkipNan(Quantile { q }), q),
            _ => check_fold!($draw, $choice, $input, $terms, |$op| $call),
        }
    }};
}

macro_rules! check_op {
    ($draw:ident, $choice:ident, $input:ident, $call:expr, $results:ident, $empty:expr, $filler:expr) => {{
        let bools = $input.mask.view();
        let call = $crate::hostile::mask::masked!($call, $input.mask, bools);
        let call = if $choice.has_if_empty { call.if_empty($empty) } else { call };
        $crate::hostile::outcome::conclude!($draw, call, $results, $filler)
    }};
}

pub(super) use {check_aggregate, check_fold, check_op};
