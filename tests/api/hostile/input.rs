//! One input with its mask, and the terms of each result of it.

use super::draw::{Draw, Tensor};
use super::mask::Mask;
use super::model::{Layout, indices, places, size};
use super::outcome::{Expected, expect};
use super::terms::Terms;

pub struct Input {
    pub x: Tensor<f32>,
    pub mask: Mask,
}

impl Input {
    pub fn draw(draw: &mut Draw<'_>, shape: Vec<usize>) -> Option<Self> {
        let x = draw.floats(shape)?;
        Some(Self { mask: Mask::draw(draw, &x.layout.shape)?, x })
    }

    /// The length of an axis, or 0 if there is no such axis.
    pub fn len_of(&self, axis: isize) -> usize {
        self.lengths_of(&[axis]).first().copied().unwrap_or(0)
    }

    /// The lengths of some axes, or none if those are not valid.
    pub fn lengths_of(&self, axes: &[isize]) -> Vec<usize> {
        let layout = &self.x.layout;
        layout.only(&places(axes, layout.shape.len()).unwrap_or_default()).shape
    }

    /// With `skips_repeats`, the first of an axis that repeats one element stands for all.
    pub fn along(&self, axes: &[isize], keeps_dims: bool, skips_repeats: bool) -> Expected<Terms> {
        let Tensor { data, layout } = &self.x;
        let (mut places, flags) =
            (places(axes, layout.shape.len())?, self.mask.flags(&layout.shape)?);
        places.sort_unstable();
        let lengths = layout.only(&places).shape;
        let walked = Vec::from_iter(places.iter().map(|&it| {
            let repeats = layout.strides[it] == 0 && flags.layout.strides[it] == 0;
            layout.shape[it].min(if skips_repeats && repeats { 1 } else { usize::MAX })
        }));
        let repeats = size(&lengths)? / size(&walked)?.max(1);
        let (mut shape, each) = expect(layout.without(&places).shape, size(&walked)?, |kept| {
            let [values, passing] = [layout, &flags.layout].map(|it| it.within(&places, &kept));
            let number =
                |index: &[usize]| index.iter().zip(&lengths).fold(0, |n, (at, len)| n * len + at);
            let passed = indices(&walked).filter(|index| flags.data[passing.at(index)]);
            let each = passed.map(|index| (number(&index), data[values.at(&index)]));
            Terms { each: each.collect(), repeats }
        })?;
        places.iter().filter(|_| keeps_dims).for_each(|&place| shape.insert(place, 1));
        Some((shape, each))
    }

    /// Cuts `axis` into `count` parts, each of which takes about `work` steps of the model. `part` gives the index and
    /// the position on the axis of each of one's elements.
    pub fn cut<P: Iterator<Item = (usize, usize)>>(
        &self,
        axis: isize,
        (count, work): (usize, usize),
        part: impl Fn(usize) -> P,
    ) -> Expected<Terms> {
        let Tensor { data, layout } = &self.x;
        let (place, flags) =
            (places(&[axis], layout.shape.len())?, self.mask.flags(&layout.shape)?);
        let mut shape = layout.shape.clone();
        shape[place[0]] = count;
        expect(shape, work, |mut index| {
            let part = part(index.remove(place[0]));
            let [line, passing] = [layout, &flags.layout].map(|it| it.within(&place, &index));
            // The views are valid, so nothing here can overflow.
            let at = |line: &Layout, at: usize| {
                (line.offset as isize + at as isize * line.strides[0]) as usize
            };
            let passed = part.filter(|it| flags.data[at(&passing, it.1)]);
            Terms { each: passed.map(|it| (it.0, data[at(&line, it.1)])).collect(), repeats: 1 }
        })
    }
}
