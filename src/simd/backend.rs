//! What a backend provides.
//!
//! The methods are safe because a backend that needs a CPU check cannot be named outside this
//! layer: the only code that gets it as a type argument runs below an [`Entry`](super::Entry).
//! Methods are `#[inline(always)]`, since only inlined code has the entry's target features.

use std::mem::{ManuallyDrop, MaybeUninit};

use bytemuck::Pod;

use super::{Float, Lane};
use crate::array::{Convert, Stored};

/// A *granule* is this many bytes of a register. Shuffles stay within one, which is all that AVX2 does cheaply.
pub(crate) const GRANULE_BYTES: usize = 16;

/// The size of the widest backend's register.
pub(crate) const MAX_VECTOR_BYTES: usize = 64;

/// An instruction set, as the first parameter of a [`Vector`](super::Vector). It cannot be
/// implemented outside this crate, and has no public items.
///
/// ```
/// # use lanefold::declare::*;
/// fn half<S: Simd>(x: Vector<S, f32>) -> Vector<S, f32> { x * Vector::splat(0.5) }
/// ```
pub trait Simd: Backend {}

impl<S: Backend> Simd for S {}

/// Lane-by-lane operations, which even a backend of one lane has.
#[allow(missing_docs, reason = "the undocumented methods do what they are named for")]
pub trait Backend: Copy + 'static {
    /// A register that holds lanes of `T`.
    type Reg<T: Stored>: Pod;
    /// One truth value for each lane. It is used only with lanes of the size it was made from.
    type Mask: Copy;

    /// The size of a register, or 0 where it is one lane of any size.
    const BYTES: usize;

    /// Whether few CPUs run it, so that kernels leave out their shortcuts, which are slow to compile.
    const IS_FALLBACK: bool = cfg!(target_arch = "x86_64") && Self::BYTES == GRANULE_BYTES;

    /// Whether `mul_add` and `sub_product` round floats once.
    const FUSES: bool = false;

    /// Whether it records operations to run later, perhaps with other parameters, and computes nothing now.
    const RECORDS: bool = false;

    /// How many lanes of `T` a register holds.
    #[inline(always)]
    fn lanes<T: Stored>() -> usize {
        const { if Self::BYTES == 0 { 1 } else { Self::BYTES / T::SIZE } }
    }

    /// Runs `work` in a function of its own, which has the backend's target features.
    #[inline]
    fn call<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    /// Runs `work`, which only an optimiser inlines, and only once it has simplified it.
    ///
    /// `#[inline(always)]` alone has two costs. Unoptimised code gives each copy its own stack space, which adds up
    /// to a megabyte for one kernel. And an optimiser makes all the copies first, and then simplifies each by
    /// itself, which is slow. So the call goes through a pointer, which the optimiser follows once it has inlined `apply`.
    #[inline(always)]
    fn frame<R, Work: FnOnce() -> R>(work: Work) -> R {
        #[inline(always)]
        unsafe fn run<R, Work: FnOnce() -> R>(work: *mut (), result: *mut ()) {
            // SAFETY: the one caller gives up its `Work`, and has room for an `R`.
            unsafe { result.cast::<R>().write(work.cast::<Work>().read()()) }
        }

        let (mut work, mut result) = (ManuallyDrop::new(work), MaybeUninit::<R>::uninit());
        // SAFETY: the pointers are as `run` needs them, and if it returns, it has written the result.
        unsafe {
            Self::apply(run::<R, Work>, (&raw mut work).cast(), (&raw mut result).cast());
            result.assume_init()
        }
    }

    /// Makes the call for `frame`. As a method of a generic type, it is not inlined before code generation. And
    /// since all frames share it, no early pass can replace `run` by a constant.
    ///
    /// # Safety
    /// The pointers must be those that `run` needs.
    #[inline]
    unsafe fn apply(run: unsafe fn(*mut (), *mut ()), work: *mut (), result: *mut ()) {
        // SAFETY: the caller's promise.
        unsafe { run(work, result) }
    }

    /// As `frame`, for a few vector operations with no branch and no loop, which the compiler inlines of its own
    /// accord. With the target features, it can simplify them to their instructions before it makes any copy.
    #[inline(always)]
    fn small_frame<R>(work: impl FnOnce() -> R) -> R {
        if const { Self::BYTES > GRANULE_BYTES } { Self::call(work) } else { Self::frame(work) }
    }

    /// Loads `count` elements into the low lanes. `count` is a constant power of two.
    fn load<T: Stored>(source: &[T], count: usize) -> Self::Reg<T>;
    /// Loads all of `source`, which is shorter than a register, and reads nothing beyond it.
    fn load_partial<T: Stored>(source: &[T]) -> Self::Reg<T>;
    /// Converts the low lanes, as `as` does, to lanes that are no narrower.
    fn widen<T: Stored, L: Lane>(a: Self::Reg<T>) -> Self::Reg<L>;
    /// Converts the low lanes one at a time, as `as` does, for a pair of types that has no better way.
    #[inline(always)]
    fn cast<T: Stored, U: Stored>(a: Self::Reg<T>) -> Self::Reg<U> {
        let mut converted = bytemuck::Zeroable::zeroed();
        let from: &[T] = bytemuck::cast_slice(std::slice::from_ref(&a));
        let to: &mut [U] =
            bytemuck::cast_slice_mut(std::slice::from_mut::<Self::Reg<U>>(&mut converted));
        for (to, from) in to.iter_mut().zip(from) {
            *to = from.convert();
        }
        converted
    }

    /// The low bits of each integer lane, in the low lanes.
    #[inline(always)]
    fn truncate<L: Lane, T: Stored>(a: Self::Reg<L>) -> Self::Reg<T> {
        Self::cast::<L, T>(a)
    }
    /// The bits of the nearest `f16` to each lane, in the low lanes.
    fn round_to_f16(a: Self::Reg<f32>) -> Self::Reg<u16>;
    /// The nearest `i8` to each lane of four registers, or 0 for NaN, if the backend has a quick way to pack those.
    #[inline(always)]
    fn round_to_i8(_four: [Self::Reg<f32>; 4]) -> Option<Self::Reg<i8>> {
        None
    }

    /// The same bits as another type. With one lane, the two types have the same size.
    fn bitcast<T: Stored, U: Stored>(a: Self::Reg<T>) -> Self::Reg<U>;
    /// The same register, from an origin that the compiler can neither see nor move.
    #[inline(always)]
    fn pinned<L: Lane>(a: Self::Reg<L>) -> Self::Reg<L> {
        if const { Self::BYTES == 0 } { a } else { std::hint::black_box(a) }
    }
    fn splat<L: Lane>(value: L) -> Self::Reg<L>;

    /// Field number `index` of the op, which has this value in the present call, as lanes of `L`.
    #[inline(always)]
    fn parameter<T: Convert, L: Lane>(_index: usize, value: T) -> Self::Reg<L> {
        Self::splat(value.convert())
    }

    fn add<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Reg<L>;
    fn sub<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Reg<L>;
    fn mul<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Reg<L>;
    /// `a·b + c`. Floats are rounded once on AVX2, AVX-512 and NEON, and twice elsewhere.
    #[inline(always)]
    fn mul_add<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>, c: Self::Reg<L>) -> Self::Reg<L> {
        Self::add::<L>(Self::mul::<L>(a, b), c)
    }
    /// `a·b + c`, rounded once on every backend.
    #[inline(always)]
    fn fused_mul_add<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>, c: Self::Reg<L>) -> Self::Reg<L> {
        if const { Self::FUSES || !L::FLOAT } {
            return Self::mul_add::<L>(a, b, c);
        }
        let (mut results, others) = ([a], [b, c]);
        let (b, c) = bytemuck::cast_slice::<_, L>(&others).split_at(Self::lanes::<L>());
        for ((a, &b), &c) in bytemuck::cast_slice_mut::<_, L>(&mut results).iter_mut().zip(b).zip(c)
        {
            *a = a.times_plus(b, c);
        }
        results[0]
    }

    /// `c − a·b`, rounded as `mul_add` is.
    #[inline(always)]
    fn sub_product<L: Float>(a: Self::Reg<L>, b: Self::Reg<L>, c: Self::Reg<L>) -> Self::Reg<L> {
        Self::sub::<L>(c, Self::mul::<L>(a, b))
    }
    fn div<L: Float>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Reg<L>;
    fn sqrt<L: Float>(a: Self::Reg<L>) -> Self::Reg<L>;
    /// `if a < b { a } else { b }`
    fn min<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Reg<L>;
    /// `if a > b { a } else { b }`
    fn max<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Reg<L>;

    /// IEEE 754's minimum: NaN if either is, and −0 below +0.
    #[inline(always)]
    fn minimum<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Reg<L> {
        minimum_from_min::<Self, L>(a, b)
    }

    fn and<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Reg<L>;
    fn or<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Reg<L>;
    fn xor<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Reg<L>;
    /// Shifts in zeros, in lanes of 16 bits or more.
    fn shift_left<L: Lane>(a: Self::Reg<L>, bits: u32) -> Self::Reg<L>;
    /// Shifts in zeros, in lanes of 16 bits or more.
    fn shift_right<L: Lane>(a: Self::Reg<L>, bits: u32) -> Self::Reg<L>;

    /// How many bits of each lane are set.
    fn count_ones<L: Lane>(a: Self::Reg<L>) -> Self::Reg<L>;

    fn eq<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Mask;
    fn lt<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Mask;
    #[inline(always)]
    fn le<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>) -> Self::Mask {
        if L::FLOAT {
            Self::mask_or(Self::lt::<L>(a, b), Self::eq::<L>(a, b))
        } else {
            Self::mask_not(Self::lt::<L>(b, a))
        }
    }
    #[inline(always)]
    fn is_nan<L: Lane>(a: Self::Reg<L>) -> Self::Mask {
        Self::mask_not(Self::eq::<L>(a, a))
    }
    fn select<L: Lane>(mask: Self::Mask, yes: Self::Reg<L>, no: Self::Reg<L>) -> Self::Reg<L>;
    /// `a`, with every bit set in the lanes that `mask` selects.
    #[inline(always)]
    fn set_bits<L: Lane>(mask: Self::Mask, a: Self::Reg<L>) -> Self::Reg<L> {
        Self::select::<L>(mask, Self::splat(L::with_bits(u64::MAX)), a)
    }
    fn mask_and(a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn mask_or(a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn mask_not(a: Self::Mask) -> Self::Mask;
    /// Whether a mask of lanes of `L` is known to select none. It only ever lets a fold skip work that would
    /// change no lane, so a backend that records need not know.
    #[inline(always)]
    fn selects_none<L: Float>(_mask: Self::Mask) -> bool {
        false
    }
}

/// Operations across lanes, for registers made of whole 16-byte granules.
pub trait Shuffles: Backend {
    /// The same backend, or one that gives the same bits and is faster beside f16 conversions.
    type ForF16: Shuffles;

    /// One `X` for each register in 256 bytes, which is the most that a long row's accumulators take.
    type Round<X: Copy>: Copy + AsMut<[X]> + AsRef<[X]>;

    /// `each` in all of them.
    fn round_of<X: Copy>(each: X) -> Self::Round<X>;

    /// In each granule, the lower or the `upper` half of the lanes, each as the top of a wider lane.
    fn raise_halves(a: Self::Reg<u16>, upper: bool) -> Self::Reg<u32>;

    /// Loads `count` elements for each granule, from `piece(granule)`, and packs them into the low
    /// lanes. `count` is a constant power of two, of a granule's size at most.
    fn load_pieces<'a, T: Stored>(piece: impl Fn(usize) -> &'a [T], count: usize) -> Self::Reg<T>;

    /// In each granule, the even lanes of `a` and then of `b`; or the odd lanes, if `odd`.
    fn unzip<L: Lane>(a: Self::Reg<L>, b: Self::Reg<L>, odd: bool) -> Self::Reg<L>;

    /// In each granule, byte `i` becomes that granule's byte `indices[i]`, which is under 16.
    fn shuffle_bytes<T: Stored>(a: Self::Reg<T>, indices: &[u8; GRANULE_BYTES]) -> Self::Reg<T>;

    /// Moves granules `count..2 * count` down to `0..count`. The other granules hold anything.
    fn upper_granules<L: Lane>(a: Self::Reg<L>, count: usize) -> Self::Reg<L>;

    /// The lanes that `mask` selects, moved down in order, and how many they are. The other lanes hold anything. A lane
    /// has 4 or 8 bytes.
    fn compress<L: Lane>(mask: Self::Mask, a: Self::Reg<L>) -> (Self::Reg<L>, usize);

    /// Sums integers into wider lanes. Only the total of each 8 bytes is defined, not its lanes.
    fn sum_groups<T: Lane, L: Lane>(a: Self::Reg<T>) -> Self::Reg<L>;

    /// The same for the products of bytes, which may be `signed`.
    fn sum_products(a: Self::Reg<u8>, b: Self::Reg<u8>, signed: bool) -> Self::Reg<i32>;

    /// The same for `|a − b|`.
    fn sum_gaps(a: Self::Reg<u8>, b: Self::Reg<u8>) -> Self::Reg<i32>;
}

/// [`Backend::minimum`], for a backend that lacks the instruction.
#[inline(always)]
pub(super) fn minimum_from_min<S: Backend, L: Lane>(a: S::Reg<L>, b: S::Reg<L>) -> S::Reg<L> {
    if L::FLOAT {
        // The two orders differ only on NaN and on zeros of both signs. Or-ing their bits gives a
        // NaN and −0.
        S::or::<L>(S::min::<L>(a, b), S::min::<L>(b, a))
    } else {
        S::min::<L>(a, b)
    }
}
