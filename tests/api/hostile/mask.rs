//! Masks of either kind, which may not fit their input.

use lanefold::View;

use super::draw::{Draw, Tensor};
use super::model::{Layout, size};

pub enum Mask {
    None,
    Bools(Tensor<bool>),
    Bits(Box<[u8]>, usize),
}

impl Mask {
    pub fn draw(draw: &mut Draw<'_>, input: &[usize]) -> Option<Self> {
        Some(match draw.below(4) {
            2 => {
                let shape = draw.shape_within(input);
                Self::bools(draw, shape)?
            }
            3 if input.len() == 1 || draw.one_in(8) => Self::bits(draw, size(input)?),
            _ => Self::None,
        })
    }

    pub fn bools(draw: &mut Draw<'_>, shape: Vec<usize>) -> Option<Self> {
        draw.tensor(shape, |number| number % 3 > 0).map(Self::Bools)
    }

    /// A bitmap that probably has `count` bits.
    pub fn bits(draw: &mut Draw<'_>, count: usize) -> Self {
        let offset = draw.below(20);
        let len = draw.spoil((count.min(1 << 12) + offset).div_ceil(8), 10).min(1 << 10);
        Self::Bits((0..len).map(|at| (at * 37 + offset) as u8).collect(), draw.spoil(offset, 10))
    }

    /// A call borrows this, so it must be made first.
    pub fn view(&self) -> Option<View<'_, bool>> {
        if let Self::Bools(flags) = self { Some(flags.view()) } else { None }
    }

    /// Its flags in the input's shape, if it fits that.
    pub fn flags(&self, shape: &[usize]) -> Option<Tensor<bool>> {
        let (data, layout) = match self {
            Self::None => ([true].into(), Layout { shape: vec![], strides: vec![], offset: 0 }),
            Self::Bools(Tensor { data, layout }) => (data.clone(), layout.clone()),
            Self::Bits(bytes, offset) => {
                let bits = (0..8 * bytes.len()).map(|bit| bytes[bit / 8] >> (bit % 8) & 1 == 1);
                let layout = Layout { shape: shape.to_vec(), strides: vec![1], offset: *offset };
                (bits.collect(), layout.fits(8 * bytes.len()).then_some(layout)?)
            }
        };
        Some(Tensor { data, layout: layout.broadcast_to(shape)? })
    }
}

/// Evaluates `$with` for a mask of either kind, or else `$without`. `$bools` is the mask's view.
macro_rules! with_mask {
    ($mask:expr, $bools:ident, |$it:ident| $with:expr, $without:expr) => {
        match (&$mask, &$bools) {
            (_, Some($it)) => $with,
            ($crate::hostile::mask::Mask::Bits(bytes, offset), _) => {
                let $it = lanefold::Bitmap::new(bytes, *offset);
                $with
            }
            _ => $without,
        }
    };
}

macro_rules! masked {
    ($call:expr, $mask:expr, $bools:ident) => {{
        let call = $call;
        $crate::hostile::mask::with_mask!($mask, $bools, |it| call.mask(it), call)
    }};
}

pub(super) use {masked, with_mask};
