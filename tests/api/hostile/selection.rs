//! Selections that give several values for each result.

use lanefold::{NO_INDEX, Rounding, select};

use super::draw::{Draw, MOST};
use super::input::Input;
use super::mask::masked;
use super::model::size;
use super::ops::EMPTY;
use super::outcome::{Expected, Verdict, compare, compare_ranked};
use super::terms::{Terms, ranked};

/// What a selection ends in.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Top,
    Quantiles,
}

/// Gives each result `count` values, on a new last axis.
fn on_last_axis<W>(
    terms: Expected<Terms>,
    count: usize,
    values: impl FnMut(Terms) -> Vec<W>,
) -> Expected<W> {
    let (mut shape, each) = terms?;
    shape.push(count);
    let size = size(&shape)?;
    let each = if size == 0 { Some(vec![]) } else { each.filter(|_| size <= MOST) };
    Some((shape, each.map(|each| each.into_iter().flat_map(values).collect())))
}

pub fn selection(draw: &mut Draw<'_>, ending: Ending) -> Option<Verdict> {
    let shape = draw.shape();
    let (rank, input) = (shape.len(), Input::draw(draw, shape)?);
    let (view, bools) = (input.x.view(), input.mask.view());
    let (mut call, mut axes) =
        (masked!(select(&view), input.mask, bools), Vec::from_iter(0..rank as isize));
    if !draw.one_in(4) {
        axes = draw.axes(rank);
        call = call.axes(&axes);
    }
    let [keeps_dims, skips_nan, has_if_empty] = [4, 2, 3].map(|odds| draw.one_in(odds));
    call = if keeps_dims { call.keep_dims() } else { call };
    call = if skips_nan { call.skip_nan() } else { call };
    call = if has_if_empty { call.if_empty(EMPTY.0) } else { call };
    let terms = input.along(&axes, keeps_dims, ending == Ending::Quantiles);

    if ending == Ending::Top {
        let (k, is_largest) = (draw.count(), draw.one_in(2));
        let count = k.min(size(&input.lengths_of(&axes))?);
        let worst = if is_largest { f32::NEG_INFINITY } else { f32::INFINITY };
        let missing = if has_if_empty {
            EMPTY.0
        } else if skips_nan {
            f32::NAN
        } else {
            worst
        };
        let expected = on_last_axis(terms, count, |terms| {
            let mut best = ranked(terms.without_nan(skips_nan).each, is_largest);
            best.resize(count, (NO_INDEX, missing));
            best
        });
        let run = || if is_largest { call.largest(k) } else { call.smallest(k) };
        return Some(compare_ranked(expected, &format!("{k} of {call:?}: {call}"), &run));
    }
    let most = draw.pick(&[3, 6, 24]);
    let qs = Vec::from_iter((0..draw.below(most)).map(|_| draw.fraction()));
    let rounding =
        draw.one_in(2).then(|| draw.pick(&[Rounding::Down, Rounding::Up, Rounding::Nearest]));
    let terms = terms.filter(|_| qs.iter().all(|q| (0.0..=1.0).contains(q)));
    let expected = on_last_axis(terms, qs.len(), |terms| {
        let terms = terms.without_nan(skips_nan);
        let is_replaced = has_if_empty && terms.each.is_empty();
        qs.iter()
            .map(|&q| if is_replaced { EMPTY.0.into() } else { terms.quantile(q, rounding) })
            .collect()
    });
    Some(compare(
        expected,
        &format!("{qs:?} {rounding:?} of {call:?}: {call}"),
        || match rounding {
            Some(rounding) => call.quantile_elements(&qs, rounding),
            None => call.quantiles(&qs),
        },
    ))
}
