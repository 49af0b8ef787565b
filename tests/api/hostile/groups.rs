//! Reductions of the groups that labels make.

use std::collections::HashMap;

use lanefold::{Groups, reduce_groups};

use super::draw::{Draw, MOST};
use super::input::Input;
use super::integers::{Integers, with_list};
use super::ops::{Choice, Ops, check_aggregate};
use super::outcome::{Expected, Verdict};
use super::terms::Terms;

pub struct Labels {
    list: Integers,
    count: usize,
    skips_negative: bool,
}

impl Labels {
    /// Labels of `count` groups, which probably fit an axis of `len`.
    pub fn draw(draw: &mut Draw<'_>, len: usize, count: usize) -> Self {
        let (len, skips_negative) = (draw.spoil(len, 24), draw.one_in(3));
        let has_negatives = draw.one_in(if skips_negative { 2 } else { 24 });
        let list = Integers::draw(draw, if len > MOST { 3 } else { len }, count, has_negatives);
        Self { list, count, skips_negative }
    }

    pub fn groups(&self) -> Groups<'_> {
        let groups = with_list!(&self.list, |list| Groups::labels(list, self.count));
        if self.skips_negative { groups.skip_negative() } else { groups }
    }

    pub fn terms(&self, input: &Input, axis: isize) -> Expected<Terms> {
        let (labels, mut members) = (self.list.values(), HashMap::<_, Vec<_>>::new());
        (labels.len() == input.len_of(axis)).then_some(())?;
        for (at, &label) in
            labels.iter().enumerate().filter(|it| *it.1 >= 0 || !self.skips_negative)
        {
            let group = usize::try_from(label).ok().filter(|&it| it < self.count)?;
            members.entry(group).or_default().push((at, at));
        }
        let work = labels.len().div_ceil(self.count.max(1));
        input.cut(axis, (self.count, work), |group| {
            members.get(&group).into_iter().flatten().copied()
        })
    }
}

pub fn groups(draw: &mut Draw<'_>, ops: Ops) -> Option<Verdict> {
    let (choice, (shape, axis), count) =
        (Choice::draw(draw, ops), draw.shape_and_axis(), draw.count());
    let input = Input::draw(draw, shape)?;
    let labels = Labels::draw(draw, input.len_of(axis), count);
    let (view, terms) = (input.x.view(), labels.terms(&input, axis));
    check_aggregate!(draw, choice, input, terms, |op| reduce_groups(
        op,
        &view,
        axis,
        labels.groups()
    ))
}
