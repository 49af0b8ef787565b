//! Arrow's arrays as inputs, with their nulls and offsets, and with no copy. It needs the feature `arrow`.
//!
//! The rules are lanefold's, and differ from those of Arrow's aggregate kernels:
//!
//! | Case | Arrow | lanefold |
//! | --- | --- | --- |
//! | The sum of integers | wraps in their own type | is 64 bits wide, and exact or an error; `op::Wrapping(op::Sum)` and then `.cast()` gives Arrow's |
//! | The sum of `f16` | is an `f16` | is an `f32` |
//! | No value that is not null | `None` | the op's result for no elements, or `.if_empty(..)` |
//! | The same for a minimum or a maximum | `None` | ±∞ or the integer's limit; for an empty array, an error |
//! | NaN in a minimum or a maximum | is above every number, or if negative below | is the result, unless `SkipNan` |
//!
//! The nulls are left out by a [`mask`](Reduce::mask), so a second mask is an error if there are any.
//!
//! A `BooleanArray` is also a mask, along the last axis. Its nulls count as false.
//!
//! Decimals are refused with [`Error::DecimalScale`] unless their scale is 0, since a result has no place
//! for it. Cast them to floats, or pass the array's own `values()` to any call and scale the result.
//!
//! The feature follows Arrow's current major version, which is 60.

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrowPrimitiveType, BooleanArray, FixedSizeListArray, GenericListArray, OffsetSizeTrait,
    PrimitiveArray,
};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;

use crate::array::Dims;
use crate::input::arrays::Sealed;
use crate::input::mask::LentMask;
use crate::input::piece::Piece;
use crate::input::source::{Decode, Lent, Source};
use crate::simd::{Supported, with_scratch};
use crate::{
    Aggregate, Bitmap, Element, Error, IndexType, Input, MaskInput, Reduce, ReduceSlices,
    Reduction, Slices, View,
};

/// Which values are not null, and the count of those that are null.
struct Validity<'a>(Bitmap<'a>, usize);

impl<'a> MaskInput<'a> for Validity<'a> {
    fn lend_mask(self) -> LentMask<'a> {
        LentMask::Validity(self.0, self.1)
    }
}

/// The scale of some decimals, which is not 0. As a mask, it makes a builder fail when it runs.
struct Scale(i8);

impl<'a> MaskInput<'a> for Scale {
    fn lend_mask(self) -> LentMask<'a> {
        LentMask::Scaled(self.0)
    }
}

fn scale(array: &dyn Array) -> Option<Scale> {
    use DataType::{Decimal32, Decimal64, Decimal128, Decimal256};
    match *array.data_type() {
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => {
            (scale != 0).then_some(Scale(scale))
        }
        _ => None,
    }
}

fn without_scale(array: &dyn Array) -> Result<(), Error> {
    scale(array).map_or(Ok(()), |Scale(scale)| Err(Error::DecimalScale { scale }))
}

fn validity(array: &dyn Array) -> Option<Validity<'_>> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0)?;
    Some(Validity(Bitmap::new(nulls.validity(), nulls.offset()), nulls.null_count()))
}

fn without_nulls(array: &dyn Array) -> Result<(), Error> {
    match array.null_count() {
        0 => Ok(()),
        count => Err(Error::Nulls { count }),
    }
}

fn primitive<P: ArrowPrimitiveType>(array: &dyn Array) -> Result<&PrimitiveArray<P>, Error> {
    array.as_primitive_opt().ok_or_else(|| Error::TypeMismatch {
        expected: P::DATA_TYPE.to_string(),
        found: array.data_type().to_string(),
    })
}

impl Sealed for BooleanBuffer {}

/// The bits are unpacked a tile at a time, as they are read.
impl Input for BooleanBuffer {
    type Elem = bool;

    fn lend(&self) -> Lent<'_> {
        Lent { source: Source::decoded::<bool>(self), dims: Dims::Line(self.len()) }
    }
}

impl Decode for BooleanBuffer {
    fn decode(&self, isa: Supported, piece: &Piece, target: &mut [u8]) {
        Bitmap::new(self.values(), self.offset()).decode(isa, piece, target);
    }
}

/// A null leaves its element out, as in Arrow's `filter`.
impl<'a> MaskInput<'a> for &'a BooleanArray {
    fn lend_mask(self) -> LentMask<'a> {
        LentMask::Bools(Lent {
            source: Source::decoded::<bool>(self),
            dims: Dims::Line(self.len()),
        })
    }
}

impl Decode for BooleanArray {
    fn decode(&self, isa: Supported, piece: &Piece, target: &mut [u8]) {
        self.values().decode(isa, piece, target);
        let Some(nulls) = self.nulls() else { return };
        with_scratch(target.len(), |valid| {
            nulls.inner().decode(isa, piece, &mut valid[..target.len()]);
            target.iter_mut().zip(valid).for_each(|(flag, valid)| *flag &= *valid);
        });
    }
}

