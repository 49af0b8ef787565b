//! Where the elements of a case lie.

use lanefold::{Element, View, ViewMut};

#[derive(Clone)]
pub struct Layout {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
}

impl Layout {
    pub fn new(shape: &[usize], strides: &[isize]) -> Self {
        Self { shape: shape.to_vec(), strides: strides.to_vec() }
    }

    /// Row-major, with no gaps.
    pub fn packed(shape: &[usize]) -> Self {
        let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>() as isize;
        Self::new(shape, &Vec::from_iter((0..shape.len()).map(stride)))
    }

    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// How far each axis reaches, up or down.
    fn reaches(&self) -> impl Iterator<Item = isize> {
        self.shape.iter().zip(&self.strides).map(|(&len, stride)| (len as isize - 1) * stride)
    }

    /// The index of the first element.
    pub fn offset(&self) -> usize {
        self.reaches().map(|reach| reach.min(0).unsigned_abs()).sum()
    }

    /// The elements that the data must have.
    pub fn span(&self) -> usize {
        1 + self.reaches().map(isize::unsigned_abs).sum::<usize>()
    }

    pub fn view<'a, T: Element>(&self, data: &'a [T]) -> View<'a, T> {
        View::strided(data, &self.shape, &self.strides, self.offset()).unwrap()
    }

    pub fn view_mut<'a>(&self, data: &'a mut [f32]) -> ViewMut<'a, f32> {
        ViewMut::strided(data, &self.shape, &self.strides, self.offset()).unwrap()
    }
}
