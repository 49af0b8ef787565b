//! The ways that a caller can ask for results: as a new array, as one value, or in an output of their own.

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::memory::{Format, OutputMemory};
use super::part::OutputPart;
use super::slots::ResultType;
use super::store::{Casting, Combine, Overwrite};
use crate::Error;
use crate::array::{Array, Cast, Dims, Element, Layout, Memory, Shape, ViewMut, checked_size};
use crate::engine::overflow::OverflowFlag;
use crate::input::source::{Lent, Source};
use crate::simd::Span;

/// A type that an output's elements may have.
pub(crate) trait OutputElement: Copy + Send + Sync + 'static {}

impl<U: Copy + Send + Sync + 'static> OutputElement for U {}

/// Where the results of a call go, before their shape is known.
pub(crate) struct Destination<'a> {
    target: Target<'a>,
    format: Format<'a>,
    result: TypeId,
    shape: &'a mut Shape,
    is_open: bool,
}

/// Makes room for a number of results, and gives its address, unless the allocator refuses.
type Allocate<'a> = &'a mut dyn FnMut(usize) -> Option<*mut u8>;

enum Target<'a> {
    New(Allocate<'a>),
    /// Room for just so many results: one value, or a new array that is reserved.
    Room(*mut u8, usize),
    Given {
        start: *mut u8,
        len: usize,
        layout: &'a Layout,
    },
}

impl<'a> Destination<'a> {
    #[inline(always)]
    fn new<Out, U, C>(
        target: Target<'a>,
        store: &'a Casting<Out, U, C>,
        shape: &'a mut Shape,
    ) -> Self
    where
        Out: Cast<U> + Copy + 'static,
        U: OutputElement,
        C: Combine<U>,
    {
        let (result, element) = (TypeId::of::<Out>(), TypeId::of::<U>());
        let format = Format {
            result_bytes: size_of::<Out>(),
            element_bytes: size_of::<U>(),
            is_verbatim: result == element && C::REPLACES,
            has_if_empty: store.if_empty.is_some(),
            held: matches!(target, Target::Given { .. }).then_some(element),
            store,
        };
        Self { target, format, result, shape, is_open: false }
    }

    /// Whether the caller gave a result for no elements.
    #[inline]
    pub(crate) fn has_if_empty(&self) -> bool {
        self.format.has_if_empty
    }

    /// Refuses a shape that no array can have. One value needs no array, so there its rank is free.
    pub(crate) fn check_size(&self, shape: &[usize]) -> Result<(), Error> {
        match self.target {
            Target::Room(..) if shape.iter().all(|&len| len == 1) => Ok(()),
            Target::Room(..) => Err(Error::NotScalar { shape: shape.to_vec() }),
            _ => checked_size(shape).map(drop),
        }
    }

    /// Refuses results of `shape` if the caller's output cannot take them. It allocates nothing.
    pub(crate) fn check_shape(&self, shape: &[usize]) -> Result<(), Error> {
        match self.target {
            Target::Room(_, len) if len != shape.iter().product() => {
                Err(Error::NotScalar { shape: shape.to_vec() })
            }
            Target::Given { layout, .. } if layout.shape() != shape => {
                Err(Error::OutputShape { output: layout.shape().to_vec(), result: shape.to_vec() })
            }
            _ => Ok(()),
        }
    }

    /// Checks or allocates the output for results of `shape`, so that opening it cannot fail. A call with several
    /// outputs does this for them all before it opens any.
    pub(crate) fn reserve(&mut self, shape: &[usize]) -> Result<(), Error> {
        self.check_size(shape)?;
        self.check_shape(shape)?;
        let (count, element_bytes) = (shape.iter().product(), self.format.element_bytes);
        if let Target::New(allocate) = &mut self.target {
            let too_large = || Error::Allocation { shape: shape.to_vec(), element_bytes };
            self.target = Target::Room(allocate(count).ok_or_else(too_large)?, count);
        }
        Ok(())
    }

    /// Checks or allocates the output for results of a shape, whose size is within the limit. It is the last
    /// step of a call that may fail, since all of the part must then be written.
    #[inline(always)]
    pub(crate) fn open(
        &mut self,
        result: &ResultType,
        lengths: impl Iterator<Item = usize>,
    ) -> Result<(OutputMemory<'_>, OutputPart), Error> {
        assert!((result.id)() == self.result && !self.is_open);
        // The shape is built in place: moving it straight after its writes would stall a small call.
        let mut count = 1;
        for len in lengths {
            self.shape.push(len);
            count *= len;
        }
        let shape = &self.shape[..];
        let (start, len, dims) = match &mut self.target {
            Target::New(allocate) => {
                let Some(start) = allocate(count) else {
                    return Err(Error::Allocation {
                        shape: shape.to_vec(),
                        element_bytes: self.format.element_bytes,
                    });
                };
                (start, count, Dims::RowMajor(shape))
            }
            &mut Target::Room(start, len) if count == len => (start, len, Dims::RowMajor(shape)),
            Target::Room(..) => return Err(Error::NotScalar { shape: shape.to_vec() }),
            &mut Target::Given { start, len, layout } if layout.shape().iter().eq(shape) => {
                (start, len, Dims::Strided(layout))
            }
            Target::Given { layout, .. } => {
                return Err(Error::OutputShape {
                    output: layout.shape().to_vec(),
                    result: shape.to_vec(),
                });
            }
        };
        self.is_open = true;
        let overflow = OverflowFlag::default();
        Ok((
            OutputMemory { start, len, dims, format: self.format, overflow },
            OutputPart::whole(count),
        ))
    }
}