/// As [`reduce`], for a `BooleanArray`.
///
/// ```
/// use lanefold::{arrow, op};
///
/// let passed = arrow_array::BooleanArray::from(vec![Some(true), None, Some(false), Some(true)]);
/// assert_eq!(arrow::reduce_booleans(op::Sum, &passed).scalar()?, 2);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub fn reduce_booleans<O: Reduction<bool>>(
    op: O,
    array: &BooleanArray,
) -> Reduce<'_, O, bool, O::Output> {
    let call = crate::reduce(op, array.values());
    match validity(array) {
        Some(validity) => call.mask(validity),
        None => call,
    }
}

/// The values of a `BooleanArray`, as an input of any call. It is an error if there are nulls.
///
/// ```
/// use lanefold::{arrow, op, reduce_pair};
///
/// let seen = arrow_array::BooleanArray::from(vec![true, true, false]);
/// assert_eq!(reduce_pair(op::Dot, arrow::booleans(&seen)?, &[true, false, true]).scalar()?, 1);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub fn booleans(array: &BooleanArray) -> Result<&BooleanBuffer, Error> {
    without_nulls(array).map(|()| array.values())
}

/// Starts a [`reduce`](crate::reduce()) of the values that are not null. An index counts the nulls too.
/// If they are decimals with a scale, running it is an error.
///
/// ```
/// use arrow_array::Float32Array;
/// use lanefold::{arrow, op};
///
/// let readings = Float32Array::from(vec![Some(9.0), Some(1.0), None, Some(3.0)]);
/// assert_eq!(arrow::reduce(op::Mean, &readings.slice(1, 3)).scalar()?, 2.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub fn reduce<O, P>(op: O, array: &PrimitiveArray<P>) -> Reduce<'_, O, P::Native, O::Output>
where
    P: ArrowPrimitiveType<Native: Element>,
    O: Aggregate<P::Native>,
{
    let call = crate::reduce(op, &array.values()[..]);
    match (scale(array), validity(array)) {
        (Some(scale), _) => call.mask(scale),
        (None, Some(validity)) => call.mask(validity),
        (None, None) => call,
    }
}

/// Starts a [`reduce_slices`](crate::reduce_slices) with a result for each list, of its values that are
/// not null. It is an error if they are not of type `P`, or are decimals with a scale.
///
/// The result for a null list means nothing, so keep the lists' nulls with the results:
///
/// ```
/// use arrow_array::types::Float32Type;
/// use arrow_array::{Array, Float32Array, ListArray};
/// use lanefold::{arrow, op};
///
/// let lists = [Some(vec![Some(1.0), None, Some(3.0)]), None, Some(vec![])];
/// let lists = ListArray::from_iter_primitive::<Float32Type, _, _>(lists);
/// let sums = arrow::reduce_lists::<Float32Type, _>(op::Sum, &lists)?.run()?;
/// let sums = Float32Array::new(sums.into_vec().into(), lists.nulls().cloned());
/// assert_eq!(sums, Float32Array::from(vec![Some(4.0), None, Some(0.0)]));
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// An index counts along all of the lists' `values()`, as their offsets do.
#[allow(clippy::type_complexity, reason = "it is the builder that `reduce_slices` gives")]
pub fn reduce_lists<P, O>(
    op: O,
    lists: &GenericListArray<impl OffsetSizeTrait + IndexType>,
) -> Result<ReduceSlices<'_, O, P::Native, O::Output>, Error>
where
    P: ArrowPrimitiveType<Native: Element>,
    O: Aggregate<P::Native>,
{
    let values = primitive::<P>(lists.values())?;
    without_scale(values)?;
    let call =
        crate::reduce_slices(op, &values.values()[..], 0, Slices::offsets(lists.value_offsets()));
    Ok(match validity(values) {
        Some(validity) => call.mask(validity),
        None => call,
    })
}

/// The values, as an input of any call. It is an error if there are nulls, or decimals with a scale.
///
/// ```
/// let x = arrow_array::Float32Array::from(vec![3.0, 4.0]);
/// let x = lanefold::arrow::values(&x)?;
/// assert_eq!(lanefold::dot(x, x)?, 25.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub fn values<P: ArrowPrimitiveType>(array: &PrimitiveArray<P>) -> Result<&[P::Native], Error> {
    without_scale(array)?;
    without_nulls(array).map(|()| &array.values()[..])
}

/// The lists as the rows of a matrix. It is an error if there are nulls, decimals with a scale, or values
/// not of type `P`.
///
/// ```
/// use arrow_array::FixedSizeListArray;
/// use arrow_array::types::Float32Type;
/// use lanefold::{arrow, op, reduce_pair};
///
/// let rows = [[1.0, 2.0], [3.0, 4.0]].map(|row| Some(row.map(Some)));
/// let embeddings = FixedSizeListArray::from_iter_primitive::<Float32Type, _, _>(rows, 2);
/// let matrix = arrow::matrix::<Float32Type>(&embeddings)?;
/// assert_eq!(reduce_pair(op::Dot, &matrix, &[1.0, 1.0]).axis(1).run()?.as_slice(), [3.0, 7.0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub fn matrix<P: ArrowPrimitiveType>(
    lists: &FixedSizeListArray,
) -> Result<View<'_, P::Native>, Error> {
    without_nulls(lists)?;
    View::new(
        values(primitive::<P>(lists.values())?)?,
        &[lists.len(), lists.value_length() as usize],
    )
}
