//! Reductions of two or three inputs that broadcast together.

use lanefold::{op, reduce_many, reduce_pair};

use super::draw::{Draw, Tensor};
use super::mask::{Mask, masked};
use super::model::{Layout, broadcast_shape, places, size};
use super::outcome::{Verdict, conclude, expect};

lanefold::reductions! {
    /// Each input has a part of its own, so that their order shows. No built-in op has three.
    many op Mixed {
        types { f32 => { lane: f32, output: f32 } }
        state = V;
        empty = 0.0;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V, y: V, z: V) -> State { sum + x * y + y - 3.0 * z }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> Output { sum.get() }
    }
}

pub fn dot(x: Vec<f32>, y: Vec<f32>) -> f32 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// Inputs, and their layouts in one shape if they broadcast, as they probably do.
type Operands<const N: usize> = ([Tensor<f32>; N], Option<[Layout; N]>);

pub fn operands<const N: usize>(draw: &mut Draw<'_>) -> Option<Operands<N>> {
    let shape = draw.shape();
    let shapes = [(); N].map(|()| draw.shape_within(&shape));
    let all: Option<Vec<_>> = shapes.into_iter().map(|it| draw.numbers(it)).collect();
    let all: [Tensor<f32>; N] = all?.try_into().ok()?;
    let shape = all.iter().try_fold(vec![], |shape, it| broadcast_shape(&shape, &it.layout.shape));
    let layouts =
        shape.map(|shape| all.each_ref().map(|it| it.layout.broadcast_to(&shape).unwrap()));
    Some((all, layouts))
}

pub fn pair(draw: &mut Draw<'_>) -> Option<Verdict> {
    let ([x, y], layouts) = operands(draw)?;
    let axes = draw.axes(x.layout.shape.len().max(y.layout.shape.len()));
    let expected = layouts.and_then(|[in_x, in_y]| {
        let places = places(&axes, in_x.shape.len())?;
        expect(in_x.without(&places).shape, size(&in_x.only(&places).shape)?, |kept| {
            dot(x.elements(&in_x.within(&places, &kept)), y.elements(&in_y.within(&places, &kept)))
        })
    });
    let views = [x.view(), y.view()];
    conclude!(draw, reduce_pair(op::Dot, &views[0], &views[1]).axes(&axes), expected, 0.5)
}

pub fn many(draw: &mut Draw<'_>) -> Option<Verdict> {
    let (inputs, layouts) = operands::<3>(draw)?;
    let shape = &layouts.as_ref().map_or(&inputs[0].layout, |it| &it[0]).shape;
    let (axes, mask) = (draw.axes(shape.len()), Mask::draw(draw, shape)?);
    let expected = layouts.as_ref().and_then(|layouts| {
        let (places, flags) = (places(&axes, shape.len())?, mask.flags(shape)?);
        expect(layouts[0].without(&places).shape, size(&layouts[0].only(&places).shape)?, |kept| {
            let [x, y, z] =
                [0, 1, 2].map(|it| inputs[it].elements(&layouts[it].within(&places, &kept)));
            let passes = flags.elements(&flags.layout.within(&places, &kept));
            let passed = (0..x.len()).filter(|&at| passes[at]);
            passed.map(|at| x[at] * y[at] + y[at] - 3.0 * z[at]).sum::<f32>()
        })
    });
    let ([x, y, z], bools) = (inputs.each_ref().map(Tensor::view), mask.view());
    let call = masked!(reduce_many(Mixed, (&x, &y, &z)).axes(&axes), mask, bools);
    conclude!(draw, call, expected, 0.5)
}
