//! The types that [`reductions!`](crate::reductions) writes an op in.
//!
//! A declaration needs none of them by name. They are here for their docs, and for helper functions,
//! which must be `#[inline(always)]` to run with the kernel's instruction set:
//!
//! ```
//! use lanefold::declare::{Lane, Simd, Vector};
//!
//! #[inline(always)]
//! fn cube<S: Simd, L: Lane>(x: Vector<S, L>) -> Vector<S, L> {
//!     x * x * x
//! }
//! ```

pub use crate::op::unrounded::{UnroundedMoments, UnroundedSquares};
pub use crate::simd::{Float, IntoVector, Lane, Mask, Number, Parameter, Position, Simd, Vector};

/// Declares ops. Reductions get the same vector kernels, dispatch, strides, threads, masks,
/// slices, [`SkipNan`](crate::op::SkipNan) and [`Accumulator`](crate::Accumulator) as those in
/// [`op`](crate::op), and give the same bits on every CPU and thread count.
///
/// ```
/// lanefold::reductions! {
///     /// The share of the elements that are above a limit.
///     pub op ShareAbove {
///         pub limit: f32;
///         pub fn share_above;
///
///         types { u8 | f16 | f32 => { lane: f32, total: f64, output: f64 } }
///         state = V;
///         empty = f64::NAN;
///
///         fn identity() -> State { V::zero() }
///         fn step(above: State, x: V) -> State {
///             above.replace(x.gt(limit), above + 1)
///         }
///         fn merge(a: State, b: State) -> State { a + b }
///         fn finish(above: State, count: V) -> V { above / count }
///     }
/// }
///
/// let x = lanefold::View::new(&[1u8, 200, 150, 250], &[2, 2])?;
/// let shares = lanefold::reduce(ShareAbove { limit: 127.0 }, &x).axis(1).run()?;
/// assert_eq!(shares.as_slice(), [0.5, 1.0]);
/// assert_eq!(share_above(&[0.25f32, 0.75], 0.5), 0.5);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// # Functions
///
/// Each lane of a vector folds some of the elements into a *state*. States are then merged, in an
/// order that follows from the input's layout alone, and the last is finished.
///
/// | Function | Meaning |
/// | --- | --- |
/// | `identity() -> State` | The state of no elements. Merging it with another must leave that one's bits as they are. |
/// | `step(state: State, x: V) -> State` | Takes in one more element. A complex one is `(re, im): (V, V)`. |
/// | `merge(a: State, b: State) -> State` | Joins two states, whose elements may interleave. If the state is one `V`, swapping them must give the same bits. |
/// | `finish(state: State) -> V` | The result, which is converted to `output` as `as` does. It may also be an `At`, a `Mask`, or a tuple of these. |
/// | `first(x: V) -> State` | Optional: the state of one element. Unless the op is idempotent, `step` then never gets the identity. |
///
/// `step` and `first` may also take `at: At`, where the element is. `finish` may also take
/// `count: V`, how many elements there were, without those that are masked out. That needs a `lane`
/// of 16 bits or more, and a `total` that is a float or has 64 bits.
///
/// In them, `V` is a [`Vector`], `At` a [`Position`], and `Lane` the type of a lane. In `finish` and
/// the settings, `Element` and `Output` are the types of an element and a result.
///
/// In `finish`, vectors have the lanes of `total`, and [`convert`](Vector::convert) gives any others.
///
/// # A `finish` in scalar code
///
/// Where vectors lack what it needs, `finish` may be `finish(state: State, count: Lane) -> Output`. A vector
/// then has one lane, which [`get`](Vector::get) or [`cast`](Vector::cast) reads, and the op's fields are plain
/// numbers in all of its functions. Such an op cannot run on a GPU.
///
/// ```
/// lanefold::reductions! {
///     /// The angle whose sine is the mean.
///     op MeanAngle {
///         types { f64 => { lane: f64, output: f64 } }
///         state = V;
///
///         fn identity() -> State { V::zero() }
///         fn step(sum: State, x: V) -> State { sum + x }
///         fn merge(a: State, b: State) -> State { a + b }
///         fn finish(sum: State, count: Lane) -> Output { (sum.get() / count).asin() }
///     }
/// }
///
/// assert_eq!(lanefold::reduce(MeanAngle, &[0.5, -0.5]).scalar(), Ok(0.0));
/// ```
///
/// # Two inputs
///
/// A `pair op` is for [`reduce_pair`](crate::reduce_pair) and
/// [`reduce_all_pairs`](crate::reduce_all_pairs). Its `step` and `first` take an element of each input,
/// and its slice function two slices. Its state has no `At`.
///
/// ```
/// lanefold::reductions! {
///     /// How far `x` exceeds `y`, in all.
///     pub pair op Excess {
///         pub fn excess;
///
///         types { floats => { lane: Float, output: Float } }
///         state = V;
///         empty = 0.0;
///
///         fn identity() -> State { V::zero() }
///         fn step(sum: State, x: V, y: V) -> State { sum + (x - y).maximum(0) }
///         fn merge(a: State, b: State) -> State { a + b }
///         fn finish(sum: State) -> V { sum }
///     }
/// }
///
/// assert_eq!(excess(&[5.0f32, 1.0], &[2.0, 4.0]), Ok(3.0));
/// ```
///
/// # Three or four inputs
///
/// A `many op` is for [`reduce_many`](crate::reduce_many). It is like a `pair op`, and has as many inputs as
/// its `step` takes elements. It takes no complex elements, and has no slice function.
///
/// ```
/// lanefold::reductions! {
///     /// The squared distance from `x` to `y`, with a weight for each dimension.
///     pub many op WeightedDistance {
///         types { floats => { lane: Float, output: Float } }
///         state = V;
///
///         fn identity() -> State { V::zero() }
///         fn step(sum: State, x: V, y: V, weight: V) -> State { ((x - y) * weight).mul_add(x - y, sum) }
///         fn merge(a: State, b: State) -> State { a + b }
///         fn finish(sum: State) -> V { sum }
///     }
/// }
///
/// let inputs = (&[5.0f32, 1.0], &[2.0, 3.0], &[1.0, 0.5]);
/// assert_eq!(lanefold::reduce_many(WeightedDistance, inputs).scalar(), Ok(11.0));
/// ```
///
/// # Broadcasts
///
/// A `broadcast op` is for [`broadcast`](crate::broadcast()). It has only `types`, fields, `requires`, and
/// one function. That takes an element of each operand, and returns a `V`, a `Mask` or for a complex
/// `output` a `(V, V)`. The result is converted to `output` as `as` does, or to `bool` by whether it is not 0.
///
/// ```
/// lanefold::reductions! {
///     /// `a` where it is above `b`, and else 0.
///     pub broadcast op Threshold {
///         types { reals => { lane: Native, output: Element } }
///         fn apply(a: V, b: V) -> V { V::zero().replace(a.gt(b), a) }
///     }
/// }
///
/// assert_eq!(lanefold::broadcast(Threshold, &[3u8, 200], 100).run()?.as_slice(), [0, 200]);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// # A reduction and then a map
///
/// A `normalize op` is for [`normalize`](crate::normalize()). It names one or two reductions, which may be your own, and maps
/// each element with what it prepares from their results. It takes all integers and floats, so it has no `types`.
///
/// ```
/// use lanefold::{normalize, op};
///
/// lanefold::reductions! {
///     /// Moves each line to the range from 0 to 1.
///     pub normalize op MinMaxScale {
///         reduce = op::MinMax;
///
///         fn prepare((low, high): (V, V)) -> (V, V) { (low, (high - low).replace(high.equals(low), 1)) }
///         fn map(x: V, (low, range): (V, V)) -> V { (x - low) / range }
///     }
/// }
///
/// assert_eq!(normalize(MinMaxScale, &[2f32, 10.0, 4.0]).run()?.as_slice(), [0.0, 1.0, 0.25]);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// | Entry | Meaning |
/// | --- | --- |
/// | `reduce = ..;` | An op that takes `f32` and `f64` and has no `At`, or a tuple of two. They may use the fields. Their results come after any retry. Where rounding one would lose too much, [`UnroundedMoments`](crate::declare::UnroundedMoments) and [`UnroundedSquares`](crate::declare::UnroundedSquares) give the state itself. |
/// | `prepare(first, second) -> ..` | What `map` needs to know of a line: a `V`, or tuples with up to 8. It has an argument for each reduction, and its vectors have lanes of `f64`. |
/// | `map(x: V, prepared) -> V` | The result for one element. Here all vectors have lanes of `Lane`, which is `f32` for floats of up to 32 bits, and else `f64`. |
/// | `statistic(first, second) -> ..` | Optional: what `run_with_statistics` gives for a line. It defaults to `prepare`, and is written like it. |
/// | `term(x: V, first) -> V` | Optional: what the second reduction and `map` get in place of each element, such as a softmax's exponential. Its lanes are those of `map`. |
/// | `origin = ..;` | Optional, for an op that a shift of its input does not change: an op whose result is taken off 64-bit integers before they are rounded to `f64`. `statistic` then takes it last, as `origin: V`. It is 0 for other types. |
/// | `output = ..;` | Optional: `u8`, `i8`, `u16` or `i16`. Results are rounded to it with ties to even, and saturate. NaN gives 0. |
/// | `if_masked = ..;` | Optional: the result for an element that is masked out, in place of 0. |
///
/// It may also have fields and `requires`.
///
/// # Other entries
///
/// | Entry | Meaning |
/// | --- | --- |
/// | `types { .. }` | The element types; see below. |
/// | `state = ..;` | `V`, `At`, or a tuple of 2 to 4 states, with up to 8 fields in all. |
/// | `empty = ..;` | The result for no elements, a constant. Without it, an axis of length 0 is an error. |
/// | `if_all_masked = ..;` | The result where a mask leaves nothing, and for an empty slice. It defaults to `empty`, and else to the finished identity. |
/// | `if_all_nan = ..;` | The same for `SkipNan`. It defaults to the one above. |
/// | `idempotent = true;` | Elements may be taken in any order, and twice, as for a maximum. A state with an `At` needs this and a 64-bit `total`, and its `merge` must prefer the earlier of two that tie. |
/// | `pub name: Type;` | A field of the op, of which there may be four: a `bool` or a primitive number. `= value` gives its default. In `first`, `step` and `finish` it is a [`Parameter`]. |
/// | `requires = ..;` | A condition on the fields. A call that breaks it gives an [`Error`](crate::Error). |
/// | `pub fn name;` | A function that reduces a slice, and takes the fields after it. It is as visible as the op. |
///
/// # Types
///
/// Arms are as in a `match`, over `bool`, `u8` to `f64`, `f16`, `bf16`, `complex_f32` and `complex_f64`,
/// and the groups `integers`, `floats`, `reals` (both of those) and `complex`. One op cannot take both
/// complex elements and others.
///
/// | Choice | Meaning |
/// | --- | --- |
/// | `lane` | What elements are converted to, and a block of up to about 33,000 is folded in. |
/// | `total` | Optional: what each field is converted to, for merging blocks and for `finish`. |
/// | `output` | The result: a number, a `bool`, a complex number, or a tuple of up to four. |
///
/// Each may name a type, or one that follows from the element type: `Element`; `Wide`, `Float` and
/// `Real`, as in [`op`](crate::op); `Native`, the narrowest lane that holds it; `Widest`, the 64-bit
/// lane of its kind; and `Unsigned`, the unsigned integer of its size.
#[macro_export]
macro_rules! reductions {
    ($($declarations:tt)*) => {
        $crate::__private::reductions! { $crate; $($declarations)* }
    };
}
