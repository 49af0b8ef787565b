//! The loop of a broadcast: lines of results, from two operands that each are contiguous or constant
//! along a line. The loader stages every other layout into those. Each operand is widened from its
//! own type as it is loaded.

use std::marker::PhantomData;

use crate::array::{Convert, Element, Primitive, Stored, kind};
use crate::engine::indexing::divide;
use crate::engine::kernel::input::KernelInput;
use crate::op::elementwise::{ComplexRetry, MapDeclaration, Residuals};
use crate::op::params::Params;
use crate::simd::{
    Entry, Kernel, Lane, Scalar, Shuffles, Signature, Simd, Slot, Tile, Vector, hot_loop, prefetch,
};

/// A line of at least this many vectors is worth one more, to align its stores.
const ALIGNED_VECTORS: usize = 8;

/// The vectors in one turn of the loop.
const UNROLLED: usize = 4;

/// How many bytes ahead the output is prefetched. A store to a line that is not in the cache holds up those behind it.
const OUTPUT_AHEAD: usize = 1024;

/// How many complex results are looked over at once, for any that needs a retry.
const CHECKED_TOGETHER: usize = 128;

/// Lanes of one part of an operand, and their residuals: what they lost as they were rounded to lanes.
type Loaded<S, L> = (Vector<S, L>, Vector<S, L>);

/// The signature that takes a tile of each operand, and fills all of its slots with their results in
/// row-major order. If the tiles are one line, one that is shorter than the results is a pattern, and repeats.
/// Slots that hold elements are also the first operand, whose tile is then not read.
pub(crate) struct Map<Slot>(PhantomData<Slot>);

impl<Slot: 'static> Signature for Map<Slot> {
    type Input<'a> = &'a KernelInput<'a>;
    type Output<'a> = &'a mut [Slot];
    type Result = ();
}

/// Op `O` for the common type `T`, on operands of `X` and `Y`.
pub(crate) struct Mapper<O, T, X, Y>(PhantomData<(O, T, X, Y)>);

impl<O: MapDeclaration<T>, T: Element, X: Element, Y: Element, R: Slot<O::Output>> Kernel<Map<R>>
    for Mapper<O, T, X, Y>
{
    #[inline(always)]
    fn run<S: Shuffles>(operands: &KernelInput<'_>, results: &mut [R]) {
        let ([x, y], params) = ([operands.tiles[0], operands.tiles[1]], &{ *operands.params });
        let (items, rows, period) =
            (x.items().len, x.rows().len, x.columns().len.min(y.columns().len));
        let len = divide(results.len(), items * rows).0;
        // Callers rely on every slot being filled.
        assert!(results.len() == items * rows * len);
        assert!(period == len || period > 0 && items * rows == 1);
        let is_constant = |tile: Tile<'_>| tile.columns().stride == 0 || tile.columns().len == 1;
        let (mut start, mut rest) = (0, results);
        while start < len {
            let count = period.min(len - start);
            let results = rest.split_off_mut(..items * rows * count).expect("it is in range");
            // A pattern starts again for each period, and a full line carries on.
            let from = |tile: Tile<'_>| if tile.columns().len == period { 0 } else { start };
            let tiles = [x.window(from(x), count), y.window(from(y), count)];
            start += count;
            match [is_constant(x) && !R::HOLDS, is_constant(y)] {
                [false, false] => Self::map_tile::<S, R, false, false>(tiles, results, params),
                [false, true] => Self::map_tile::<S, R, false, true>(tiles, results, params),
                _ if const { R::HOLDS } => unreachable!("slots are not constant"),
                [true, false] => Self::map_tile::<S, R, true, false>(tiles, results, params),
                [true, true] => Self::map_tile::<S, R, true, true>(tiles, results, params),
            }
        }
    }
}

/// A line of a tile, or if it is constant, its one element.
#[inline(always)]
fn line<E: Element, const IS_CONSTANT: bool>(tile: Tile<'_>, item: usize, row: usize) -> &[E::Raw] {
    if IS_CONSTANT {
        std::slice::from_ref(tile.lines().element(item, row, 0))
    } else {
        tile.lines().line(item, row)
    }
}

