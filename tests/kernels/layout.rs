//! The layouts that are tested, and their elements by plain index arithmetic.

use proptest::collection::vec;
use proptest::prelude::*;

/// A view, and which of its axes are reduced.
#[derive(Clone, Debug)]
pub struct Layout {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub reduced: Vec<bool>,
}

impl Layout {
    pub fn strided(shape: &[usize], strides: &[isize], axes: &[usize]) -> Self {
        let reduced = (0..shape.len()).map(|axis| axes.contains(&axis)).collect();
        Self { shape: shape.to_vec(), strides: strides.to_vec(), reduced }
    }

    pub fn packed(shape: &[usize], axes: &[usize]) -> Self {
        let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>() as isize;
        Self::strided(shape, &(0..shape.len()).map(stride).collect::<Vec<_>>(), axes)
    }

    /// The length and stride of the reduced axes, or of the kept ones.
    pub fn axes(&self, reduced: bool) -> Vec<(usize, isize)> {
        let axes = (0..self.shape.len()).filter(|&axis| self.reduced[axis] == reduced);
        axes.map(|axis| (self.shape[axis], self.strides[axis])).collect()
    }

    pub fn reduced_axes(&self) -> Vec<isize> {
        (0..).zip(&self.reduced).filter(|(_, reduced)| **reduced).map(|(axis, _)| axis).collect()
    }

    fn reach(&self, side: fn(isize) -> isize) -> usize {
        let axes = self.shape.iter().zip(&self.strides);
        axes.map(|(&len, &stride)| len.saturating_sub(1) * side(stride).unsigned_abs()).sum()
    }

    /// The offset that puts the lowest element at index 0.
    pub fn offset(&self) -> usize {
        self.reach(|stride| stride.min(0))
    }

    /// The length of data that ends with the highest element.
    pub fn span(&self) -> usize {
        self.reach(|stride| stride) + 1
    }
}

/// The offset of every index over `axes`, in row-major order.
pub fn offsets(axes: &[(usize, isize)]) -> Vec<isize> {
    axes.iter().fold(vec![0], |outer, &(len, stride)| {
        outer
            .iter()
            .flat_map(|base| (0..len as isize).map(move |index| base + index * stride))
            .collect()
    })
}

/// How an axis lies relative to those inside it.
#[derive(Clone, Copy, Debug)]
enum Spacing {
    Packed,
    Padded(usize),
    Stepped(usize),
    Broadcast,
    Overlapping,
}

#[derive(Clone, Copy, Debug)]
struct AxisChoice {
    len: usize,
    spacing: Spacing,
    reversed: bool,
    reduced: bool,
    order: u8,
}

fn axis_choice() -> impl Strategy<Value = AxisChoice> {
    let len = prop_oneof![1 => Just(0usize), 40 => 1..6usize, 25 => 6..40usize, 20 => 40..300usize, 14 => 300..40_000usize];
    let spacing = prop_oneof![
        14 => Just(Spacing::Packed),
        3 => (1..6usize).prop_map(Spacing::Padded),
        2 => (2..4usize).prop_map(Spacing::Stepped),
        1 => Just(Spacing::Broadcast),
        1 => Just(Spacing::Overlapping),
    ];
    let order = prop_oneof![Just(0), any::<u8>()];
    (len, spacing, prop::bool::weighted(0.2), prop::bool::weighted(0.6), order).prop_map(
        |(len, spacing, reversed, reduced, order)| AxisChoice {
            len,
            spacing,
            reversed,
            reduced,
            order,
        },
    )
}

/// Random layouts of up to five axes and `max_size` elements. If `fill`, one axis is stretched to
/// make them more than half that size.
pub fn layouts(max_size: usize, fill: bool) -> impl Strategy<Value = Layout> {
    (vec(axis_choice(), usize::from(fill)..=5), any::<usize>()).prop_map(
        move |(mut axes, stretched)| {
            let size = |axes: &[AxisChoice]| {
                axes.iter().map(|axis| axis.len.max(1) as u128).product::<u128>()
            };
            while size(&axes) > max_size as u128 {
                axes.iter_mut().max_by_key(|axis| axis.len).unwrap().len /= 2;
            }
            if fill {
                axes.iter_mut().for_each(|axis| axis.len = axis.len.max(1));
                let (index, factor) = (stretched % axes.len(), max_size / size(&axes) as usize);
                axes[index].len *= factor;
            }
            let (mut extent, mut placed) = (1, Vec::new());
            for axis in axes {
                let stride = match axis.spacing {
                    Spacing::Packed => extent,
                    Spacing::Padded(gap) => extent + gap.min(extent),
                    Spacing::Stepped(step) if placed.is_empty() => step,
                    Spacing::Stepped(_) => extent,
                    Spacing::Broadcast => 0,
                    Spacing::Overlapping => extent.div_ceil(3),
                };
                extent = (stride * axis.len).max(extent + stride * axis.len.saturating_sub(1));
                placed.insert(
                    0,
                    (axis, if axis.reversed { -(stride as isize) } else { stride as isize }),
                );
            }
            placed.sort_by_key(|(axis, _)| axis.order);
            Layout {
                shape: placed.iter().map(|(axis, _)| axis.len).collect(),
                strides: placed.iter().map(|&(_, stride)| stride).collect(),
                reduced: placed.iter().map(|(axis, _)| axis.reduced).collect(),
            }
        },
    )
}
