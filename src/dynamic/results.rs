//! Where the results of a call go: to new arrays or to the caller's, with or without a cast.

use super::arrays::{DType, DynArray, DynView, DynViewMut, Variant};
use super::casts::{Castable, WithTarget, cast, stored_as};
use crate::engine::indexing::Indexing;
use crate::engine::output::destination::{Destination, collect, collect_beside, write_into};
use crate::engine::output::slots::ResultType;
use crate::engine::output::store::Overwrite;
use crate::input::piece::Piece;
use crate::simd::{Extent, Supported};
use crate::{Array, Cast, Error, NO_INDEX};

/// How many results are copied at once.
const COPIED: usize = 512;

/// Checks a call's arguments, and writes its results.
pub(super) type Write<'w> = &'w mut dyn FnMut(&mut Destination<'_>) -> Result<(), Error>;

/// What the caller asked for. There is an output for each part of a result, or none.
pub(super) struct Delivery<'d, 'o> {
    pub(super) cast: Option<DType>,
    pub(super) outputs: &'d mut [DynViewMut<'o>],
    /// The new arrays, where there are no outputs.
    pub(super) arrays: &'d mut Vec<DynArray>,
    /// It has the type of the one array of results.
    pub(super) if_empty: Option<IfEmpty>,
}

impl<'d, 'o> Delivery<'d, 'o> {
    pub(super) fn new(
        cast: Option<DType>,
        outputs: &'d mut [DynViewMut<'o>],
        arrays: &'d mut Vec<DynArray>,
    ) -> Self {
        Self { cast, outputs, arrays, if_empty: None }
    }
}

/// A copy of the result for no elements, unless the caller gave too many or too few.
#[derive(Clone, Copy)]
pub(super) struct IfEmpty {
    dtype: DType,
    len: usize,
    /// They are aligned for any type.
    words: [u64; 2],
}

impl IfEmpty {
    pub(super) fn new(view: &DynView<'_>) -> Self {
        let (lent, len, mut words) = (view.lend(), view.shape().iter().product(), [0; 2]);
        if len == 1 {
            let only = &Piece::line(lent.dims.offset(), Extent { len, stride: 1 });
            lent.source.copy(Supported::detect(), only, bytemuck::cast_slice_mut(&mut words));
        }
        Self { dtype: view.dtype(), len, words }
    }

    /// Fails unless it suits a call whose arrays have these types.
    pub(super) fn check(&self, dtypes: &[DType]) -> Result<(), Error> {
        match *dtypes {
            [_] if self.len != 1 => Err(Error::DataLength { shape: Vec::new(), len: self.len }),
            [dtype] => check_type(dtype, self.dtype),
            _ => {
                Err(Error::UnsupportedStep { call: "a call with several arrays", step: "if_empty" })
            }
        }
    }

    fn value<U: Variant>(self) -> U {
        let parts = bytemuck::cast_slice(&self.words);
        U::from_parts(parts[0], parts[1])
    }
}

pub(super) fn check_type(expected: DType, found: DType) -> Result<(), Error> {
    match expected == found {
        true => Ok(()),
        false => Err(Error::TypeMismatch {
            expected: expected.name().into(),
            found: found.name().into(),
        }),
    }
}

/// The type of an op's results, each *part* of which goes to an array of its own.
pub(super) trait Results: Copy + 'static {
    /// The type of each part after any cast, unless there is no such cast.
    fn dtypes(cast: Option<DType>) -> Result<Vec<DType>, Error>;

    fn deliver(delivery: Delivery<'_, '_>, write: Write<'_>) -> Result<(), Error>;
}

/// One number or `bool`.
trait Part: Castable {
    /// What its arrays hold, unless they are cast.
    type Stored: Variant + Castable;

    fn stored(self) -> Self::Stored;
}

impl<R: Variant + Castable> Part for R {
    type Stored = R;

    fn stored(self) -> R {
        self
    }
}

impl Part for usize {
    type Stored = u64;

    fn stored(self) -> u64 {
        if self == NO_INDEX { u64::MAX } else { self as u64 }
    }
}

/// Delivers results that are already in an array.
fn deliver_array<R: Variant + Castable>(
    array: Array<R>,
    delivery: Delivery<'_, '_>,
) -> Result<(), Error> {
    if delivery.cast.is_some() || !delivery.outputs.is_empty() {
        return deliver_part::<R>(delivery, &mut |destination| copy(&array, destination));
    }
    delivery.arrays.push(R::erase(array));
    Ok(())
}

/// The values of some lists, cast if need be, and then their indices.
pub(super) fn deliver_best<R: Variant + Castable>(
    (values, indices): (Array<R>, Array<usize>),
    cast: Option<DType>,
) -> Result<Vec<DynArray>, Error> {
    let mut arrays = Vec::new();
    deliver_array(values, Delivery::new(cast, &mut [], &mut arrays))?;
    deliver_array(indices.map(Part::stored)?, Delivery::new(None, &mut [], &mut arrays))?;
    Ok(arrays)
}

