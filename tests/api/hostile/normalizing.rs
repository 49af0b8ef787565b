//! `LayerNorm`, into an output or in place, with its operands and its statistics.

use lanefold::{normalize, normalize_in_place, op};

use super::draw::{Draw, Tensor};
use super::input::Input;
use super::mask::masked;
use super::model::places;
use super::ops::FILLER;
use super::outcome::{
    Expected, Verdict, check_written, compare, conclude, expect, finished, view_mut,
};
use super::terms::Terms;
use super::wanted::{Near, U};

struct Arguments {
    input: Input,
    eps: f64,
    /// Without any, lines lie along the last axis, if there is one.
    axes: Option<Vec<isize>>,
    keeps_dims: bool,
    scale_and_shift: [Option<Tensor<f32>>; 2],
}

/// The mean and the variance.
type Moments = (Near, Near);

fn moments(terms: Terms) -> Moments {
    let mean_of = |term: &dyn Fn(f64) -> f64| {
        terms.each.iter().map(|it| term(it.1.into())).sum::<f64>() / terms.each.len() as f64
    };
    let mean = mean_of(&|x| x);
    let variance = mean_of(&|x| (x - mean).powi(2));
    (
        Near { value: mean, within: 128.0 * U * mean_of(&f64::abs) },
        Near { value: variance, within: 160.0 * U * variance },
    )
}

impl Arguments {
    fn draw(draw: &mut Draw<'_>) -> Option<Self> {
        let shape = draw.shape();
        let odd = [5e-324, 1e300, -5e-324, -1.0, f64::INFINITY, f64::NAN];
        let eps = if draw.one_in(10) { draw.pick(&odd) } else { draw.pick(&[0.0, 1e-5, 3.0]) };
        let axes = (!draw.one_in(3)).then(|| draw.axes(shape.len()));
        let mut scale_and_shift = [None, None];
        for operand in &mut scale_and_shift {
            if draw.one_in(2) {
                let shape = draw.shape_within(&shape);
                *operand = Some(draw.numbers(shape)?);
            }
        }
        Some(Self {
            input: Input::draw(draw, shape)?,
            eps,
            axes,
            keeps_dims: draw.one_in(4),
            scale_and_shift,
        })
    }

    /// The results, and the statistics.
    fn expected(&self) -> Option<(Expected<Near>, Expected<Moments>)> {
        let Input { x, mask } = &self.input;
        let shape = &x.layout.shape;
        let axes = self.axes.as_deref().unwrap_or(if shape.is_empty() { &[] } else { &[-1] });
        (self.eps.is_finite() && self.eps >= 0.0).then_some(())?;
        let (places, flags) = (places(axes, shape.len())?, mask.flags(shape)?);
        let [scale, shift] = self.scale_and_shift.each_ref().map(|operand| match operand {
            Some(it) => it.layout.broadcast_to(shape).map(|layout| Some((&it.data, layout))),
            None => Some(None),
        });
        let operands = [scale?, shift?];
        let statistics = finished(self.input.along(axes, self.keeps_dims, false), moments)?;
        let results = expect(shape.clone(), 1, |index| {
            if !flags.data[flags.layout.at(&index)] {
                return 0.0.into();
            }
            let kept = (0..shape.len()).filter(|place| !places.contains(place));
            let line = kept.fold(0, |line, place| line * shape[place] + index[place]);
            let (mean, variance) = statistics.1.as_ref().unwrap()[line];
            let deviation = f64::from(x.data[x.layout.at(&index)]) - mean.value;
            let y = if variance.value == 0.0 {
                0.0
            } else {
                deviation / (variance.value + self.eps).sqrt()
            };
            let operand = |which: usize| {
                operands[which].as_ref().map(|(data, layout)| f64::from(data[layout.at(&index)]))
            };
            let (scale, shift) = (operand(0).unwrap_or(1.0), operand(1).unwrap_or(0.0));
            // The scale and the shift each add a rounding to the op's own bound.
            let value = y * scale + shift;
            Near { value, within: U * ((96.0 + 97.0 * y.abs()) * scale.abs() + value.abs()) }
        });
        Some((results, Some(statistics)))
    }
}

/// Binds `$call` to `$start` with all of its steps, which both builders have.
macro_rules! with_steps {
    ($call:ident = $start:expr, $arguments:ident) => {
        let operands =
            $arguments.scale_and_shift.each_ref().map(|it| it.as_ref().map(Tensor::view));
        let bools = $arguments.input.mask.view();
        let call = masked!($start, $arguments.input.mask, bools);
        let call = if let Some(axes) = &$arguments.axes { call.axes(axes) } else { call };
        let call = if let Some(scale) = &operands[0] { call.scale(scale) } else { call };
        let call = if let Some(shift) = &operands[1] { call.shift(shift) } else { call };
        let $call = if $arguments.keeps_dims { call.keep_dims() } else { call };
    };
}

pub fn normalizing(draw: &mut Draw<'_>) -> Option<Verdict> {
    let arguments = Arguments::draw(draw)?;
    let (view, (results, statistics)) =
        (arguments.input.x.view(), arguments.expected().unwrap_or_default());
    with_steps!(call = normalize(op::LayerNorm { eps: arguments.eps }, &view), arguments);
    if matches!(statistics, Some((_, None))) || draw.one_in(2) {
        return conclude!(draw, call, results, FILLER.0);
    }
    let (plan, found) = (call.to_string(), call.run_with_statistics());
    compare(statistics, &plan, || found.clone().map(|it| it.1));
    Some(compare(results, &plan, || found.map(|it| it.0)))
}

pub fn in_place(draw: &mut Draw<'_>) -> Option<Verdict> {
    let arguments = Arguments::draw(draw)?;
    let (x, mut data) = (&arguments.input.x, arguments.input.x.data.clone());
    let mut view = view_mut(&mut data, &x.layout)?;
    let (results, statistics) = arguments.expected().unwrap_or_default();
    with_steps!(
        call = normalize_in_place(op::LayerNorm { eps: arguments.eps }, &mut view),
        arguments
    );
    let plan = call.to_string();
    let verdict = if matches!(results, Some((_, None))) {
        Verdict::Planned
    } else if matches!(statistics, Some((_, None))) || draw.one_in(2) {
        let found = call.run();
        assert_eq!(found.is_ok(), results.is_some(), "{plan}: {found:?}");
        if found.is_ok() { Verdict::Right } else { Verdict::Refused }
    } else {
        compare(statistics, &plan, || call.run_with_statistics())
    };
    check_written(
        [&x.data, &data],
        (&x.layout, results.and_then(|it| it.1).unwrap_or_default()),
        &plan,
    );
    Some(verdict)
}
