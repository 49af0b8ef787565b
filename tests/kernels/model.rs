//! The order of operations in `docs/numerics.md`, in plain scalar code. Each step below is a step
//! of that page.

use lanefold::Isa;

use crate::layout::Layout;
use crate::oracle::floats::{exponent_of, scaled};
use crate::pairs::Pair;
use crate::values::{Class, Value};

type Axis = (usize, usize);

/// A sum; or a product's fraction and exponent; or for a variance, the anchor and the two sums. The count
/// comes last. The anchor of 64-bit integers has an integer's bits.
type Total = [f64; 4];

pub struct Order {
    op: &'static str,
    ddof: f64,
    /// Whether it is a variance.
    shifted: bool,
    /// For a variance of 64-bit integers, their class.
    integers: Option<Class>,
    /// Whether a multiply-add rounds once.
    fuses: bool,
    /// Whether the arithmetic is in f32.
    single: bool,
    /// The lanes of a long row.
    many: usize,
    /// From the first logical element of a result to the one at the lowest address.
    to_lowest: isize,
    /// The run, and then the other reduced axes, outwards.
    axes: Vec<Axis>,
    /// Whether the run has the order of a contiguous one.
    is_row: bool,
    /// The width of the run's rows, if they adjoin.
    adjoining: Option<usize>,
    /// The size of an element, once it is staged.
    bytes: usize,
    /// If the elements are gathered, the axes that they are copied from, from the innermost out.
    gathered: Option<Vec<Axis>>,
}

/// Drops axes of length 1, sorts by the size of the stride with 0 last, and merges.
fn simplified(axes: &[(usize, isize)]) -> Vec<Axis> {
    let mut sorted: Vec<Axis> =
        axes.iter().rev().map(|&(len, stride)| (len, stride.unsigned_abs())).collect();
    sorted.retain(|&(len, _)| len > 1);
    sorted.sort_by_key(|&(_, stride)| (stride == 0, stride));
    let mut merged: Vec<Axis> = Vec::new();
    for (len, stride) in sorted {
        match merged.last_mut() {
            Some(inner) if inner.0 * inner.1 == stride => inner.0 *= len,
            _ => merged.push((len, stride)),
        }
    }
    merged
}

impl Order {
    /// `None` where no sum rounds, so that the oracle fixes every bit, and for the ops not modelled.
    pub fn new(pair: &Pair, layout: &Layout, isa: Isa) -> Option<Self> {
        let (Pair { op, element, .. }, single) = (*pair, pair.element.is_single());
        let (is_float, shifted) =
            (element.class == Class::Float, matches!(op, "Var" | "Std" | "MeanVar"));
        let is_modelled = match op {
            "Sum" | "Prod" | "Mean" | "SumSquares" | "L1Norm" => is_float,
            _ => shifted && element.class != Class::Complex && element.bytes > 1,
        };
        if !is_modelled || pair.is_filtered() || layout.shape.contains(&0) {
            return None;
        }
        let reduced = layout.axes(true);
        let mut axes = simplified(&reduced);
        if axes.first().is_none_or(|&(_, stride)| stride == 0) {
            axes.insert(0, (1, 0));
        }
        let (len, stride) = axes[0];
        let kept = simplified(&layout.axes(false)).first().copied();
        let is_along = kept.is_none_or(|(_, kept)| kept == 0 || len >= 64 && stride < kept);
        let mut adjoining = match kept {
            Some((width, kept)) if !is_along => (stride == width * kept).then_some(width),
            _ => Some(1),
        };
        let is_close = stride > 0 && matches!((element.bytes, stride), (..=2, ..=32) | (4, ..=4));
        let mut is_row = stride == 1 || is_along && is_close && len > if single { 64 } else { 32 };
        let integers = Some(element.class).filter(|_| shifted && !is_float && element.bytes == 8);

        let stored = Vec::from_iter(axes.iter().copied().filter(|&(_, stride)| stride > 0));
        let count: usize = stored.iter().map(|axis| axis.0).product();
        let results: usize = layout.axes(false).iter().map(|axis| axis.0).product();
        let width = kept.map_or(1, |axis| axis.0);
        let has_short_columns = !is_row
            && !is_along
            && (len * width < 32 && results > 256 || adjoining.is_none() && width < 8);
        let is_inner = |stride| kept.is_none_or(|(_, kept)| kept == 0 || stride < kept);
        let is_short_run = |outer: &Axis| {
            len * if shifted || is_inner(outer.1) { 1 } else { width } < 256
                && (len < 16 || len * outer.0 < 256)
        };
        let is_gathered = (has_short_columns || stored.get(1).is_some_and(is_short_run))
            && count * results >= 64 * len.min(8)
            && count > 1;
        if is_gathered {
            is_row =
                (count >= 64 || stored.len() == 2 && stride == 1 && len >= 4) && is_inner(stride);
            adjoining = Some(results);
            axes.splice(..stored.len(), [(count, 1)]);
        }
        Some(Self {
            op,
            ddof: pair.parameter,
            shifted,
            integers,
            fuses: isa != Isa::Baseline,
            single,
            many: if shifted { if single { 16 } else { 8 } } else { 128 / element.bytes },
            to_lowest: reduced
                .iter()
                .map(|&(len, stride)| (len as isize - 1) * stride.min(0))
                .sum(),
            axes,
            is_row,
            adjoining,
            gathered: is_gathered.then_some(stored),
            bytes: if shifted { if single { 4 } else { 8 } } else { element.bytes },
        })
    }