/// An array of one part of each result, in `room`. That is reserved before the call, which may write other outputs.
fn part_of<R: Copy, P: Part>(
    results: &Array<R>,
    mut room: Vec<P::Stored>,
    part: fn(R) -> P,
) -> Array<P::Stored> {
    room.extend(results.as_slice().iter().map(|&it| part(it).stored()));
    Array::new(room, results.shape().iter().copied().collect())
}

impl<R: Variant + Castable> Results for R {
    fn dtypes(cast: Option<DType>) -> Result<Vec<DType>, Error> {
        Ok(vec![stored_as::<R>(cast)?])
    }

    fn deliver(delivery: Delivery<'_, '_>, write: Write<'_>) -> Result<(), Error> {
        deliver_part::<R>(delivery, write)
    }
}

impl Results for usize {
    fn dtypes(cast: Option<DType>) -> Result<Vec<DType>, Error> {
        Ok(vec![stored_as::<Self>(cast)?])
    }

    fn deliver(delivery: Delivery<'_, '_>, write: Write<'_>) -> Result<(), Error> {
        // A cast would not make a 32-bit `NO_INDEX` the highest `u64`.
        if usize::BITS < u64::BITS && delivery.if_empty.is_none() {
            let mut room = Vec::new();
            let indices = collect_beside::<Self, Self>(
                None,
                |count| room.try_reserve_exact(count).ok(),
                write,
            )?;
            return deliver_array(part_of(&indices, room, |index| index), delivery);
        }
        deliver_part::<Self>(delivery, write)
    }
}

impl<A: Part + Cast<A>, B: Part + Cast<B>> Results for (A, B) {
    fn dtypes(cast: Option<DType>) -> Result<Vec<DType>, Error> {
        Ok(vec![stored_as::<A>(cast)?, stored_as::<B>(cast)?])
    }

    fn deliver(
        Delivery { cast, outputs, arrays, .. }: Delivery<'_, '_>,
        write: Write<'_>,
    ) -> Result<(), Error> {
        let (mut a, mut b) = (Vec::new(), Vec::new());
        let reserve = |count| a.try_reserve_exact(count).and(b.try_reserve_exact(count)).ok();
        let pairs = collect_beside::<Self, Self>(None, reserve, write)?;
        let (a, b) = (part_of(&pairs, a, |it| it.0), part_of(&pairs, b, |it| it.1));
        if let Some(output) = outputs.iter().find(|it| it.shape() != a.shape()) {
            return Err(Error::OutputShape {
                output: output.shape().to_vec(),
                result: a.shape().to_vec(),
            });
        }
        let (first, second) = outputs.split_at_mut(outputs.len() / 2);
        deliver_array(a, Delivery::new(cast, first, arrays))?;
        deliver_array(b, Delivery::new(cast, second, arrays))
    }
}

fn deliver_part<R: Castable>(delivery: Delivery<'_, '_>, write: Write<'_>) -> Result<(), Error> {
    cast::<R, _>(delivery.cast.unwrap_or(R::STORED), (delivery, write))?
}

impl<R: Castable> WithTarget<R> for (Delivery<'_, '_>, Write<'_>) {
    type Outcome = Result<(), Error>;

    fn with<U: Variant>(self) -> Result<(), Error>
    where
        R: Cast<U>,
    {
        let (Delivery { outputs, arrays, if_empty, .. }, write) = self;
        let if_empty = if_empty.map(IfEmpty::value);
        let Some(output) = outputs.first_mut() else {
            arrays.push(U::erase(collect::<R, U>(if_empty, write)?));
            return Ok(());
        };
        write_into::<R, U>(
            U::of(output).expect("the output's type was checked"),
            if_empty,
            Overwrite,
            write,
        )
    }
}

/// Writes the elements of `array`, as if they were a call's results.
fn copy<R: Copy + 'static>(
    array: &Array<R>,
    destination: &mut Destination<'_>,
) -> Result<(), Error> {
    let (output, mut part) =
        destination.open(&ResultType::of::<R>(), array.shape().iter().copied())?;
    if array.as_slice().is_empty() {
        return Ok(());
    }
    let all = Indexing::new(output.dims().layout().axes());
    for (first, some) in (0..).step_by(COPIED).zip(array.as_slice().chunks(COPIED)) {
        let places = all.places(output.dims().offset(), first..first + some.len());
        output.write(&mut part, (some.len(), &[]), places, |slots| {
            for (slot, &result) in slots.of().iter_mut().zip(some) {
                slot.write(result);
            }
            some.len()
        });
    }
    Ok(())
}
