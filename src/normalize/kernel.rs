//! The two loops of a stage: one prepares values for each line from its results, and the other maps the elements.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use crate::array::{Convert, Element, Primitive, Stored};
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

/// Memory that a later step reads or writes, in rows like those that a kernel maps. It is only prefetched.
#[derive(Clone, Copy, Default)]
pub(crate) struct Upcoming {
    pub(crate) address: usize,
    pub(crate) row_bytes: usize,
    pub(crate) element_bytes: usize,
}

/// What a map reads. Each tile has a row of columns in each item.
pub(crate) struct MapInput<'a> {
    /// Its rows are contiguous, and so are those of the flags.
    pub(crate) x: Tile<'a>,
    pub(crate) flags: Option<Tile<'a>>,
    /// Their rows are contiguous or constant.
    pub(crate) scale_and_shift: [Option<Tile<'a>>; 2],
    /// The values for each column if `are_per_column`, and else for each row.
    pub(crate) prepared: StateArrays<'a>,
    pub(crate) are_per_column: bool,
    pub(crate) upcoming: [Upcoming; 2],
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
        if input.are_per_column {
            Self::map_rows::<S, true>(input, slots);
        } else {
            Self::map_rows::<S, false>(input, slots);
        }
    }
}

/// A scale or a shift along one row.
#[derive(Clone, Copy)]
struct Factor<'a, S: Simd, L: Lane> {
    row: Option<&'a [L]>,
    constant: Vector<S, L>,
}

impl<'a, S: Simd, L: Lane> Factor<'a, S, L> {
    #[inline(always)]
    fn new(tile: Option<Tile<'a>>, row: usize, len: usize, otherwise: f64) -> Self {
        let (row, constant) = match tile {
            Some(tile) if tile.columns().stride == 1 => {
                (Some(&tile.lines().line(row, 0)[..len]), L::ZERO)
            }
            Some(tile) => (None, *tile.lines().element(row, 0, 0)),
            None => (None, otherwise.convert()),
        };
        Self { row, constant: Vector::splat(constant) }
    }

    #[inline(always)]
    fn load<const COUNT: usize, const WHOLE: bool>(&self, at: usize) -> [Vector<S, L>; COUNT] {
        match self.row {
            Some(row) => load::<S, L, L, COUNT, WHOLE>(row, at),
            None => [self.constant; COUNT],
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
    let (row, mut vectors) = (&row[at..at + COUNT * S::lanes::<L>()], [Vector::zero(); COUNT]);
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = Vector::load(&row[index * S::lanes::<L>()..]);
    }
    vectors
}

/// All that the results of one row are made from.
struct Row<'a, C: StageCode, S: Simd, const PER_COLUMN: bool> {
    x: &'a [C::Lane],
    flags: &'a [u8],
    scale: Factor<'a, S, C::Lane>,
    shift: Factor<'a, S, C::Lane>,
    /// The prepared values: those of each column, or else of the whole row.
    arrays: StateArrays<'a>,
    constant: Prepared<C, S>,
    params: &'a Params,
}

impl<C: StageCode> StageKernel<C> {
    #[inline(always)]
    fn map_rows<S: Simd, const PER_COLUMN: bool>(input: &MapInput<'_>, mut slots: LineSlots<'_>) {
        let MapInput { x, flags, scale_and_shift, prepared, upcoming, .. } = *input;
        let ([rows, len], params) = (slots.shape(), &{ *input.params });
        let arrays = prepared.of(prepared_form::<C>());
        let [scale, shift] = if C::IS_AFFINE { scale_and_shift } else { [None; 2] };
        for number in 0..rows {
            let row = Row::<C, S, PER_COLUMN> {
                x: &x.lines().line(number, 0)[..len],
                flags: match flags {
                    Some(flags) if C::IF_MASKED.is_some() => &flags.lines().line(number, 0)[..len],
                    _ => &[],
                },
                scale: Factor::new(scale, number, len, 1.0),
                // Adding +0 would turn a −0 into +0.
                shift: Factor::new(shift, number, len, -0.0),
                arrays,
                constant: C::Prepared::build::<S, C::Lane>(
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
                params,
            };
            let upcoming = [upcoming[0].row(number), upcoming[1].row(number)];
            row.map(slots.line(number), upcoming);
        }
    }
}

impl Upcoming {
    #[inline(always)]
    fn row(self, number: usize) -> Self {
        Self { address: self.address.wrapping_add(number.wrapping_mul(self.row_bytes)), ..self }
    }

    /// Asks for `bytes` from column `at` on.
    #[inline(always)]
    fn prefetch(self, at: usize, bytes: usize) {
        let address = self.address.wrapping_add(at.wrapping_mul(self.element_bytes));
        prefetch(std::ptr::without_provenance(address), bytes);
    }
}

impl<C: StageCode, S: Simd, const PER_COLUMN: bool> Row<'_, C, S, PER_COLUMN> {
    #[inline(always)]
    fn map(&self, slots: &mut [MaybeUninit<C::Output>], upcoming: [Upcoming; 2]) {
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
        while const { !S::IS_FALLBACK } && len >= UNROLLED * lanes && at <= len - UNROLLED * lanes {
            upcoming[0].prefetch(at, UNROLLED * S::BYTES);
            upcoming[1].prefetch(at, UNROLLED * S::BYTES);
            self.write::<UNROLLED, true>(at, slots);
            at += UNROLLED * lanes;
            hot_loop();
        }
        while at < len {
            upcoming[0].prefetch(at, S::BYTES);
            upcoming[1].prefetch(at, S::BYTES);
            self.write::<1, true>(at.min(len - lanes), slots);
            at += lanes;
            hot_loop();
        }
    }

    /// Writes `COUNT` vectors from column `at` on. The arrays of prepared values can be read a vector past their end.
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
                        false => self.constant,
                    };
                    *result = C::map::<S>(x[index], prepared, self.params);
                    if const { C::KEEPS_NAN } {
                        *result = result.replace(x[index].is_nan(), x[index]);
                    }
                }
                if const { C::IS_AFFINE } {
                    let (scale, shift) =
                        (self.scale.load::<COUNT, WHOLE>(at), self.shift.load::<COUNT, WHOLE>(at));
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
                let slots = &mut slots[at..at + COUNT * lanes];
                for (index, result) in results.into_iter().enumerate() {
                    type Part<C> = <<C as StageCode>::Output as Primitive>::Part;
                    if const { Part::<C>::FLOAT } {
                        result.write_to(&mut slots[index * lanes..]);
                    } else {
                        result.rounded_to::<Part<C>>().write_to(&mut slots[index * lanes..]);
                    }
                }
            },
        )
    }
}
