//! The layouts of two inputs, and which of their elements meet, by plain index arithmetic.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::layout::{Layout, layouts, offsets};
use crate::masks::mix;

/// Two views. Their reduced axes are the same ones, counted from the end.
#[derive(Clone, Debug)]
pub struct Layouts {
    pub inputs: [Layout; 2],
    pub all_pairs: bool,
}

/// Where the elements of each result are in both inputs.
pub struct Meetings {
    pub shape: Vec<usize>,
    pub firsts: Vec<[isize; 2]>,
    pub within: Vec<[isize; 2]>,
}

impl Layouts {
    pub fn along(x: Layout, y: Layout) -> Self {
        Self { inputs: [x, y], all_pairs: false }
    }

    /// Row-major lists of `rows` and `columns` sub-arrays of `len`.
    pub fn table(rows: usize, columns: usize, len: usize) -> Self {
        Self {
            inputs: [rows, columns].map(|count| Layout::packed(&[count, len], &[1])),
            all_pairs: true,
        }
    }

    fn longer(&self) -> &Layout {
        self.inputs.iter().max_by_key(|layout| layout.shape.len()).unwrap()
    }

    pub fn axes(&self) -> Vec<isize> {
        let layout = self.longer();
        layout.reduced_axes().iter().map(|axis| axis - layout.shape.len() as isize).collect()
    }

    /// Both inputs, with the shape that they broadcast to.
    pub fn broadcast(&self) -> [Layout; 2] {
        let (reduced, rank) = (&self.longer().reduced, self.longer().shape.len());
        let axis = |layout: &Layout, index: usize| match (index + layout.shape.len())
            .checked_sub(rank)
        {
            Some(own) if layout.shape[own] != 1 => Some((layout.shape[own], layout.strides[own])),
            _ => None,
        };
        let len =
            |index| self.inputs.iter().find_map(|layout| axis(layout, index)).map_or(1, |it| it.0);
        self.inputs.each_ref().map(|layout| Layout {
            shape: (0..rank).map(len).collect(),
            strides: (0..rank).map(|index| axis(layout, index).map_or(0, |it| it.1)).collect(),
            reduced: reduced.clone(),
        })
    }

    pub fn meetings(&self) -> Meetings {
        let inputs = if self.all_pairs { self.inputs.clone() } else { self.broadcast() };
        let [kept, reduced] =
            [false, true].map(|kind| inputs.each_ref().map(|it| offsets(&it.axes(kind))));
        let in_step = |[x, y]: &[Vec<isize>; 2]| x.iter().zip(y).map(|(&x, &y)| [x, y]).collect();
        let firsts = if self.all_pairs {
            kept[0].iter().flat_map(|&x| kept[1].iter().map(move |&y| [x, y])).collect()
        } else {
            in_step(&kept)
        };
        let sides = &inputs[..1 + usize::from(self.all_pairs)];
        let shape = sides.iter().flat_map(|it| it.axes(false)).map(|(len, _)| len).collect();
        Meetings { shape, firsts, within: in_step(&reduced) }
    }
}

/// Strides of any order, direction and spacing for `shape`, or mostly row-major ones.
pub fn arranged(shape: Vec<usize>, reduced: Vec<bool>, seed: usize, may_repeat: bool) -> Layout {
    let chance =
        |number: usize, in_8: usize| !mix(seed).is_multiple_of(2) && mix(seed + number) % 8 < in_8;
    let mut order = Vec::from_iter((0..shape.len()).rev());
    if chance(1, 5) {
        order.sort_by_key(|axis| mix(seed + 10 + axis));
    }
    let (mut strides, mut size) = (vec![0; shape.len()], if chance(2, 1) { 2 } else { 1 });
    for axis in order.into_iter().filter(|&axis| !(may_repeat && chance(20 + axis, 1))) {
        strides[axis] = if chance(30 + axis, 2) { -size } else { size };
        size = size * shape[axis].max(1) as isize + isize::from(chance(40 + axis, 2));
    }
    Layout { shape, strides, reduced }
}

/// A random layout, and one that lies the same way or any other, and may broadcast. Either may be `x`.
pub fn along_axes(max_size: usize, fill: bool) -> impl Strategy<Value = Layouts> {
    (layouts(max_size, fill), 0..1usize << 30).prop_map(|(mut lead, seed)| {
        let mut other = lead.clone();
        for axis in 0..lead.shape.len() {
            match (mix(seed) % 2, mix(seed + 1 + axis) % 8) {
                (0, 0..3) => other.shape[axis] = 1,
                (0, 3) if lead.shape[axis] < 1000 => lead.shape[axis] = 1,
                _ => {}
            }
        }
        if mix(seed + 7).is_multiple_of(2) {
            other = arranged(other.shape, other.reduced, seed + 50, true);
        }
        while other.shape.first() == Some(&1) {
            (_, _, _) = (other.shape.remove(0), other.strides.remove(0), other.reduced.remove(0));
        }
        if mix(seed + 8).is_multiple_of(2) {
            Layouts::along(lead, other)
        } else {
            Layouts::along(other, lead)
        }
    })
}

/// Random lists of sub-arrays, whose pairs have up to about `max_terms` terms in all.
pub fn all_pairs(max_terms: usize) -> impl Strategy<Value = Layouts> {
    let count = prop_oneof![1 => Just(0usize), 8 => 1..3usize, 30 => 3..20usize, 20 => 20..150usize, 5 => 500..1200usize];
    let len = prop_oneof![1 => Just(0usize), 20 => 1..9usize, 20 => 9..140usize, 8 => 500..1700usize, 3 => 4000..9000usize];
    let pattern = prop_oneof![6 => Just(vec![true]), 4 => vec(any::<bool>(), 0..4)];
    ([count.clone(), count, len], pattern, 0..1usize << 30).prop_map(
        move |(mut sizes, pattern, seed)| {
            while sizes.iter().product::<usize>() > max_terms {
                let cut =
                    if sizes[0].max(sizes[1]) > 9 { usize::from(sizes[1] > sizes[0]) } else { 2 };
                sizes[cut] /= 2;
            }
            // One axis of each kind takes most of its size.
            let lengths = |size: usize, count: usize, seed: usize| {
                let mut lengths = Vec::from_iter((0..count).map(|axis| 1 + mix(seed + axis) % 3));
                if count > 0 {
                    lengths[mix(seed + 5) % count] = 1;
                    lengths[mix(seed + 5) % count] = size.div_ceil(lengths.iter().product());
                }
                lengths.into_iter()
            };
            let inputs = [0, 1].map(|side| {
                let (own, reduced_count) =
                    (seed + 100 * (1 + side), pattern.iter().filter(|&&it| it).count());
                let reduced =
                    [vec![false; [1, 1, 1, 1, 2, 2, 0][mix(own + 9) % 7]], pattern.clone()]
                        .concat();
                let mut each = [
                    lengths(sizes[side], reduced.len() - reduced_count, own),
                    lengths(sizes[2], reduced_count, seed),
                ];
                let shape =
                    reduced.iter().map(|&kind| each[usize::from(kind)].next().unwrap()).collect();
                arranged(shape, reduced, own + 10, true)
            });
            Layouts { inputs, all_pairs: true }
        },
    )
}
