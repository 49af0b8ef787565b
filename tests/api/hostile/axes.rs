//! Reductions along axes, of views that may have been changed.

use lanefold::reduce;

use super::draw::{Draw, Tensor};
use super::input::Input;
use super::mask::Mask;
use super::ops::{Choice, Ops, check_aggregate};
use super::outcome::Verdict;

pub fn axes(draw: &mut Draw<'_>, ops: Ops) -> Option<Verdict> {
    let (choice, shape) = (Choice::draw(draw, ops), draw.shape());
    let x = draw.floats(shape)?;
    let (view, layout) = (0..draw.below(3))
        .fold((x.view(), x.layout.clone()), |(view, layout), _| draw.change(view, layout));
    let (axes, mask) = (draw.axes(layout.shape.len()), Mask::draw(draw, &layout.shape)?);
    let (input, keeps_dims) =
        (Input { x: Tensor { data: x.data.clone(), layout }, mask }, draw.one_in(4));

    let is_refused = choice.refuses_empty_axis() && input.lengths_of(&axes).contains(&0);
    let terms = input.along(&axes, keeps_dims, choice.skips_repeats()).filter(|_| !is_refused);
    check_aggregate!(draw, choice, input, terms, |op| {
        let call = reduce(op, &view).axes(&axes);
        if keeps_dims { call.keep_dims() } else { call }
    })
}
