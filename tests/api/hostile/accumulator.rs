//! An `Accumulator` that is fed in batches, some of which it must refuse and forget.

use std::fmt::Debug;

use lanefold::{Accumulator, Error, Reduction, op};

use super::draw::Draw;
use super::groups::Labels;
use super::input::Input;
use super::mask::with_mask;
use super::model::{places, size};
use super::ops::{Choice, EMPTY, Op, Ops};
use super::outcome::{Verdict, compare};
use super::terms::Terms;
use super::wanted::Wanted;

pub fn batches(draw: &mut Draw<'_>, ops: Ops, is_grouped: bool) -> Option<Verdict> {
    let choice = &Choice::draw(draw, ops);
    match choice.op {
        Op::Sum => feed(draw, (choice, is_grouped), op::Sum, EMPTY.0, Terms::sum),
        Op::ArgMax => feed(draw, (choice, is_grouped), op::ArgMax, EMPTY.1, Terms::argmax),
        _ => feed(draw, (choice, is_grouped), (op::Sum, op::ArgMax), EMPTY, |it| {
            (it.sum(), it.argmax())
        }),
    }
}

/// All that the accepted batches have brought.
#[derive(Default)]
struct Held {
    results: Option<(Vec<usize>, Vec<Terms>)>,
    /// The elements of each result so far, from which the next index counts on.
    count: usize,
}

impl Held {
    /// Returns whether a batch of `count` elements for each result fits the earlier ones.
    fn add(&mut self, shape: Vec<usize>, batch: Vec<Terms>, count: usize) -> bool {
        let none = || (shape.clone(), vec![Terms { each: vec![], repeats: 1 }; batch.len()]);
        let (held_shape, held) = self.results.get_or_insert_with(none);
        let Some(total) = self.count.checked_add(count).filter(|_| *held_shape == shape) else {
            return false;
        };
        for (held, new) in held.iter_mut().zip(batch) {
            held.each.extend(new.each.iter().map(|it| (self.count + it.0, it.1)));
        }
        self.count = total;
        true
    }
}

fn update<O: Reduction<f32>>(
    accumulator: &mut Accumulator<O, f32>,
    input: &Input,
    grouping: Option<(isize, &Labels)>,
) -> Result<(), Error> {
    let (view, bools) = (input.x.view(), input.mask.view());
    match grouping.map(|(axis, labels)| (axis, labels.groups())) {
        None => with_mask!(
            input.mask,
            bools,
            |it| accumulator.update_masked(&view, it),
            accumulator.update(&view)
        ),
        Some((axis, groups)) => with_mask!(
            input.mask,
            bools,
            |it| accumulator.update_groups_masked(&view, axis, groups, it),
            accumulator.update_groups(&view, axis, groups)
        ),
    }
}

fn feed<O: Reduction<f32, Output = R>, R: Copy + Debug + Wanted<R>>(
    draw: &mut Draw<'_>,
    (choice, is_grouped): (&Choice, bool),
    op: O,
    if_empty: R,
    finish: fn(&Terms) -> R,
) -> Option<Verdict> {
    let ((shape, axis), groups) = (draw.shape_and_axis(), draw.count());
    let axes = if is_grouped || draw.one_in(2) { vec![axis] } else { draw.axes(shape.len()) };
    let keeps_dims = !is_grouped && draw.one_in(4);
    let fresh = Accumulator::new(op).axes(&axes);
    let fresh = if keeps_dims { fresh.keep_dims() } else { fresh };
    let fresh = if choice.has_if_empty { fresh.if_empty(if_empty) } else { fresh };
    let joined = places(&axes, shape.len()).and_then(|it| it.into_iter().min());

    let (mut accumulator, mut held, mut verdict) = (fresh.clone(), Held::default(), Verdict::Right);
    for _ in 0..draw.below(6) {
        let mut shape = Vec::from_iter(shape.iter().map(|&len| draw.spoil(len, 40)));
        if let Some(place) = joined.filter(|_| draw.one_in(2)) {
            shape[place] = draw.count();
        }
        let input = Input::draw(draw, shape)?;
        let labels = is_grouped.then(|| {
            let count = draw.spoil(groups, 24);
            Labels::draw(draw, input.len_of(axis), count)
        });
        let terms = match &labels {
            Some(labels) => labels.terms(&input, axis),
            None => input.along(&axes, keeps_dims, choice.skips_repeats()),
        };
        let (count, grouping) =
            (size(&input.lengths_of(&axes))?, labels.as_ref().map(|it| (axis, it)));
        let terms = match terms {
            Some((_, None)) => return Some(Verdict::Planned),
            terms => terms.and_then(|(shape, each)| Some((shape, each?))),
        };
        // Small batches that are alike wait as copies, so one may come many times.
        let is_small = size(&input.x.layout.shape)? <= 100
            && terms.as_ref().is_none_or(|it| it.1.len() <= 100);
        for _ in 0..if is_small { draw.pick(&[1, 1, 3, 40]) } else { draw.pick(&[1, 1, 1, 3]) } {
            let found = if draw.one_in(4) {
                let mut other = fresh.clone();
                update(&mut other, &input, grouping).and_then(|()| accumulator.merge(other))
            } else {
                update(&mut accumulator, &input, grouping)
            };
            let fits = terms.clone().is_some_and(|(shape, each)| held.add(shape, each, count));
            assert_eq!(found.is_ok(), fits, "{:?} into {accumulator:?}: {found:?}", input.x.layout);
            verdict = if fits { verdict } else { Verdict::Refused };
        }
    }
    // An empty group is no error, but there are no groups before the first batch.
    let has_no_elements = held.results.is_none() || !is_grouped && held.count == 0;
    let (shape, each) = held.results.unwrap_or((vec![], vec![Terms { each: vec![], repeats: 1 }]));
    let terms =
        Some((shape, Some(each))).filter(|_| !(has_no_elements && choice.refuses_empty_axis()));
    let last =
        compare(choice.results(terms, if_empty, finish), &format!("{accumulator:?}"), || {
            accumulator.finish()
        });
    Some(if last == Verdict::Right { verdict } else { last })
}
