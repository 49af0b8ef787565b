//! The two loops of a stage: one prepares values for each line from its results, and the other maps the elements.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use crate::array::{Element, Stored};
use crate::engine::output::buffer::ResultBuffer;
use crate::engine::output::lines::LineSlots;
use crate::op::params::Params;
use crate::simd::{
    Arithmetic, Fields, Float, Kernel, Lane, MAX_VECTOR_BYTES, Scalar, Shuffles, Signature, Simd,
    StateArrays, StateForm, Tile, Vector, hot_loop, prefetch,
};

/// The vectors in one turn of the loop.
const UNROLLED: usize = 4;

/// A row of at least this many vectors is worth one more, to align its stores.
const ALIGNED_VECTORS: usize = 32;

/// The results of the origin, the first reduction and the second, for some lines.
pub(crate) type LineResults<'a> = [ResultBuffer<'a>; 3];

/// The code of one stage.
pub(crate) trait StageCode: 'static {
    type Lane: Float;
    type Prepared: Fields;
    type Output: Element;

    /// Whether results are scaled and shifted.
    const IS_AFFINE: bool = false;
    /// If a mask applies, the result for an element that it leaves out.
    const IF_MASKED: Option<f64> = None;
    /// Whether NaN stays NaN.
    const KEEPS_NAN: bool = false;

    /// A function that gives the values for each of `lines`, which it numbers from 0.
    fn preparer(
        results: &LineResults<'_>,
        lines: Range<usize>,
        params: Params,
    ) -> impl Fn(usize) -> Prepared<Self, Scalar>;

    fn map<S: Simd>(
        x: Lanes<Self, S>,
        prepared: Prepared<Self, S>,
        params: &Params,
    ) -> Lanes<Self, S>;
}

pub(crate) type Lanes<C, S> = Vector<S, <C as StageCode>::Lane>;
pub(crate) type Prepared<C, S> =
    <<C as StageCode>::Prepared as Fields>::Of<S, <C as StageCode>::Lane>;

pub(crate) const fn prepared_form<C: StageCode>() -> StateForm {
    StateForm { arrays: C::Prepared::VALUES, number_bytes: C::Lane::SIZE }
}

/// Some lines of some results.
pub(crate) struct LinesInput<'a> {
    pub(crate) results: &'a LineResults<'a>,
    pub(crate) lines: Range<usize>,
    pub(crate) params: &'a Params,
}

/// The signature that fills arrays with the prepared values of each line.
pub(crate) struct Prepare;

impl Signature for Prepare {
    type Input<'a> = &'a LinesInput<'a>;
    type Output<'a> = &'a StateArrays<'a>;
    type Result = ();
}

/// The elements of the next strip, in rows like those that a kernel maps. They are only prefetched.
#[derive(Clone, Copy, Default)]
pub(crate) struct Upcoming {
    pub(crate) address: usize,
    pub(crate) row_bytes: usize,
    pub(crate) element_bytes: usize,
}