    /// The result whose first logical element is `values[first]`, unless a retry gives it. Of a mean
    /// and a variance, it is the variance.
    pub fn reduce(&self, values: &[Value], first: isize) -> Option<Value> {
        let (lowest, top) = ((first + self.to_lowest) as usize, self.axes.len() - 1);
        let place = |at: usize| match &self.gathered {
            Some(axes) => {
                let step =
                    |(place, rest), &(len, stride)| (place + rest % len * stride, rest / len);
                axes.iter().fold((lowest, at - lowest), step).0
            }
            None => at,
        };
        let [total, sum, squares, _] =
            self.fold_axis(top, lowest, &|at| self.first(values[place(at)]));
        let (count, r) =
            (self.axes.iter().map(|axis| axis.0).product::<usize>() as f64, |x| self.round(x));
        let least = count * 2f64.powi(if self.single { -110 } else { -1000 });
        let is_retried = match self.op {
            "Mean" => !total.is_finite(),
            _ if self.shifted && self.integers.is_none() => {
                let is_in_range = total.is_finite() && (least..f64::INFINITY).contains(&squares);
                let most = 2f64.powi(if self.single { 126 } else { 1022 });
                !is_in_range || r(sum * sum) > r(r(squares * count) * (31.0 / 32.0)).min(most)
            }
            _ => false,
        };
        if is_retried {
            return None;
        }
        let spread = r(squares - r(sum * r(sum / count))).max(0.0);
        let variance = if count > self.ddof { r(spread / (count - self.ddof)) } else { f64::NAN };
        Some(Value::Float(match self.op {
            "Mean" => r(total / r(count)),
            "Var" | "MeanVar" => variance,
            "Std" => r(variance.sqrt()),
            "Prod" => r(scaled(total, sum as i64)),
            _ => total,
        }))
    }

    /// An f64 has over twice an f32's digits, so rounding one operation's f64 result to f32 gives
    /// just what the f32 operation does.
    fn round(&self, value: f64) -> f64 {
        if self.single { (value as f32).into() } else { value }
    }

    fn mul_add(&self, a: f64, b: f64, c: f64) -> f64 {
        match (self.fuses, self.single) {
            (true, true) => (a as f32).mul_add(b as f32, c as f32).into(),
            (true, false) => a.mul_add(b, c),
            (false, _) => self.round(self.round(a * b) + c),
        }
    }

    /// The same order for merges of totals, which never fuse. Those of products are in f64.
    fn of_totals(&self) -> Self {
        Self {
            fuses: false,
            single: self.single && self.op != "Prod",
            axes: Vec::new(),
            gathered: None,
            ..*self
        }
    }

    fn integer(&self, anchor: f64) -> i128 {
        let bits = anchor.to_bits();
        if self.integers == Some(Class::Signed) { (bits as i64).into() } else { bits.into() }
    }

    /// `a − b`, for two anchors.
    fn distance(&self, a: f64, b: f64) -> f64 {
        match self.integers {
            Some(_) => (self.integer(a) - self.integer(b)) as f64,
            None => self.round(a - b),
        }
    }

    fn first(&self, element: Value) -> Total {
        let x = match element {
            Value::Int(value) if self.integers.is_some() => f64::from_bits(value as u64),
            _ => element.float(),
        };
        let term = match self.op {
            "Prod" => return [scaled(x, -exponent_of(x)), exponent_of(x) as f64, 0.0, 1.0],
            "SumSquares" => self.round(x * x),
            "L1Norm" => x.abs(),
            _ => x,
        };
        [term, 0.0, 0.0, 1.0]
    }

    /// Takes in one element.
    fn step(&self, a: Total, element: Total) -> Total {
        if !self.shifted {
            return self.combine(a, element);
        }
        let (distance, r) = (self.distance(element[0], a[0]), |x| self.round(x));
        [a[0], r(a[1] + distance), self.mul_add(distance, distance, a[2]), a[3] + 1.0]
    }

