//! Scans and moving windows.

use std::ops::Range;

use lanefold::{Windows, reduce_windows, scan};

use super::draw::Draw;
use super::input::Input;
use super::integers::{Bounds, with_bounds};
use super::ops::{Choice, Ops, check_aggregate, check_fold};
use super::outcome::{Expected, Verdict};
use super::terms::Terms;

/// `count` spans of up to `longest` elements.
fn spans(
    input: &Input,
    axis: isize,
    (count, longest): (usize, usize),
    span: &dyn Fn(usize) -> Range<usize>,
) -> Expected<Terms> {
    // Long windows have kernels of their own. They are only reached if the model does more work than it does elsewhere.
    input.cut(axis, (count, longest.div_ceil(8)), |number| span(number).map(|at| (at, at)))
}

pub fn scans(draw: &mut Draw<'_>, ops: Ops) -> Option<Verdict> {
    let (choice, (shape, axis)) = (Choice::draw(draw, ops), draw.shape_and_axis());
    let (input, is_reversed, is_exclusive) =
        (Input::draw(draw, shape)?, draw.one_in(2), draw.one_in(2));
    let (view, len, own) = (input.x.view(), input.len_of(axis), usize::from(!is_exclusive));
    let terms = spans(&input, axis, (len, len / 2), &|at| {
        if is_reversed { at + 1 - own..len } else { 0..at + own }
    });
    check_fold!(draw, choice, input, terms, |op| {
        let call = scan(op, &view, axis);
        let call = if is_reversed { call.reverse() } else { call };
        if is_exclusive { call.exclusive() } else { call }
    })
}

pub fn windows(draw: &mut Draw<'_>, ops: Ops) -> Option<Verdict> {
    let (mut choice, (shape, axis)) = (Choice::draw(draw, ops), draw.shape_and_axis());
    let input = Input::draw(draw, shape)?;
    let bounds = draw.one_in(4).then(|| rising(draw));
    let (windows, terms) = match &bounds {
        Some(bounds) => listed(draw, &input, axis, bounds),
        None => regular(draw, &input, axis),
    };
    if draw.one_in(3) {
        choice.min_count = draw.count() / 2;
    }
    let view = input.x.view();
    check_aggregate!(draw, choice, input, terms, |op| reduce_windows(op, &view, axis, windows)
        .min_count(choice.min_count))
}

fn regular(draw: &mut Draw<'_>, input: &Input, axis: isize) -> (Windows<'static>, Expected<Terms>) {
    let (len, step) = (draw.count(), if draw.one_in(2) { draw.count() } else { 1 });
    let on_axis = input.len_of(axis) as i128;
    let (windows, behind, places) = match draw.below(3) {
        0 => (Windows::full(len), 0, (on_axis + 1 - len as i128).max(0)),
        1 => (Windows::trailing(len), len as i128 - 1, on_axis),
        _ => (Windows::centered(len), len as i128 / 2, on_axis),
    };
    if len == 0 || step == 0 {
        return (windows.step(step), None);
    }
    let sizes = ((places as usize).div_ceil(step), len.min(on_axis as usize));
    let terms = spans(input, axis, sizes, &|number| {
        let start = (number * step) as i128 - behind;
        start.max(0) as usize..(start + len as i128).min(on_axis) as usize
    });
    (windows.step(step), terms)
}

/// Pairs of a start and an end, both of which probably never fall.
fn rising(draw: &mut Draw<'_>) -> Bounds {
    let (most, longest) = (draw.pick(&[4, 20, 100]), draw.pick(&[2, 5, 40, 255]));
    let (mut ends, mut list) = ([0, draw.below(longest)], Vec::new());
    for _ in 0..draw.below(most) {
        for end in &mut ends {
            // A bound stays where it jumps to, so that huge ones can be valid.
            *end = draw.spoil(*end, 2 * most).saturating_add(draw.below(longest));
        }
        list.extend(ends);
    }
    Bounds::draw(draw, list)
}

fn listed<'a>(
    draw: &mut Draw<'_>,
    input: &Input,
    axis: isize,
    bounds: &'a Bounds,
) -> (Windows<'a>, Expected<Terms>) {
    let (windows, step) =
        (with_bounds!(bounds, |list| Windows::ranges(list.as_chunks().0)), draw.spoil(1, 16));
    let rise = |ranges: &Vec<[usize; 2]>| ranges.is_sorted_by(|a, b| a[0] <= b[0] && a[1] <= b[1]);
    let terms = bounds.ranges(true).filter(|it| rise(it) && step == 1).and_then(|ranges| {
        let ranges = Vec::from_iter(ranges.iter().map(|it| it[0]..it[1].min(input.len_of(axis))));
        let longest = ranges.iter().map(|it| it.len()).max().unwrap_or(0);
        spans(input, axis, (ranges.len(), longest), &|number| ranges[number].clone())
    });
    (windows.step(step), terms)
}
