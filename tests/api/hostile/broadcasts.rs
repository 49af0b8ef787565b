//! Broadcasts, into an output or in place.

use lanefold::{broadcast, broadcast_in_place, op};

use super::draw::Draw;
use super::model::indices;
use super::outcome::{Verdict, conclude, expect, view_mut};
use super::pairs::operands;

pub fn broadcasts(draw: &mut Draw<'_>) -> Option<Verdict> {
    let ([x, y], layouts) = operands(draw)?;
    let expected = layouts.and_then(|[in_x, in_y]| {
        expect(in_x.shape.clone(), 1, |index| x.data[in_x.at(&index)] - y.data[in_y.at(&index)])
    });
    let views = [x.view(), y.view()];
    if !draw.one_in(3) || matches!(expected, Some((_, None))) {
        return conclude!(draw, broadcast(op::Sub, &views[0], &views[1]), expected, 0.5);
    }
    let (mut data, mut wanted) = (x.data.clone(), x.data.clone());
    let found = broadcast_in_place(op::Sub, &mut view_mut(&mut data, &x.layout)?, &views[1]).run();
    let values = expected.filter(|(shape, _)| *shape == x.layout.shape).and_then(|it| it.1);
    assert_eq!(found.is_ok(), values.is_some(), "{views:?}: {found:?}");
    for (index, value) in indices(&x.layout.shape).zip(values.unwrap_or_default()) {
        wanted[x.layout.at(&index)] = value;
    }
    assert_eq!(data, wanted, "{views:?}");
    Some(if found.is_ok() { Verdict::Right } else { Verdict::Refused })
}