    fn combine(&self, a: Total, b: Total) -> Total {
        let (count, r) = (a[3] + b[3], |x| self.round(x));
        if self.op == "Prod" {
            let [fraction, exponent, ..] = self.first(Value::Float(r(a[0] * b[0])));
            return [fraction, a[1] + b[1] + exponent, 0.0, count];
        }
        if !self.shifted {
            return [r(a[0] + b[0]), 0.0, 0.0, count];
        }
        let (anchor, shifts) = if self.integers.is_some() {
            let base = if b[3] > a[3] { b[0] } else { a[0] };
            let gaps = [a, b].map(|side| self.distance(side[0], base));
            let sum = self.mul_add(a[3], gaps[0], a[1]) + self.mul_add(b[3], gaps[1], b[1]);
            let step = (sum / count).round_ties_even();
            (f64::from_bits((self.integer(base) + step as i128) as u64), gaps.map(|gap| gap - step))
        } else {
            let anchor = self.mul_add(r(b[0] - a[0]), r(b[3] / count), a[0]);
            (anchor, [a, b].map(|side| r(side[0] - anchor)))
        };
        let [a, b] = [(a, shifts[0]), (b, shifts[1])].map(|([_, sum, squares, count], shift)| {
            let moved = self.mul_add(count, shift, sum);
            (moved, self.mul_add(shift, r(sum + moved), squares))
        });
        [anchor, r(a.0 + b.0), r(a.1 + b.1), count]
    }

    fn in_turn(&self, values: impl Iterator<Item = Total>) -> Total {
        values.reduce(|a, b| self.combine(a, b)).unwrap()
    }

    fn in_steps(&self, elements: impl Iterator<Item = Total>) -> Total {
        elements.reduce(|a, element| self.step(a, element)).unwrap()
    }

    fn tree(&self, values: &[Total]) -> Total {
        if let [only] = values {
            return *only;
        }
        let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
        self.combine(self.tree(left), self.tree(right))
    }

    /// Merges the upper half of the lanes into the lower, until `left` remain, and then as a tree.
    fn merge_lanes(&self, mut lanes: Vec<Total>, left: usize) -> Total {
        while lanes.len() > left {
            let upper = lanes.split_off(lanes.len() / 2);
            self.add_to(&mut lanes, &upper);
        }
        self.tree(&lanes)
    }

    /// Deals a block of a row to `count` lanes. What is left after the last whole round goes to the
    /// last lanes.
    fn deal(&self, block: &[Total], count: usize) -> Vec<Total> {
        let (rounds, rest) = block.split_at(block.len() / count * count);
        let passes = || rounds.chunks(if self.shifted { 16 * count } else { rounds.len() });
        let mut lanes: Vec<Total> = (0..count)
            .map(|lane| {
                self.in_turn(
                    passes().map(|pass| self.in_steps(pass[lane..].iter().step_by(count).copied())),
                )
            })
            .collect();
        for (lane, &element) in lanes[count - rest.len()..].iter_mut().zip(rest) {
            *lane = self.step(*lane, element);
        }
        lanes
    }

    /// Deals a block of a column to `count` lanes, in passes that take a round from each quarter, or four in
    /// a row if it is streamed, or for a variance as along a row. What is left after the last whole round
    /// goes to the first lanes.
    fn deal_in_passes(&self, block: &[Total], count: usize, is_streamed: bool) -> Vec<Total> {
        let (rounds, rest) = block.split_at(block.len() / count * count);
        let quarter = (rounds.len() / count).div_ceil(4) * count;
        let (apart, firsts, onwards) =
            if is_streamed { (count, rounds.len(), 4 * count) } else { (quarter, quarter, count) };
        let pass =
            |first: usize| self.in_steps(rounds[first..].iter().step_by(apart).take(4).copied());
        let mut lanes: Vec<Total> = if self.shifted {
            self.deal(rounds, count)
        } else {
            (0..count).map(|lane| self.in_turn((lane..firsts).step_by(onwards).map(pass))).collect()
        };
        self.of_totals().add_to(&mut lanes, rest);
        lanes
    }

    fn add_to(&self, lanes: &mut [Total], values: &[Total]) {
        lanes.iter_mut().zip(values).for_each(|(lane, &value)| *lane = self.combine(*lane, value));
    }

    fn fold_axis(&self, axis: usize, at: usize, value: &dyn Fn(usize) -> Total) -> Total {
        let (len, stride) = self.axes[axis];
        let along = (0..len).map(|index| at + index * stride);
        match axis {
            0 if self.is_row => self.fold_row(&along.map(value).collect::<Vec<_>>()),
            0 => self.fold_column(&along.map(value).collect::<Vec<_>>()),
            _ => self
                .of_totals()
                .tree(&along.map(|at| self.fold_axis(axis - 1, at, value)).collect::<Vec<_>>()),
        }
    }

