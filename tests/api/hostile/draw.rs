//! Arguments from bytes: mostly plausible, so that calls get far, and now and then extreme.

use arbitrary::Unstructured;
use lanefold::View;

use super::model::{Layout, places, size};

/// The longest data, and the most terms that the model works through.
pub const MOST: usize = 20_000;

pub struct Draw<'a>(Unstructured<'a>);

/// Data, and the same view of it for the model and for lanefold.
pub struct Tensor<T> {
    pub data: Box<[T]>,
    pub layout: Layout,
}

impl<T: Copy> Tensor<T> {
    pub fn view(&self) -> View<'_, T> {
        let Layout { shape, strides, offset } = &self.layout;
        View::strided(&self.data, shape, strides, *offset).unwrap()
    }

    /// The elements of a part of it, in row-major order.
    pub fn elements(&self, part: &Layout) -> Vec<T> {
        super::model::indices(&part.shape).map(|index| self.data[part.at(&index)]).collect()
    }
}

impl<'a> Draw<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    /// It is 0 once the bytes run out.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0.int_in_range(0..=limit - 1).unwrap()
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    /// `plausible`, or with these `odds` a number near it or near a limit.
    pub fn spoil(&mut self, plausible: usize, odds: usize) -> usize {
        if !self.one_in(odds) {
            return plausible;
        }
        let bits = [16, 31, 32, 40, 61, 62, 63][self.below(7)].min(usize::BITS - 1);
        let anchor = [plausible, 0, 1 << bits, usize::MAX << bits][self.below(4)];
        anchor.wrapping_add(self.below(5)).wrapping_sub(2)
    }

    pub fn spoil_signed(&mut self, plausible: isize, odds: usize) -> isize {
        self.spoil(plausible as usize, odds) as isize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A number of groups, of results to keep, or of elements in a window.
    pub fn count(&mut self) -> usize {
        let most = self.pick(&[4, 4, 20, 70, 256]);
        let count = 1 + self.below(most);
        self.spoil(count, 5)
    }

    /// The `q` of a quantile.
    pub fn fraction(&mut self) -> f64 {
        let inside = [-0.0, 5e-324, 1e-20, 0.1, 1.0 / 3.0, 0.999, 1f64.next_down()];
        let outside = [-5e-324, -1.0, 1f64.next_up(), 50.0, f64::INFINITY, f64::NAN];
        match self.below(16) {
            15 => self.pick(&outside),
            12.. => self.pick(&inside),
            _ => self.below(17) as f64 / 16.0,
        }
    }

    pub fn shape(&mut self) -> Vec<usize> {
        let mut shape = Vec::new();
        for _ in 0..self.below(5) {
            let longest = [3, 3, 6, 20, 70, 600][self.below(6)];
            let len = 1 + self.below(longest);
            shape.push(self.spoil(len, 12));
        }
        for _ in 0..if self.one_in(16) { 28 + self.below(4) } else { 0 } {
            shape.insert(self.below(shape.len() + 1), 1);
        }
        shape
    }

    /// A shape that probably broadcasts to `shape`.
    pub fn shape_within(&mut self, shape: &[usize]) -> Vec<usize> {
        let skipped = if self.one_in(3) { self.below(shape.len() + 1) } else { 0 };
        let each = shape[skipped..]
            .iter()
            .map(|&len| if self.one_in(4) { 1 } else { self.spoil(len, 40) });
        each.collect()
    }

    pub fn axis(&mut self, rank: usize) -> isize {
        let axis = self.below(2 * rank.max(1)) as isize - rank as isize;
        self.spoil_signed(axis, 24)
    }

    /// A shape, and an axis that it probably has.
    pub fn shape_and_axis(&mut self) -> (Vec<usize>, isize) {
        let mut shape = self.shape();
        if shape.is_empty() && !self.one_in(8) {
            shape.push(self.below(2000));
        }
        let axis = self.axis(shape.len());
        (shape, axis)
    }

    pub fn axes(&mut self, rank: usize) -> Vec<isize> {
        (0..self.below(rank.min(3) + 1)).map(|_| self.axis(rank)).collect()
    }

    /// Strides and an offset for `shape`, and a length of data.
    pub fn layout(&mut self, shape: Vec<usize>) -> (Layout, usize) {
        let (mut order, mut strides) =
            (Vec::from_iter((0..shape.len()).rev()), vec![0; shape.len()]);
        if self.one_in(3) && !order.is_empty() {
            order.swap(0, self.below(shape.len()));
        }
        let mut extent = 1usize;
        for axis in order {
            let stride = [extent, extent, extent, extent, extent + 1, 2 * extent, extent / 2, 0]
                [self.below(8)];
            let stride = if shape[axis] > MOST { 0 } else { stride };
            extent = extent.max(stride * shape[axis]).min(4 * MOST);
            let signed = if self.one_in(5) { -(stride as isize) } else { stride as isize };
            strides[axis] = self.spoil_signed(signed, if shape[axis] < 2 { 3 } else { 40 });
        }
        if self.one_in(100) {
            strides.pop();
        }
        let mut layout = Layout { shape, strides, offset: 0 };
        let [below, above] = layout.reach().map(|reach| reach.min(MOST as i128) as usize);
        layout.offset = self.spoil(below, 40);
        (layout, self.spoil(below + above + 1, 40).min(2 * MOST))
    }

    /// `None` if the view is refused, as the model agrees that it must be.
    pub fn tensor<T: Copy>(
        &mut self,
        shape: Vec<usize>,
        element: fn(usize) -> T,
    ) -> Option<Tensor<T>> {
        let ((layout, len), seed) = (self.layout(shape), self.below(256));
        let data: Box<[T]> = (0..len).map(|at| element((at + seed).pow(2) / 3 + at)).collect();
        let view = View::strided(&data, &layout.shape, &layout.strides, layout.offset);
        assert_eq!(view.is_ok(), layout.fits(len), "{layout:?} in {len}: {view:?}");
        view.is_ok().then_some(Tensor { data, layout })
    }

    /// Whole numbers, so small that every sum of them or of their products is exact.
    pub fn numbers(&mut self, shape: Vec<usize>) -> Option<Tensor<f32>> {
        self.tensor(shape, |number| (number % 23) as f32 - 11.0)
    }

    /// Such numbers, often with a few or many that are not finite.
    pub fn floats(&mut self, shape: Vec<usize>) -> Option<Tensor<f32>> {
        let mut tensor = self.numbers(shape)?;
        for odd in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            if self.one_in(if odd.is_nan() { 3 } else { 8 }) {
                let step = self.pick(&[1, 2, 3, 7, 50, 1000]);
                tensor
                    .data
                    .iter_mut()
                    .skip(self.below(step))
                    .step_by(step)
                    .for_each(|it| *it = odd);
            }
        }
        Some(tensor)
    }

    /// Changes both forms of a view in the same way, unless both refuse.
    pub fn change<'v>(&mut self, view: View<'v, f32>, layout: Layout) -> (View<'v, f32>, Layout) {
        let (rank, axis) = (layout.shape.len(), self.axis(layout.shape.len()));
        let (changed, expected) = match self.below(4) {
            0 => {
                let len = places(&[axis], rank).map_or(0, |it| layout.shape[it[0]]);
                let (start, end) = (self.below(len.min(3) + 1), len - self.below(len.min(3) + 1));
                let (range, step) =
                    ([start, end].map(|it| self.spoil(it, 8)), self.below(7) as isize - 3);
                let step = self.spoil_signed(step, 4);
                (
                    view.slice_axis(axis, range[0]..range[1], step),
                    layout.slice_axis(axis, range, step),
                )
            }
            1 => {
                let axes =
                    Vec::from_iter((0..rank as isize).rev().map(|it| self.spoil_signed(it, 16)));
                (view.permute(&axes), places(&axes, rank).map(|places| layout.only(&places)))
            }
            2 => {
                let wanted =
                    Vec::from_iter([2].iter().chain(&layout.shape).map(|&len| self.spoil(len, 4)));
                (view.broadcast_to(&wanted), layout.broadcast_to(&wanted))
            }
            _ => {
                let expected = places(&[axis], rank + 1).map(|places| {
                    let mut longer = layout.clone();
                    longer.shape.insert(places[0], 1);
                    longer.strides.insert(places[0], 0);
                    longer
                });
                (view.insert_axis(axis), expected.filter(|it| size(&it.shape).is_some()))
            }
        };
        let shapes =
            (changed.as_ref().ok().map(View::shape), expected.as_ref().map(|it| &it.shape[..]));
        assert_eq!(shapes.0, shapes.1, "{layout:?}: {changed:?}");
        changed.ok().zip(expected).unwrap_or((view, layout))
    }
}
