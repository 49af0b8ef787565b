//! Tables of all pairs, and the nearest few in each row.

use lanefold::{ReduceAllPairs, op, reduce_all_pairs};

use super::draw::{Draw, MOST};
use super::mask::{Mask, with_mask};
use super::model::{places, size};
use super::outcome::{Expected, Verdict, compare_ranked, conclude, expect};
use super::pairs::dot;
use super::terms::ranked;

const REFUSED: Expected<f32> = None;

type Call<'a> = ReduceAllPairs<'a, op::Dot, f32, f32>;

pub fn all_pairs(draw: &mut Draw<'_>, is_filtered: bool) -> Option<Verdict> {
    let shared = Vec::from_iter(draw.shape().into_iter().take(2));
    let [x, y] = [(); 2].map(|()| {
        let mut own = draw.shape();
        own.truncate(if draw.one_in(4) { 40 } else { 1 });
        Vec::from_iter(own.into_iter().chain(shared.iter().map(|&len| draw.spoil(len, 40))))
    });
    let (x, y) = (draw.numbers(x)?, draw.numbers(y)?);
    let axes =
        if draw.one_in(4) { draw.axes(3) } else { Vec::from_iter(-(shared.len() as isize)..0) };
    let views = [x.view(), y.view()];
    let call = reduce_all_pairs(op::Dot, &views[0], &views[1]).axes(&axes);

    let [in_x, in_y] = [&x, &y].map(|it| places(&axes, it.layout.shape.len()));
    let paired = in_x.zip(in_y).filter(|(a, b)| x.layout.only(a).shape == y.layout.only(b).shape);
    let Some((in_x, in_y)) = paired else { return conclude!(draw, call, REFUSED, 0.5) };
    let (rows, columns) = (x.layout.without(&in_x).shape, y.layout.without(&in_y).shape);
    let joint = [&x.layout.shape, &columns].into_iter().flatten().filter(|&&len| len != 1);
    let expected = size(&Vec::from_iter(joint.copied())).and_then(|_| {
        expect([&rows[..], &columns].concat(), size(&x.layout.only(&in_x).shape)?, |index| {
            let (row, column) = index.split_at(rows.len());
            dot(
                x.elements(&x.layout.within(&in_x, row)),
                y.elements(&y.layout.within(&in_y, column)),
            )
        })
    });
    if is_filtered {
        return among(draw, call, [&rows, &columns], expected);
    }
    if let Some((_, Some(table))) = expected.as_ref().filter(|_| rows.len() < 32 && draw.one_in(2))
    {
        let width = size(&columns)?;
        return Some(nearest(draw, &call, (&rows, table), width, Some((width, &|_| true))));
    }
    conclude!(draw, call, expected, 0.5)
}

fn among(
    draw: &mut Draw<'_>,
    call: Call<'_>,
    [rows, columns]: [&[usize]; 2],
    table: Expected<f32>,
) -> Option<Verdict> {
    let width = size(columns)?;
    let (mask, shape) = if draw.one_in(3) {
        (Mask::bits(draw, width), vec![width])
    } else {
        let shape = if draw.one_in(2) { &[width] } else { columns };
        let shape = Vec::from_iter(shape.iter().map(|&len| draw.spoil(len, 12)));
        (Mask::bools(draw, shape.clone())?, shape)
    };
    let bools = mask.view();
    let call = with_mask!(mask, bools, |it| call.among(it), call);
    // With this step, the whole table is always refused.
    let Some((_, table)) = table.filter(|_| !draw.one_in(10)) else {
        return conclude!(draw, call, REFUSED, 0.5);
    };

    // Axes of length 1 do not change the order of the flags, so they do not count.
    let long = |shape: &[usize]| Vec::from_iter(shape.iter().copied().filter(|&len| len != 1));
    let flags = mask.flags(&shape).filter(|_| shape == [width] || long(&shape) == long(columns));
    let Some(flags) = flags else { return Some(nearest(draw, &call, (rows, &[]), width, None)) };
    let Some(table) = table.filter(|_| width <= MOST) else {
        let _plan = call.to_string();
        return Some(Verdict::Planned);
    };
    let flags = flags.elements(&flags.layout);
    let count = flags.iter().filter(|&&it| it).count();
    Some(nearest(draw, &call, (rows, &table), width, Some((count, &|at| flags[at]))))
}

/// How many columns may be returned, and which. `None` is an error.
type Allowed<'a> = Option<(usize, &'a dyn Fn(usize) -> bool)>;

fn nearest(
    draw: &mut Draw<'_>,
    call: &Call<'_>,
    (rows, table): (&[usize], &[f32]),
    width: usize,
    allowed: Allowed<'_>,
) -> Verdict {
    let (k, is_largest) = (draw.count(), draw.one_in(2));
    let expected = allowed.and_then(|(count, is_allowed)| {
        let best = table.chunks(width.max(1)).flat_map(|row| {
            let terms = row.iter().copied().enumerate().filter(|it| is_allowed(it.0));
            ranked(terms.collect(), is_largest).into_iter().take(k)
        });
        let shape = [rows, &[k.min(count)]].concat();
        size(&shape).map(|_| (shape, Some(best.collect())))
    });
    let run = || if is_largest { call.largest(k) } else { call.smallest(k) };
    compare_ranked(expected, &format!("{k} of {call}"), &run)
}