    fn fold_row(&self, row: &[Total]) -> Total {
        let (few, short) = if self.single { (4, 64) } else { (2, 32) };
        let (many, steps) = (self.many, if self.shifted { 128 } else { 64 });
        if self.shifted && row.len() <= 16 {
            return self.in_steps(row.iter().copied());
        }
        if row.len() < few {
            return self.in_turn(row.iter().copied());
        }
        if row.len() <= short {
            return self.tree(&self.deal(row, few));
        }
        let (block, blocks) = (steps * many, (row.len() / many).div_ceil(steps));
        let totals = (0..blocks).map(|index| {
            let end = if index + 1 == blocks { row.len() } else { (index + 1) * block };
            self.merge_lanes(self.deal(&row[index * block..end], many), few)
        });
        self.of_totals().tree(&totals.collect::<Vec<_>>())
    }

    fn fold_column(&self, column: &[Total]) -> Total {
        let is_streamed = self.adjoining.is_some_and(|width| {
            width * self.bytes <= 2048 && column.len() * width * self.bytes <= 128 << 10
        });
        let narrow = self.adjoining.filter(|&width| width <= 128 || column.len() >= 512);
        let most = if self.shifted || self.op == "Prod" { 256 } else { 1024 };
        let most = if is_streamed { most.min(512 / self.bytes) } else { most };
        let lanes_for = |len: usize| {
            let fits = |lanes: &usize| {
                narrow.is_some_and(|width| lanes * width <= most) && lanes * 16 <= len
            };
            (0..=10).map(|power| 1 << power).filter(fits).max().unwrap_or(1)
        };
        let blocks = column.chunks(if self.shifted { 512 } else { 128 } * lanes_for(column.len()));
        let totals = blocks.map(|block| {
            let lanes = lanes_for(block.len());
            self.of_totals().merge_lanes(self.deal_in_passes(block, lanes, is_streamed), 1)
        });
        self.of_totals().tree(&totals.collect::<Vec<_>>())
    }
}

/// The order for one slice of an axis.
pub enum SliceOrder {
    /// That of a view of just those elements.
    Planned(Order),
    /// That of a contiguous copy of them.
    Gathered(Order),
    /// Each in turn.
    InTurn(Order),
}

impl SliceOrder {
    /// For a slice of `len` elements, which is one of `count`.
    pub fn new(pair: &Pair, layout: &Layout, len: usize, count: usize, isa: Isa) -> Option<Self> {
        let (axis, kept) = (layout.reduced_axes()[0] as usize, simplified(&layout.axes(false)));
        let (stride, mut slice) = (layout.strides[axis].unsigned_abs(), layout.clone());
        slice.shape[axis] = len;
        let is_inside = |&&(_, kept): &&Axis| {
            kept > 0 && (kept < stride || stride == 0 || layout.shape[axis] == 1)
        };
        let interleaved: usize = kept.iter().filter(is_inside).map(|axis| axis.0).product();
        let lines: usize = kept.iter().map(|axis| axis.0).product();
        let order = Order::new(pair, &slice, isa)?;

        let is_pooled = matches!(pair.op, "Sum" | "Mean") && interleaved > 1;
        let fits = |&(width, stride): &Axis| {
            stride == 1 && width <= 1024 && width * pair.element.bytes < 4096
        };
        let is_tiny = |&(width, kept): &Axis| {
            let most = if order.single { 4 } else { 2 };
            let adjoin = kept == 1 && layout.strides[axis] == width as isize;
            is_pooled && adjoin && width <= most && layout.shape[axis] < 40 * count
        };
        let has_columns = is_pooled && kept.first().is_some_and(fits);
        let most = if kept.first().is_some_and(|it| it.0 == interleaved) { 256 } else { 512 };
        let are_small = !has_columns && interleaved * (layout.shape[axis] / count + 4) <= most;
        let are_rows = (interleaved <= 4 || are_small) && count >= lines.min(64);
        Some(if are_rows && !kept.first().is_some_and(is_tiny) {
            match len {
                ..=256 => Self::Gathered(Order::new(pair, &Layout::packed(&[len], &[0]), isa)?),
                _ => Self::Planned(order),
            }
        } else if has_columns && len <= 64 {
            Self::InTurn(order)
        } else {
            Self::Planned(order)
        })
    }

    /// The result for `terms`, the first of which is `values[first]`, unless a retry may give it.
    pub fn reduce(&self, values: &[Value], first: isize, terms: &[Value]) -> Option<Value> {
        match self {
            Self::Planned(order) => order.reduce(values, first),
            Self::Gathered(order) => order.reduce(terms, 0),
            Self::InTurn(order) => {
                let floats = terms.iter().map(|term| term.float());
                let sum = floats.reduce(|sum, term| order.round(sum + term))?;
                let mean = sum.is_finite().then(|| order.round(sum / terms.len() as f64));
                if order.op == "Mean" { mean } else { Some(sum) }.map(Value::Float)
            }
        }
    }
}
