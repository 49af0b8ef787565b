//! Reductions of slices: of an axis itself or of the ids that pick from it, with or without weights.

use lanefold::{Slices, op, reduce_slices};

use super::draw::Draw;
use super::input::Input;
use super::integers::{Bounds, Integers, with_bounds, with_list};
use super::ops::{Choice, EMPTY, FILLER, Op, Ops, check_aggregate, check_op};
use super::outcome::{Expected, Verdict};
use super::terms::Terms;

struct Slicing {
    input: Input,
    axis: isize,
    ids: Option<Integers>,
    /// The length of what the slices cut: the ids, or else the axis.
    len: usize,
    bounds: Bounds,
    are_pairs: bool,
}

impl Slicing {
    fn draw(draw: &mut Draw<'_>, has_ids: bool) -> Option<Self> {
        let (shape, axis) = draw.shape_and_axis();
        let input = Input::draw(draw, shape)?;
        let (mut len, mut ids, mut end) = (input.len_of(axis), None, 0);
        if has_ids {
            let most = draw.pick(&[4, 40, 1000]);
            let count = draw.below(most);
            (ids, len) = (Some(Integers::draw(draw, count, len, false)), count);
        }
        let (most, longest) = (draw.pick(&[4, 20, 150]), draw.pick(&[3, 20, 255]));
        let list = Vec::from_iter((0..draw.below(most)).map(|_| {
            end = if end > len { 0 } else { end + draw.below(longest) };
            draw.spoil(end, most)
        }));
        Some(Self {
            input,
            axis,
            ids,
            len,
            bounds: Bounds::draw(draw, list),
            are_pairs: draw.one_in(2),
        })
    }

    fn slices(&self) -> Slices<'_> {
        with_bounds!(&self.bounds, |list| match self.are_pairs {
            true => Slices::ranges(list.as_chunks().0),
            false => Slices::offsets(list),
        })
    }

    fn terms(&self) -> Expected<Terms> {
        let (ids, on_axis) =
            (self.ids.as_ref().map(Integers::values), 0..self.input.len_of(self.axis) as i128);
        ids.iter().flatten().all(|id| on_axis.contains(id)).then_some(())?;
        let ranges = self.bounds.ranges(self.are_pairs)?;
        let ranges = Vec::from_iter(ranges.iter().map(|it| it[0]..it[1].min(self.len)));
        let longest = ranges.iter().map(|it| it.len()).max().unwrap_or(0);
        self.input.cut(self.axis, (ranges.len(), longest), |number| {
            ranges[number].clone().map(|at| (at, ids.as_ref().map_or(at, |ids| ids[at] as usize)))
        })
    }
}

macro_rules! call {
    ($op:expr, $view:ident, $slicing:ident) => {{
        let call = reduce_slices($op, &$view, $slicing.axis, $slicing.slices());
        match &$slicing.ids {
            Some(ids) => with_list!(ids, |list| call.take(list)),
            None => call,
        }
    }};
}

pub fn slices(draw: &mut Draw<'_>, ops: Ops, has_ids: bool) -> Option<Verdict> {
    let (choice, slicing) = (Choice::draw(draw, ops), Slicing::draw(draw, has_ids)?);
    let (input, view, terms) = (&slicing.input, slicing.input.x.view(), slicing.terms());
    check_aggregate!(draw, choice, input, terms, |op| call!(op, view, slicing))
}

pub fn weighted(draw: &mut Draw<'_>) -> Option<Verdict> {
    let (choice, has_ids) =
        (Choice { op: Op::Sum, ..Choice::draw(draw, Ops::Folds) }, !draw.one_in(3));
    let slicing = Slicing::draw(draw, has_ids)?;
    let shape = if draw.one_in(16) { draw.shape() } else { vec![draw.spoil(slicing.len, 12)] };
    let weights = draw.floats(shape)?;

    let terms = slicing.terms().filter(|_| weights.layout.shape == [slicing.len]);
    let results = choice.results(terms, EMPTY.0, |terms| {
        terms.each.iter().map(|&(at, value)| value * weights.data[weights.layout.at(&[at])]).sum()
    });
    let (input, view, weights) = (&slicing.input, slicing.input.x.view(), weights.view());
    check_op!(
        draw,
        choice,
        input,
        call!(op::Sum, view, slicing).weights(&weights),
        results,
        EMPTY.0,
        FILLER.0
    )
}
