//! Converts a tile of a broadcast's operand to the type that its op reads.

use std::marker::PhantomData;

use crate::Element;
use crate::array::{Convert, Stored, kind};
use crate::simd::{Blocks, Entry, Kernel, Scalar, Signature, Tile, Vector};

/// The signature that fills the start of a buffer with a tile's contiguous lines, in order.
pub(crate) struct Promotion;

impl Signature for Promotion {
    type Input<'a> = &'a Tile<'a>;
    type Output<'a> = &'a mut [u8];
    type Result = ();
}

/// From elements `T` to elements `C`, which are no narrower.
pub(crate) struct Promoter<T, C>(PhantomData<(T, C)>);

impl<T: Element, C: Element> Kernel<Promotion> for Promoter<T, C> {
    #[inline(always)]
    fn run<S: Blocks>(tile: &Tile<'_>, buffer: &mut [u8]) {
        let (lines, rows) = (tile.lines::<T::Raw>(), tile.rows().len);
        let targets = buffer.chunks_exact_mut(tile.columns().len * size_of::<C>());
        for (number, target) in targets.take(tile.items().len * rows).enumerate() {
            let source = bytemuck::cast_slice(lines.line(number / rows, number % rows));
            Self::convert_line::<S>(source, bytemuck::cast_slice_mut(target));
        }
    }
}

impl<T: Element, C: Element> Promoter<T, C> {
    /// Unless the bytes are right as they are, as those of a `bool` are for either integer of one byte.
    pub(crate) const ENTRY: Option<&'static Entry<Promotion>> =
        if size_of::<T>() == size_of::<C>() && (T::Part::KIND == C::Part::KIND || T::IS_BOOL) {
            None
        } else {
            Some(&Entry::new::<Self>())
        };

    /// The compiler vectorises these plain loops.
    #[inline(always)]
    fn convert_line<S: Blocks>(source: &[T::Part], target: &mut [C::Part]) {
        if const { C::IS_COMPLEX && !T::IS_COMPLEX } {
            for (target, &part) in target.as_chunks_mut().0.iter_mut().zip(source) {
                *target = [Self::convert(part), bytemuck::Zeroable::zeroed()];
            }
            return;
        }
        let mut done = 0;
        if const { T::Part::KIND == kind::F16 && C::Part::KIND == kind::F32 } {
            let (lanes, target) = (S::lanes::<f32>(), bytemuck::cast_slice_mut::<_, f32>(target));
            for (target, source) in target.chunks_exact_mut(lanes).zip(source.chunks_exact(lanes)) {
                Vector::<S, f32>::load(source).store(target, 0);
                done += lanes;
            }
        }
        for (target, &part) in target[done..].iter_mut().zip(&source[done..]) {
            *target = Self::convert(part);
        }
    }

    /// `half`'s own conversions would branch for each element. What meets a half float fits an `f32`.
    #[inline(always)]
    fn convert(part: T::Part) -> C::Part {
        if const { T::Part::FLOAT && T::Part::SIZE == 2 || C::Part::FLOAT && C::Part::SIZE == 2 } {
            Vector::<Scalar, f32>::load(&[part]).narrowed()
        } else {
            part.convert()
        }
    }
}
