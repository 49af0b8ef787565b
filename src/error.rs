//! The one error type.

use crate::MAX_RANK;

/// Why a call was refused. A call that fails has written nothing, unless with [`Overflow`](Self::Overflow), or
/// where a GPU fails part-way.
/// The wording of its message, and of any field that is a phrase, may change.
///
/// ```
/// use lanefold::{Error, View};
///
/// let error = View::new(&[1, 2, 3], &[2, 2]).unwrap_err();
/// assert!(matches!(error, Error::DataLength { len: 3, .. }));
/// assert_eq!(error.to_string(), "shape [2, 2] does not hold the 3 elements of the data");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// A shape has more than 32 axes.
    #[error("shape has {rank} axes, and the limit is {MAX_RANK}")]
    #[non_exhaustive]
    RankTooHigh { rank: usize },

    /// The product of a shape's non-zero lengths is above `isize::MAX`. For the shape of a pair's two
    /// inputs together that limits the results and the elements of each, and the whole may be `i64::MAX`.
    #[error("the size of shape {shape:?} overflows isize")]
    #[non_exhaustive]
    SizeOverflow { shape: Vec<usize> },

    /// A row-major shape has more or fewer elements than its data.
    #[error("shape {shape:?} does not hold the {len} elements of the data")]
    #[non_exhaustive]
    DataLength { shape: Vec<usize>, len: usize },

    /// The number of strides is not the number of axes.
    #[error("shape has {rank} axes, but {strides} strides were given")]
    #[non_exhaustive]
    StrideCount { rank: usize, strides: usize },

    /// A strided view reaches outside its data.
    #[error(
        "shape {shape:?} with strides {strides:?} and offset {offset} reaches outside the {len} elements of the data"
    )]
    #[non_exhaustive]
    OutOfBounds { shape: Vec<usize>, strides: Vec<isize>, offset: usize, len: usize },

    /// Two elements of a mutable view are the same element of the data.
    #[error("an output with shape {shape:?} and strides {strides:?} overlaps itself")]
    #[non_exhaustive]
    Overlap { shape: Vec<usize>, strides: Vec<isize> },

    /// An axis is not in `-rank..rank`.
    #[error("axis {axis} is out of range for {rank} axes")]
    #[non_exhaustive]
    AxisOutOfRange { axis: isize, rank: usize },

    /// A list names one axis twice, perhaps once from each end.
    #[error("axis {axis} repeats an earlier one: axis {index} is listed twice")]
    #[non_exhaustive]
    RepeatedAxis { axis: isize, index: usize },

    /// A permutation leaves out an axis.
    #[error("a permutation of {rank} axes must list them all, but lists {listed}")]
    #[non_exhaustive]
    Permutation { rank: usize, listed: usize },

    /// A range runs backwards, or past the end of its axis.
    #[error("range {start}..{end} does not fit axis {axis} of length {len}")]
    #[non_exhaustive]
    Range { axis: isize, start: usize, end: usize, len: usize },

    /// A slice has a step of 0.
    #[error("the step along axis {axis} is 0")]
    #[non_exhaustive]
    ZeroStep { axis: isize },

    /// A shape does not broadcast to another.
    #[error("shape {from:?} does not broadcast to {to:?}")]
    #[non_exhaustive]
    Broadcast { from: Vec<usize>, to: Vec<usize> },

    /// The shapes of two inputs do not broadcast together.
    #[error("shapes {x:?} and {y:?} do not broadcast together: they differ on axis {axis}")]
    #[non_exhaustive]
    PairShapes { x: Vec<usize>, y: Vec<usize>, axis: isize },

    /// Two inputs differ in the length of an axis that is reduced, and that does not broadcast.
    #[error("shapes {x:?} and {y:?} must have the same length on the reduced axis {axis}")]
    #[non_exhaustive]
    PairLengths { x: Vec<usize>, y: Vec<usize>, axis: isize },

    /// A reshape changes the number of elements.
    #[error("cannot reshape {from:?} to {to:?}: their sizes differ")]
    #[non_exhaustive]
    ReshapeSize { from: Vec<usize>, to: Vec<usize> },

    /// No strides give the new shape over the same data.
    #[error("cannot reshape {from:?} with strides {strides:?} to {to:?} without a copy")]
    #[non_exhaustive]
    ReshapeStrides { from: Vec<usize>, strides: Vec<isize>, to: Vec<usize> },

    /// An op with no natural empty result was given nothing to reduce.
    #[error("{op} over axis {axis} of length 0 has no result: a builder's `if_empty` gives one")]
    #[non_exhaustive]
    Empty { op: &'static str, axis: usize },

    /// An exact sum, product or dot product of integers is outside the range of its result type. This
    /// is found while the call runs: the output of `run_into` then holds unspecified values, and that of
    /// `accumulate_into` is unchanged.
    #[error("a result of {op} overflows {result}: `op::Wrapping(op::{op})` gives it modulo 2^64")]
    #[non_exhaustive]
    Overflow { op: &'static str, result: &'static str },

    /// The output's shape is not the result's.
    #[error("the output has shape {output:?}, but the result has shape {result:?}")]
    #[non_exhaustive]
    OutputShape { output: Vec<usize>, result: Vec<usize> },

    /// `scalar` was called on a reduction that has no result, or several.
    #[error("`scalar` needs exactly one result, but the result has shape {shape:?}")]
    #[non_exhaustive]
    NotScalar { shape: Vec<usize> },

    /// A mask does not broadcast to the input's shape.
    #[error("the mask has shape {mask:?}, which does not broadcast to the input's {input:?}")]
    #[non_exhaustive]
    MaskShape { mask: Vec<usize>, input: Vec<usize> },

    /// A scale or a shift does not broadcast to the input's shape.
    #[error("the {operand} has shape {shape:?}, which does not broadcast to the input's {input:?}")]
    #[non_exhaustive]
    OperandShape { operand: &'static str, shape: Vec<usize>, input: Vec<usize> },

    /// A bitmap masks an input that is not 1-D.
    #[error("a bitmap can mask only a 1-D input, but the input has shape {input:?}")]
    #[non_exhaustive]
    BitmapRank { input: Vec<usize> },

    /// A bitmap ends before the input does.
    #[error("the mask's {bytes} bytes do not hold {len} bits from bit {offset} on")]
    #[non_exhaustive]
    BitmapLength { bytes: usize, offset: usize, len: usize },

    /// An offset of some slices, or a bound of one, is negative.
    #[error("{place} {number} is {index}, but the index of a slice cannot be negative")]
    #[non_exhaustive]
    NegativeIndex { place: &'static str, number: usize, index: i64 },

    /// Windows have no length, or do not move.
    #[error("the {what} of the windows is 0, and must be at least 1")]
    #[non_exhaustive]
    ZeroWindow { what: &'static str },

    /// A window starts or ends before the one that comes before it.
    #[error(
        "the {side} of window {number} is {index}, after {before}: starts and ends may not decrease, except in `reduce_slices`"
    )]
    #[non_exhaustive]
    WindowOrder { side: &'static str, number: usize, index: u64, before: u64 },

    /// A label is not that of any group.
    #[error(
        "label {position} is {label}, but the labels of {count} groups are in 0..{count}{}",
        if *label < 0 { ": `skip_negative` leaves negative ones out" } else { "" }
    )]
    #[non_exhaustive]
    Label { position: usize, label: i128, count: usize },

    /// An id is not a position on the axis.
    #[error("id {position} is {id}, but the positions on the axis are in 0..{len}")]
    #[non_exhaustive]
    Id { position: usize, id: i128, len: usize },

    /// There are too many or too few labels, weights or flags.
    #[error(
        "the {list} have shape {shape:?}, but there must be one for each of the {expected} {of}"
    )]
    #[non_exhaustive]
    ListLength { list: &'static str, shape: Vec<usize>, expected: usize, of: &'static str },

    /// An op's parameter is outside its range.
    #[error("{op} needs `{condition}`, but was given {given}")]
    #[non_exhaustive]
    Parameter { op: &'static str, condition: &'static str, given: String },

    /// A chunk, or another accumulator, has other results than the chunks before it.
    #[error("the new results have shape {new:?}, but those accumulated have shape {held:?}")]
    #[non_exhaustive]
    ChunkShape { new: Vec<usize>, held: Vec<usize> },

    /// Two accumulators have different ops, or ops with different parameters.
    #[error("cannot merge an accumulator of {other} into one of {op}")]
    #[non_exhaustive]
    DifferentOps { op: String, other: String },

    /// An accumulator would hold more than `usize::MAX` elements for each result.
    #[error("{new} more elements for each result, after {held}, overflow usize")]
    #[non_exhaustive]
    CountOverflow { new: usize, held: usize },

    /// Some bytes are not those of a stored accumulator.
    #[cfg(feature = "serde")]
    #[error("the bytes are not a stored accumulator: {fault}")]
    #[non_exhaustive]
    StoredBytes { fault: String },

    /// An accumulator was stored by a later release, in a format that this one does not know.
    #[cfg(feature = "serde")]
    #[error(
        "the stored accumulator has format version {version}, but this release reads 1 to {newest}"
    )]
    #[non_exhaustive]
    StoredVersion { version: u16, newest: u16 },

    /// A stored accumulator has other ops, other parameters or another element type.
    #[cfg(feature = "serde")]
    #[error("the stored accumulator is one of {stored}, but this is one of {expected}")]
    #[non_exhaustive]
    StoredOp { stored: String, expected: String },

    /// An array of another library has nulls, where the call cannot leave them out.
    #[error("this call takes no nulls, but the array has {count}")]
    #[non_exhaustive]
    Nulls { count: usize },

    /// An array of another library holds decimals as integers that are their values times 10^`scale`.
    #[error(
        "decimals with a scale of {scale} would be read as whole numbers: cast them to floats, or pass the array's own `values()` and scale the result"
    )]
    #[non_exhaustive]
    DecimalScale { scale: i8 },

    /// An input's element type, which is known only at run time, is not the one that the call needs.
    #[error("expected elements of type {expected}, but found {found}")]
    #[non_exhaustive]
    TypeMismatch { expected: String, found: String },

    /// Some bytes cannot be seen as elements.
    #[error("{len} bytes are not elements of type {element}: {fault}")]
    #[non_exhaustive]
    Bytes { len: usize, element: &'static str, fault: &'static str },

    /// No op, or no element type, has this name.
    #[error("unknown {kind} `{name}`: expected one of {}", known.join(", "))]
    #[non_exhaustive]
    UnknownName { kind: &'static str, name: String, known: Vec<&'static str> },

    /// An op that was chosen at run time is of another family.
    #[error("{call} does not take {op}, but takes {}", ops.join(", "))]
    #[non_exhaustive]
    UnsupportedOp { call: &'static str, op: &'static str, ops: Vec<&'static str> },

    /// An op that was chosen at run time does not take the input's type.
    #[error("{call} by {op} does not take {element}, but takes {}", types.join(", "))]
    #[non_exhaustive]
    UnsupportedType {
        call: &'static str,
        op: &'static str,
        element: &'static str,
        types: Vec<&'static str>,
    },

    /// A call was given a step that it lacks, such as an option of another family that was chosen at run time.
    #[error("{call} does not take the option {step}")]
    #[non_exhaustive]
    UnsupportedStep { call: &'static str, step: &'static str },

    /// A call of the feature `dynamic` was given no op, or more than it can run together.
    #[error("{call} takes from 1 to {most} ops together, but was given {count}")]
    #[non_exhaustive]
    OpCount { call: &'static str, count: usize, most: usize },

    /// A call of the feature `dynamic` was asked for a cast that does not exist.
    #[error(
        "{from} cannot be cast to {to}: complex numbers stay complex, real ones stay real, and only bool becomes bool"
    )]
    #[non_exhaustive]
    UnsupportedCast { from: &'static str, to: &'static str },

    /// A call of the feature `dynamic` was not given one output for each array of its results.
    #[error("the number of outputs is {outputs}, but the call needs {arrays}")]
    #[non_exhaustive]
    OutputCount { outputs: usize, arrays: usize },

    /// The allocator refused the memory for an array.
    #[error("cannot allocate shape {shape:?} with {element_bytes}-byte elements")]
    #[non_exhaustive]
    Allocation { shape: Vec<usize>, element_bytes: usize },

    /// NVIDIA's driver is not installed, is too old, or cannot start.
    #[cfg(feature = "cuda")]
    #[error("no usable CUDA driver: {reason}")]
    #[non_exhaustive]
    NoDriver { reason: String },

    /// NVRTC, which compiles the kernels for a GPU, is not installed, or does not know this GPU.
    #[cfg(feature = "cuda")]
    #[error(
        "no usable NVRTC is on the library search path (the CUDA toolkit and the wheel `nvidia-cuda-nvrtc` each have it): {reason}"
    )]
    #[non_exhaustive]
    NoNvrtc { reason: String },

    /// No GPU has this number.
    #[cfg(feature = "cuda")]
    #[error("there is no GPU number {ordinal}: the driver sees {count}")]
    #[non_exhaustive]
    NoDevice { ordinal: usize, count: usize },

    /// A GPU has too little free memory.
    #[cfg(feature = "cuda")]
    #[error("out of device memory: cannot allocate {count} values of {value_bytes} bytes")]
    #[non_exhaustive]
    DeviceMemory { count: usize, value_bytes: usize },

    /// The driver or NVRTC failed in some other way.
    #[cfg(feature = "cuda")]
    #[error("{function} failed: {reason}")]
    #[non_exhaustive]
    Cuda { function: &'static str, reason: String },

    /// The arrays of one call belong to different GPUs, or to different streams.
    #[cfg(feature = "cuda")]
    #[error(
        "the {operand} and the input must be on one GPU and stream, but are on {found} and {expected}"
    )]
    #[non_exhaustive]
    DifferentDevices { operand: &'static str, found: String, expected: String },

    /// The indices of slices on a GPU have the wrong shape, or have gaps.
    #[cfg(feature = "cuda")]
    #[error("{expected}, but have shape {shape:?} and strides {strides:?}")]
    #[non_exhaustive]
    IndexLayout { expected: &'static str, shape: Vec<usize>, strides: Vec<isize> },

    /// A borrowed device pointer cannot be that of these elements.
    #[cfg(feature = "cuda")]
    #[error("the device pointer {address:#x} {fault}")]
    #[non_exhaustive]
    DevicePointer { address: u64, fault: &'static str },
}
