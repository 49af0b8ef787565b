//! The documented rules of shapes and strides, in arithmetic that cannot overflow.

/// The number of elements, if the shape is within the limits.
pub fn size(shape: &[usize]) -> Option<usize> {
    let without_zeros =
        shape.iter().fold(1u128, |size, &len| size.saturating_mul(len.max(1) as u128));
    (shape.len() <= 32 && without_zeros <= isize::MAX as u128).then(|| shape.iter().product())
}

/// Every index, in row-major order.
pub fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..size(shape).unwrap()).map(move |mut number| {
        let mut index = vec![0; shape.len()];
        for (at, &len) in index.iter_mut().zip(shape).rev() {
            (*at, number) = (number % len, number / len);
        }
        index
    })
}

/// The places of `axes`, if each is in range and none is repeated.
pub fn places(axes: &[isize], rank: usize) -> Option<Vec<usize>> {
    let mut places = Vec::new();
    for &axis in axes {
        let place = usize::try_from(axis as i128 + if axis < 0 { rank as i128 } else { 0 }).ok()?;
        if place >= rank || places.contains(&place) {
            return None;
        }
        places.push(place);
    }
    Some(places)
}

pub fn broadcast_shape(x: &[usize], y: &[usize]) -> Option<Vec<usize>> {
    let len = |shape: &[usize], back: usize| shape.iter().rev().nth(back).copied().unwrap_or(1);
    let each = (0..x.len().max(y.len())).rev().map(|back| match (len(x, back), len(y, back)) {
        (1, len) | (len, 1) => Some(len),
        (x, y) => (x == y).then_some(x),
    });
    each.collect::<Option<Vec<_>>>().filter(|shape| size(shape).is_some())
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub offset: usize,
}

impl Layout {
    /// How far below and above the offset its elements reach.
    pub fn reach(&self) -> [i128; 2] {
        let steps = self.shape.iter().zip(&self.strides);
        let reaches = steps.map(|(&len, &stride)| len.saturating_sub(1) as i128 * stride as i128);
        [-1, 1]
            .map(|side| reaches.clone().map(|it| (side * it).max(0)).fold(0, i128::saturating_add))
    }

    pub fn fits(&self, len: usize) -> bool {
        let ([below, above], offset) = (self.reach(), self.offset as i128);
        self.strides.len() == self.shape.len()
            && match size(&self.shape) {
                None => false,
                Some(0) => self.offset <= len,
                Some(_) => below <= offset && above < len as i128 - offset,
            }
    }

    /// Where an element is in the data.
    pub fn at(&self, index: &[usize]) -> usize {
        let steps =
            index.iter().zip(&self.strides).map(|(&at, &stride)| at as i128 * stride as i128);
        (self.offset as i128 + steps.sum::<i128>()).try_into().unwrap()
    }

    /// The axes at `places`, in that order.
    pub fn only(&self, places: &[usize]) -> Self {
        let (shape, strides) = places.iter().map(|&it| (self.shape[it], self.strides[it])).unzip();
        Self { shape, strides, offset: self.offset }
    }

    /// The other axes.
    pub fn without(&self, places: &[usize]) -> Self {
        self.only(&Vec::from_iter((0..self.shape.len()).filter(|place| !places.contains(place))))
    }

    /// The axes at `places`, at one index of the others.
    pub fn within(&self, places: &[usize], others: &[usize]) -> Self {
        let offset = if self.shape.contains(&0) { 0 } else { self.without(places).at(others) };
        Self { offset, ..self.only(places) }
    }

    pub fn broadcast_to(&self, shape: &[usize]) -> Option<Self> {
        broadcast_shape(&self.shape, shape).filter(|both| both == shape)?;
        let own =
            self.shape.iter().zip(&self.strides).map(|(&len, &it)| if len == 1 { 0 } else { it });
        let strides = std::iter::repeat_n(0, shape.len() - self.shape.len()).chain(own).collect();
        Some(Self { shape: shape.to_vec(), strides, offset: self.offset })
    }

    pub fn slice_axis(&self, axis: isize, [start, end]: [usize; 2], step: isize) -> Option<Self> {
        let (place, mut sliced) = (places(&[axis], self.shape.len())?[0], self.clone());
        if start > end || end > self.shape[place] || step == 0 {
            return None;
        }
        sliced.shape[place] = (end - start).div_ceil(step.unsigned_abs());
        // A stride that does not fit reaches no second element.
        sliced.strides[place] = self.strides[place].checked_mul(step).unwrap_or(0);
        if !sliced.shape.contains(&0) {
            sliced.offset = self.only(&[place]).at(&[if step > 0 { start } else { end - 1 }]);
        }
        Some(sliced)
    }
}