/// A scale and a shift.
#[derive(Clone, Copy)]
pub(crate) enum Affine<'a> {
    /// Each has contiguous rows.
    Rows([Tile<'a>; 2]),
    /// Each has one value for each row.
    Constants([Tile<'a>; 2]),
}

/// What a map reads. Each tile has a row of columns in each item.
pub(crate) struct MapInput<'a> {
    /// Its rows are contiguous, and so are those of the flags.
    pub(crate) x: Tile<'a>,
    pub(crate) flags: Option<Tile<'a>>,
    pub(crate) scale_and_shift: Option<Affine<'a>>,
    /// The values for each column if `are_per_column`, and else for each row.
    pub(crate) prepared: StateArrays<'a>,
    pub(crate) are_per_column: bool,
    pub(crate) upcoming: Upcoming,
    pub(crate) params: &'a Params,
}

/// The signature that fills every row of its slots.
pub(crate) struct MapRows;

impl Signature for MapRows {
    type Input<'a> = &'a MapInput<'a>;
    type Output<'a> = LineSlots<'a>;
    type Result = ();
}

pub(crate) struct StageKernel<C>(PhantomData<C>);

impl<C: StageCode> Kernel<Prepare> for StageKernel<C> {
    /// The compiler vectorises this loop.
    #[inline(always)]
    fn run<S: Shuffles>(input: &LinesInput<'_>, arrays: &StateArrays<'_>) {
        let prepare = C::preparer(input.results, input.lines.clone(), *input.params);
        let arrays = &arrays.of(prepared_form::<C>()).window(0, input.lines.len());
        for line in 0..input.lines.len() {
            let (prepared, mut array) = (prepare(line), 0);
            let store = &mut std::convert::identity(
                #[inline(always)]
                |value: Lanes<C, Scalar>, _| {
                    arrays.write(array, line, value.0);
                    array += 1;
                    value
                },
            );
            C::Prepared::zip::<Scalar, C::Lane>(prepared, prepared, store);
        }
    }
}

impl<C: StageCode> Kernel<MapRows> for StageKernel<C> {
    #[inline(always)]
    fn run<S: Shuffles>(input: &MapInput<'_>, slots: LineSlots<'_>) {
        match (input.are_per_column, input.scale_and_shift) {
            (true, Some(Affine::Rows(_))) if const { C::IS_AFFINE } => {
                Row::<C, S, true, true>::map_all(input, slots)
            }
            (false, Some(Affine::Rows(_))) if const { C::IS_AFFINE } => {
                Row::<C, S, false, true>::map_all(input, slots)
            }
            (true, _) => Row::<C, S, true, false>::map_all(input, slots),
            (false, _) => Row::<C, S, false, false>::map_all(input, slots),
        }
    }
}

/// `COUNT` vectors from `at` on. Unless they are `WHOLE`, there is one, and the row is shorter than that.
#[inline(always)]
fn load<S: Simd, T: Stored, L: Lane, const COUNT: usize, const WHOLE: bool>(
    row: &[T],
    at: usize,
) -> [Vector<S, L>; COUNT] {
    if const { !WHOLE } {
        return [Vector(S::widen::<T, L>(S::load_partial(row))); COUNT];
    }
    let (row, mut vectors) = (&row[at..][..COUNT * S::lanes::<L>()], [Vector::zero(); COUNT]);
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = Vector::load(&row[index * S::lanes::<L>()..]);
    }
    vectors
}

/// All that the results of one row are made from. The prepared values differ along it if they are `PER_COLUMN`, and the
/// scale and the shift if they are `ROWS`.
struct Row<'a, C: StageCode, S: Simd, const PER_COLUMN: bool, const ROWS: bool> {
    x: &'a [C::Lane],
    flags: &'a [u8],
    arrays: StateArrays<'a>,
    prepared: Prepared<C, S>,
    rows: [&'a [C::Lane]; 2],
    constants: [Lanes<C, S>; 2],
    params: &'a Params,
}

impl<'a, C: StageCode, S: Simd, const PER_COLUMN: bool, const ROWS: bool>
    Row<'a, C, S, PER_COLUMN, ROWS>
{
    #[inline(always)]
    fn map_all(input: &MapInput<'_>, mut slots: LineSlots<'_>) {
        let ([count, len], params, mut upcoming) =
            (slots.shape(), &{ *input.params }, input.upcoming);
        let arrays = input.prepared.of(prepared_form::<C>());
        let arrays = arrays.window(0, if PER_COLUMN { len + S::lanes::<C::Lane>() } else { count });
        let shape = [count, 1, len];
        let x = input.x.contiguous_lines::<C::Lane>(shape);
        let flags = if C::IF_MASKED.is_some() {
            input.flags.map(|it| it.contiguous_lines::<u8>(shape))
        } else {
            None
        };
        let (rows, constants) = match input.scale_and_shift {
            Some(Affine::Rows([scale, shift])) if ROWS => {
                ([scale.contiguous_lines(shape), shift.contiguous_lines(shape)], None)
            }
            Some(Affine::Constants(both)) if C::IS_AFFINE => ([x; 2], Some(both)),
            _ => ([x; 2], None),
        };
        for number in 0..count {
            let row = Row::<C, S, PER_COLUMN, ROWS> {
                x: x.line(number, 0),
                flags: if const { C::IF_MASKED.is_some() } {
                    flags.expect("it is masked").line(number, 0)
                } else {
                    &[]
                },
                arrays,
                prepared: C::Prepared::build::<S, C::Lane>(
                    &mut 0,
                    #[inline(always)]
                    |array| {
                        if PER_COLUMN {
                            Vector::zero()
                        } else {
                            Vector::splat(arrays.read(array, number))
                        }
                    },
                ),
                rows: [rows[0].line(number, 0), rows[1].line(number, 0)],
                constants: match constants {
                    Some([scale, shift]) if !ROWS => {
                        [Self::first(scale, number), Self::first(shift, number)]
                    }
                    // Adding +0 would turn a −0 into +0.
                    _ => [Vector::one(), -Vector::zero()],
                },
                params,
            };
            row.map(slots.line(number), upcoming);
            upcoming.address = upcoming.address.wrapping_add(upcoming.row_bytes);
        }
    }

    #[inline(always)]
    fn first(tile: Tile<'_>, row: usize) -> Lanes<C, S> {
        Vector::splat(*tile.lines().element(row, 0, 0))
    }

    #[inline(always)]
    fn map(&self, slots: &mut [MaybeUninit<C::Output>], upcoming: Upcoming) {
        let (len, lanes) = (slots.len(), S::lanes::<C::Lane>());
        if len < lanes {
            let mut room = [MaybeUninit::uninit(); MAX_VECTOR_BYTES / 4];
            self.write::<1, false>(0, &mut room);
            return slots.copy_from_slice(&room[..len]);
        }
        // The first and the last vector may overlap their neighbours. No input is in these slots, so that is harmless.
        let mut at = 0;
        if len >= ALIGNED_VECTORS * lanes {
            self.write::<1, true>(0, slots);
            at = (slots.as_ptr().addr() / size_of::<C::Output>()).wrapping_neg() % lanes;
        }
        while const { !S::IS_FALLBACK } && at <= len && len - at >= UNROLLED * lanes {
            let ahead = upcoming.address.wrapping_add(at.wrapping_mul(upcoming.element_bytes));
            prefetch(std::ptr::without_provenance(ahead), UNROLLED * S::BYTES);
            self.write::<UNROLLED, true>(at, slots);
            at += UNROLLED * lanes;
            hot_loop();
        }
        while at < len {
            self.write::<1, true>(at.min(len - lanes), slots);
            at += lanes;
            hot_loop();
        }
    }

    /// Writes `COUNT` vectors from column `at` on. The arrays of prepared values can be read a vector past the row.
    #[inline(always)]
    fn write<const COUNT: usize, const WHOLE: bool>(
        &self,
        at: usize,
        slots: &mut [MaybeUninit<C::Output>],
    ) {
        S::frame(
            #[inline(always)]
            move || {
                let (lanes, x) =
                    (S::lanes::<C::Lane>(), load::<S, C::Lane, C::Lane, COUNT, WHOLE>(self.x, at));
                let arrays =
                    if PER_COLUMN { self.arrays.window(at, COUNT * lanes) } else { self.arrays };
                let mut results = x;
                for (index, result) in results.iter_mut().enumerate() {
                    let prepared = match PER_COLUMN {
                        true => C::Prepared::build::<S, C::Lane>(
                            &mut 0,
                            #[inline(always)]
                            |array| Vector(arrays.read(array, index * lanes)),
                        ),
                        false => self.prepared,
                    };
                    *result = C::map::<S>(x[index], prepared, self.params);
                    if const { C::KEEPS_NAN } {
                        *result = result.replace(x[index].is_nan(), x[index]);
                    }
                }
                if const { C::IS_AFFINE } {
                    let (mut scale, mut shift) =
                        ([self.constants[0]; COUNT], [self.constants[1]; COUNT]);
                    if const { ROWS } {
                        scale = load::<S, C::Lane, C::Lane, COUNT, WHOLE>(self.rows[0], at);
                        shift = load::<S, C::Lane, C::Lane, COUNT, WHOLE>(self.rows[1], at);
                    }
                    for (index, result) in results.iter_mut().enumerate() {
                        *result = result.quick_mul_add(scale[index], shift[index]);
                    }
                }
                if let Some(value) = C::IF_MASKED {
                    let flags =
                        load::<S, u8, <C::Lane as Arithmetic>::Bits, COUNT, WHOLE>(self.flags, at);
                    for (result, flags) in results.iter_mut().zip(flags) {
                        *result = result.replace(flags.equals(0).for_lanes(), value);
                    }
                }
                Vector::write_rounded(results, &mut slots[at..][..COUNT * lanes]);
            },
        )
    }
}