#[inline]
fn replacing<Out, U>(if_empty: Option<U>) -> Casting<Out, U, Overwrite> {
    Casting { combine: Overwrite, if_empty, result: PhantomData }
}

/// The results `Out` of `call`, cast to `U`, as a new row-major array.
#[inline(always)]
pub(crate) fn collect<Out: Cast<U> + Copy + 'static, U: OutputElement>(
    if_empty: Option<U>,
    call: impl FnOnce(&mut Destination<'_>) -> Result<(), Error>,
) -> Result<Array<U>, Error> {
    collect_beside::<Out, U>(if_empty, |_| Some(()), call)
}

/// The same. `reserve` gets the number of results before any is written, and makes room for what follows from them.
#[inline(always)]
pub(crate) fn collect_beside<Out: Cast<U> + Copy + 'static, U: OutputElement>(
    if_empty: Option<U>,
    mut reserve: impl FnMut(usize) -> Option<()>,
    call: impl FnOnce(&mut Destination<'_>) -> Result<(), Error>,
) -> Result<Array<U>, Error> {
    let (store, mut results, mut len) = (replacing::<Out, U>(if_empty), Vec::<U>::new(), 0);
    let allocate = &mut |count| {
        reserve(count)?;
        (results, len) = (with_capacity(count)?, count);
        Some(results.as_mut_ptr().cast())
    };
    let mut shape = Shape::new();
    let mut destination = Destination::new(Target::New(allocate), &store, &mut shape);
    call(&mut destination)?;
    assert!(destination.is_open);

    // SAFETY: the output was opened with that many results, and its parts would have panicked if any were
    // left unwritten. Row-major strides map the results onto exactly these indices.
    unsafe { results.set_len(len) };
    Ok(Array::new(results, shape))
}

/// As `Vec::try_reserve_exact` does it, but without that method's calls, which would show in a small call's time.
#[inline(always)]
fn with_capacity<U>(count: usize) -> Option<Vec<U>> {
    let layout = std::alloc::Layout::array::<U>(count).ok()?;
    if layout.size() == 0 {
        return Some(Vec::new());
    }
    // SAFETY: the size is not 0. The vector is empty, and takes over memory that has the layout of its capacity.
    unsafe {
        let start = std::alloc::alloc(layout).cast::<U>();
        (!start.is_null()).then(|| Vec::from_raw_parts(start, 0, count))
    }
}

/// The one result of `call`.
#[inline(always)]
pub(crate) fn single<Out: Cast<U> + Copy + 'static, U: OutputElement>(
    if_empty: Option<U>,
    call: impl FnOnce(&mut Destination<'_>) -> Result<(), Error>,
) -> Result<U, Error> {
    let (store, mut result) = (replacing::<Out, U>(if_empty), MaybeUninit::<U>::uninit());
    let (target, shape) = (Target::Room(result.as_mut_ptr().cast(), 1), &mut Shape::new());
    let mut destination = Destination::new(target, &store, shape);
    call(&mut destination)?;
    assert!(destination.is_open);
    // SAFETY: as in `collect`, for one result.
    Ok(unsafe { result.assume_init() })
}

/// Writes the results of `call` to `output`.
#[inline]
pub(crate) fn write_into<Out: Cast<U> + Copy + 'static, U: OutputElement>(
    output: &mut ViewMut<'_, U>,
    if_empty: Option<U>,
    combine: impl Combine<U>,
    call: impl FnOnce(&mut Destination<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let ((start, len), layout) = output.parts();
    let store = Casting { combine, if_empty, result: PhantomData::<fn(Out)> };
    call(&mut Destination::new(
        Target::Given { start: start.cast(), len, layout },
        &store,
        &mut Shape::new(),
    ))
}

/// Lends `x` to a call as both its first input and its output.
pub(crate) fn write_in_place<T: Element + Cast<T>>(
    x: &mut ViewMut<'_, T>,
    call: impl FnOnce(Lent<'_>, &mut Destination<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (((start, len), layout), store) = (x.parts(), replacing::<T, T>(None));
    // SAFETY: the elements are borrowed for the whole call. With one layout for both, an element is read by no other
    // thread once one may write it. Any read through a tile ends before its results are stored or their slots are
    // lent, and while those are lent, the kernel reads only through them, or from a copy.
    let data = unsafe { Span::of_raw(start.cast::<T::Raw>(), len) };
    let source = Source::new::<T>(Memory::new(&[])).with_data(data);
    let target = Target::Given { start: start.cast(), len, layout };
    call(
        Lent { source, dims: Dims::Strided(layout) },
        &mut Destination::new(target, &store, &mut Shape::new()),
    )
}
