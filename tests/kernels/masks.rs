//! The mask that a masked op gets for a layout. Its flags follow from the shape alone.

use lanefold::{Bitmap, View};

use crate::layout::{Layout, offsets};

/// Flags, and how they lie in memory.
pub struct Mask {
    flags: Vec<bool>,
    /// With the input's shape.
    pub layout: Layout,
    /// The index of the first logical flag.
    offset: usize,
    /// For some 1-D inputs, the same flags as bits, and the number of the first.
    bits: Option<(Vec<u8>, usize)>,
}

pub fn mix(number: usize) -> usize {
    let mixed = (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33) as usize
}

impl Mask {
    pub fn new(input: &Layout) -> Self {
        let (seed, rank) =
            (input.shape.iter().fold(0, |seed, len| mix(seed + len)), input.shape.len());
        let is_repeated =
            |axis: usize| mix(seed + 1).is_multiple_of(3) && mix(seed + 9 + axis).is_multiple_of(2);
        let lengths: Vec<_> =
            (0..rank).map(|axis| if is_repeated(axis) { 1 } else { input.shape[axis] }).collect();

        // Most masks lie as their input does, some are row-major, and some have gaps.
        let (arrangement, mut order) = (mix(seed + 2) % 5, Vec::from_iter((0..rank).rev()));
        if arrangement > 0 {
            order.sort_by_key(|&axis| input.strides[axis].unsigned_abs());
        }
        let (mut strides, mut size) = (vec![0; rank], if arrangement == 1 { 2 } else { 1 });
        for axis in order.into_iter().filter(|&axis| !is_repeated(axis)) {
            strides[axis] = if arrangement > 0 && input.strides[axis] < 0 { -size } else { size };
            size *= lengths[axis] as isize;
        }
        let layout = Layout { strides, ..input.clone() };

        let in_1000 = [0, 2, 300, 500, 500, 900, 998, 1000][mix(seed + 3) % 8];
        let places = offsets(&Vec::from_iter(lengths.into_iter().zip(layout.strides.clone())));
        let (mut flags, offset) = (vec![true; layout.span()], layout.offset());
        for (number, place) in places.into_iter().enumerate() {
            flags[offset.wrapping_add_signed(place)] = mix(seed + number) % 1000 < in_1000;
        }

        let bits = (rank == 1 && mix(seed + 4).is_multiple_of(2)).then(|| {
            let first = mix(seed + 5) % 19;
            let mut bytes = vec![u8::MAX; (first + input.shape[0]).div_ceil(8)];
            for (bit, place) in (first..).zip(offsets(&[(input.shape[0], layout.strides[0])])) {
                bytes[bit / 8] ^= u8::from(!flags[offset.wrapping_add_signed(place)]) << (bit % 8);
            }
            (bytes, first)
        });
        Self { flags, layout, offset, bits }
    }

    /// The flag this far from the first logical one.
    pub fn at(&self, place: isize) -> bool {
        self.flags[self.offset.wrapping_add_signed(place)]
    }

    pub fn view(&self) -> View<'_, bool> {
        View::strided(&self.flags, &self.layout.shape, &self.layout.strides, self.offset).unwrap()
    }

    pub fn bitmap(&self) -> Option<Bitmap<'_>> {
        self.bits.as_ref().map(|(bytes, first)| Bitmap::new(bytes, *first))
    }
}