impl<O: MapDeclaration<T>, T: Element, X: Element, Y: Element> Mapper<O, T, X, Y> {
    /// Otherwise the loop is plain code, which the compiler vectorises for complex numbers.
    pub(crate) const IS_VECTOR: bool =
        !T::IS_COMPLEX && !O::Output::IS_COMPLEX && size_of::<O::Output>() <= O::Lane::SIZE;

    pub(crate) const fn entry<R: Slot<O::Output>>() -> &'static Entry<Map<R>> {
        const { &Entry::new::<Self>() }
    }

    /// Fills `results` from two tiles of one shape.
    #[inline(always)]
    fn map_tile<
        S: Shuffles,
        R: Slot<O::Output>,
        const X_IS_CONSTANT: bool,
        const Y_IS_CONSTANT: bool,
    >(
        [x, y]: [Tile<'_>; 2],
        mut results: &mut [R],
        params: &Params,
    ) {
        for item in 0..y.items().len {
            for row in 0..y.rows().len {
                let results =
                    results.split_off_mut(..y.columns().len).expect("each result has a slot");
                let x = if R::HOLDS { &[] } else { line::<X, X_IS_CONSTANT>(x, item, row) };
                let y = line::<Y, Y_IS_CONSTANT>(y, item, row);
                if const { X_IS_CONSTANT && Y_IS_CONSTANT } {
                    let result = Self::map_one(&x[0], &y[0], params);
                    results.iter_mut().for_each(|slot| slot.set(result));
                } else {
                    Self::map_line::<S, R, X_IS_CONSTANT, Y_IS_CONSTANT>(x, y, results, params);
                }
            }
        }
        assert!(results.is_empty());
    }

    #[inline(always)]
    fn map_line<
        S: Shuffles,
        R: Slot<O::Output>,
        const X_IS_CONSTANT: bool,
        const Y_IS_CONSTANT: bool,
    >(
        x: &[X::Raw],
        y: &[Y::Raw],
        results: &mut [R],
        params: &Params,
    ) {
        let (len, lanes) = (results.len(), S::lanes::<O::Lane>());
        let x = &x[..if R::HOLDS {
            0
        } else if X_IS_CONSTANT {
            1
        } else {
            len
        }];
        let y = &y[..if Y_IS_CONSTANT { 1 } else { len }];
        if const { O::Retry::EXISTS } {
            return Self::map_checked::<R, X_IS_CONSTANT, Y_IS_CONSTANT>(x, y, results, params);
        }
        if const { !Self::IS_VECTOR } || len < lanes {
            for at in 0..len {
                let x = if R::HOLDS {
                    &R::held(results)[at]
                } else {
                    &x[if X_IS_CONSTANT { 0 } else { at }]
                };
                let result = Self::map_one(x, &y[if Y_IS_CONSTANT { 0 } else { at }], params);
                results[at].set(result);
            }
            return;
        }

        let constant =
            if X_IS_CONSTANT { Self::part::<X>(&x[0], 0) } else { Self::part::<Y>(&y[0], 0) };
        let constant: Loaded<S, O::Lane> =
            (Vector::splat(constant.0.get()), Vector::splat(constant.1.get()));
        // The results of `$count` vectors from `$at` on.
        macro_rules! vectors {
            ($at:expr, $count:expr) => {{
                let range = $at..$at + $count * lanes;
                let x = if R::HOLDS {
                    &R::held(results)[range.clone()]
                } else if X_IS_CONSTANT {
                    x
                } else {
                    &x[range.clone()]
                };
                let y = if Y_IS_CONSTANT { y } else { &y[range] };
                let mut vectors = [constant.0; $count];
                for (index, vector) in vectors.iter_mut().enumerate() {
                    let x = if X_IS_CONSTANT {
                        constant
                    } else {
                        Self::load::<S, X>(&x[index * lanes..])
                    };
                    let y = if Y_IS_CONSTANT {
                        constant
                    } else {
                        Self::load::<S, Y>(&y[index * lanes..])
                    };
                    *vector = Self::apply::<S, 2>([x, y], params)[0];
                }
                vectors
            }};
        }
        // The first and the last vector overlap their neighbours. In place, they are read first and written
        // last. Otherwise they keep their turn, so that the hardware sees one stream.
        let ([first], mut last) = (vectors!(0, 1), constant.0);
        if R::HOLDS {
            [last] = vectors!(len - lanes, 1);
        } else {
            first.write_to(results);
        }
        let ahead = results.as_ptr().addr() / size_of::<R>() % lanes;
        let mut at = if len >= ALIGNED_VECTORS * lanes { lanes - ahead } else { lanes };
        while !S::IS_FALLBACK && len >= UNROLLED * lanes && at <= len - UNROLLED * lanes {
            let vectors = vectors!(at, UNROLLED);
            let slots = &mut results[at..at + UNROLLED * lanes];
            // In place, the loads fetch the slots. With a constant `x` this is often an outer product, which only
            // writes, and is faster without.
            if const { !R::HOLDS && !X_IS_CONSTANT } {
                prefetch(
                    slots.as_ptr().cast::<u8>().wrapping_add(OUTPUT_AHEAD),
                    size_of_val(slots),
                );
            }
            for (index, vector) in vectors.into_iter().enumerate() {
                vector.write_to(&mut slots[index * lanes..]);
            }
            at += UNROLLED * lanes;
            hot_loop();
        }
        while at < len - lanes {
            vectors!(at, 1)[0].write_to(&mut results[at..]);
            at += lanes;
            hot_loop();
        }
        if R::HOLDS {
            first.write_to(results);
        } else {
            [last] = vectors!(len - lanes, 1);
        }
        last.write_to(&mut results[len - lanes..]);
    }

    /// As `map_line`, for an op with a retry. The first loop has no branch, so it vectorises.
    #[inline(always)]
    fn map_checked<R: Slot<O::Output>, const X_IS_CONSTANT: bool, const Y_IS_CONSTANT: bool>(
        x: &[X::Raw],
        y: &[Y::Raw],
        results: &mut [R],
        params: &Params,
    ) {
        for (number, results) in results.chunks_mut(CHECKED_TOGETHER).enumerate() {
            let (start, len, mut held) = (number * CHECKED_TOGETHER, results.len(), None);
            let x = if R::HOLDS {
                // The retry needs the elements that the first loop writes over.
                let held = &mut held.insert([R::held(results)[0]; CHECKED_TOGETHER])[..len];
                held.copy_from_slice(R::held(results));
                held
            } else if X_IS_CONSTANT {
                x
            } else {
                &x[start..][..len]
            };
            let y = if Y_IS_CONSTANT { y } else { &y[start..][..len] };
            let mut any_needs_retry = false;
            for at in 0..len {
                let (x, y) = (
                    &x[if X_IS_CONSTANT { 0 } else { at }],
                    &y[if Y_IS_CONSTANT { 0 } else { at }],
                );
                let (result, needs_retry) = Self::try_one(x, y, params);
                results[at].set(result);
                any_needs_retry |= needs_retry;
            }
            for at in 0..if any_needs_retry { len } else { 0 } {
                let (x, y) = (
                    &x[if X_IS_CONSTANT { 0 } else { at }],
                    &y[if Y_IS_CONSTANT { 0 } else { at }],
                );
                results[at].set(Self::map_one(x, y, params));
            }
        }
    }

    /// Whether elements `E` have residuals that the op takes in.
    const fn has_residuals<E: Element>() -> bool {
        matches!(E::Part::KIND, kind::U64 | kind::I64)
            && O::Lane::KIND == kind::F64
            && !matches!(O::RESIDUALS, Residuals::Ignored)
    }

    #[inline(always)]
    fn load<S: Simd, E: Element>(line: &[E::Raw]) -> Loaded<S, O::Lane> {
        Self::load_parts::<S, E>(bytemuck::cast_slice(line))
    }

    #[inline(always)]
    fn load_parts<S: Simd, E: Element>(parts: &[E::Part]) -> Loaded<S, O::Lane> {
        if const { !Self::has_residuals::<E>() } {
            return (Vector::load(parts), Vector::zero());
        }
        let (nearest, residual) = if E::Part::SIGNED {
            Vector::<S, i64>::load(parts).with_residual()
        } else {
            Vector::<S, u64>::load(parts).with_residual()
        };
        (nearest.reinterpret(), residual.reinterpret())
    }

    /// Part number `index` of an element, where a real one has an imaginary part of 0.
    #[inline(always)]
    fn part<E: Element>(element: &E::Raw, index: usize) -> Loaded<Scalar, O::Lane> {
        let parts = &bytemuck::cast_slice::<_, E::Part>(std::slice::from_ref(element))[index..];
        if parts.is_empty() {
            (Vector::zero(), Vector::zero())
        } else {
            Self::load_parts::<Scalar, E>(parts)
        }
    }

    /// The op's results, from the parts of the first operand and then of the second.
    #[inline(always)]
    fn apply<S: Simd, const N: usize>(
        operands: [Loaded<S, O::Lane>; N],
        params: &Params,
    ) -> [Vector<S, O::Lane>; 2] {
        let (mut lanes, mut residuals) = ([Vector::zero(); N], [Vector::zero(); N]);
        for part in 0..N {
            (lanes[part], residuals[part]) = operands[part];
        }
        if const { !Self::has_residuals::<X>() && !Self::has_residuals::<Y>() } {
            return O::apply::<S>(&lanes, params);
        }
        // Only real parts have residuals. Rounding keeps the order of numbers that it does not make equal.
        if const { matches!(O::RESIDUALS, Residuals::Compared) } {
            let ties = lanes[0].equals(lanes[N / 2]);
            lanes[0] = lanes[0].replace(ties, residuals[0]);
            lanes[N / 2] = lanes[N / 2].replace(ties, residuals[N / 2]);
            return O::apply::<S>(&lanes, params);
        }
        let ([re, im], [rest, _]) =
            (O::apply::<S>(&lanes, params), O::apply::<S>(&residuals, params));
        // Adding 0 could turn the sign of a zero, and an infinite factor makes the rest NaN.
        let counts = rest.abs().gt(Vector::zero()) & re.abs().lt(Vector::splat(O::Lane::HIGHEST));
        [re.replace(counts, re + rest), im]
    }

    #[inline(always)]
    fn parts(x: &X::Raw, y: &Y::Raw) -> [Loaded<Scalar, O::Lane>; 4] {
        [Self::part::<X>(x, 0), Self::part::<X>(x, 1), Self::part::<Y>(y, 0), Self::part::<Y>(y, 1)]
    }

    #[inline(always)]
    fn output([re, im]: [Vector<Scalar, O::Lane>; 2]) -> O::Output {
        O::Output::from_parts(re.as_parts::<O::Output>(), im.as_parts::<O::Output>())
    }

    /// One result, and whether it needs a retry.
    #[inline(always)]
    fn try_one(x: &X::Raw, y: &Y::Raw, params: &Params) -> (O::Output, bool) {
        let parts @ [a, b, c, d] = Self::parts(x, y);
        let result = if const { T::IS_COMPLEX } {
            Self::apply(parts, params)
        } else {
            Self::apply([a, c], params)
        };
        (Self::output(result), O::Retry::is_needed([a.0, b.0, c.0, d.0], result))
    }

    #[inline(always)]
    fn map_one(x: &X::Raw, y: &Y::Raw, params: &Params) -> O::Output {
        let (result, needs_retry) = Self::try_one(x, y, params);
        if const { O::Retry::EXISTS } && needs_retry {
            Self::retry(x, y).unwrap_or(result)
        } else {
            result
        }
    }

    #[cold]
    fn retry(x: &X::Raw, y: &Y::Raw) -> Option<O::Output> {
        let operands = Self::parts(x, y).map(|part| part.0.cast::<f64>());
        let parts =
            operands.iter().all(|part| part.is_finite()).then(|| O::Retry::redo(operands))??;
        Some(Self::output(parts.map(|part| Vector::splat(part.convert()))))
    }
}
