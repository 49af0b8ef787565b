//! The border with NumPy's memory: views of its arrays, and arrays for it that own results.
//!
//! As with NumPy's own functions, a program must not write an array from another thread while a call reads it.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ptr::{self, NonNull};

use lanefold::dynamic::{self, DType, DynArray, DynView, DynViewMut, Op};
use lanefold::half::{bf16, f16};
use lanefold::num_complex::{Complex32, Complex64};
use lanefold::{Error, View, ViewMut};
use numpy::npyffi::{
    self, NPY_ARRAY_ALIGNED, NPY_ARRAY_C_CONTIGUOUS, NPY_ARRAY_WRITEABLE, NPY_TYPES, NpyTypes,
    PY_ARRAY_API,
};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::{ffi, intern};

use crate::errors::exception;
use crate::kernels::options;

pub type Array<'py> = Bound<'py, PyUntypedArray>;
pub type Descr<'py> = Bound<'py, PyArrayDescr>;

/// NumPy's limit on the number of axes.
const MAX_RANK: usize = 64;

/// A call on this many elements lets other Python threads run. Fewer take less time than getting the GIL back can.
pub const LARGE: usize = 1 << 14;

/// Runs `work`, which reads about `size` elements, and without the GIL if they are many.
pub fn run<R: Send>(
    py: Python<'_>,
    size: usize,
    work: impl FnOnce() -> Result<R, Error> + Send,
) -> PyResult<R> {
    if size < LARGE { work() } else { py.detach(work) }.map_err(exception)
}

/// The element type for one of NumPy's. A `bool` is a `u8`, and the Python modules let no other two raw bytes than
/// a `bfloat16`'s get this far.
pub fn dtype_of(descr: &Descr<'_>) -> PyResult<DType> {
    Ok(match (descr.kind(), descr.itemsize()) {
        (b'b' | b'u', 1) => DType::U8,
        (b'u', 2) => DType::U16,
        (b'u', 4) => DType::U32,
        (b'u', 8) => DType::U64,
        (b'i', 1) => DType::I8,
        (b'i', 2) => DType::I16,
        (b'i', 4) => DType::I32,
        (b'i', 8) => DType::I64,
        (b'V', 2) => DType::Bf16,
        (b'f', 2) => DType::F16,
        (b'f', 4) => DType::F32,
        (b'f', 8) => DType::F64,
        (b'c', 8) => DType::ComplexF32,
        (b'c', 16) => DType::ComplexF64,
        _ => return Err(PyTypeError::new_err(format!("lanefold does not take {descr}"))),
    })
}

/// Evaluates `$body` with `$T` as the type that a `DType` from [`dtype_of`] names.
macro_rules! with_type {
    ($dtype:expr, |$T:ident| $body:expr) => {
        with_type!($dtype, $T, $body, U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32, I64 i64,
            F16 f16, Bf16 bf16, F32 f32, F64 f64, ComplexF32 Complex32, ComplexF64 Complex64)
    };
    ($dtype:expr, $T:ident, $body:expr, $($name:ident $type:ty),*) => {
        match $dtype {
            $(DType::$name => {
                type $T = $type;
                $body
            })*
            other => unreachable!("no array has the type {other:?}"),
        }
    };
}

/// An array that kernels can read where it lies. It keeps the memory alive.
pub struct Readable<'py> {
    array: Array<'py>,
    dtype: DType,
}

impl<'py> Readable<'py> {
    /// It copies an array that is byte-swapped or unaligned, and `bool`s that are not all 0 or 1.
    pub fn new(array: &Array<'py>) -> PyResult<Self> {
        let readable = Self::of_any_bytes(array)?;
        if array.dtype().kind() != b'b' || array.is_empty() {
            return Ok(readable);
        }
        let bytes = readable.view()?;
        let highest =
            run(array.py(), array.len(), || dynamic::reduce(Op::Max, &bytes, &options()))?;
        if highest[0].as_bytes()[0] <= 1 {
            return Ok(readable);
        }
        let bytes = array.call_method1("view", ("u1",))?;
        Self::of_any_bytes(bytes.call_method1("astype", ("?",))?.cast()?)
    }

    /// The same, but any byte may stand for true.
    pub fn of_any_bytes(array: &Array<'py>) -> PyResult<Self> {
        if let Some(readable) = Self::in_place(array)? {
            return Ok(readable);
        }
        let native = array.dtype().call_method1(intern!(array.py(), "newbyteorder"), ("=",))?;
        let copy = Self::in_place(array.call_method1("astype", (native,))?.cast()?)?;
        copy.ok_or_else(|| PyValueError::new_err("NumPy made a copy that is not aligned"))
    }

    fn in_place(array: &Array<'py>) -> PyResult<Option<Self>> {
        let descr = array.dtype();
        let (dtype, size) = (dtype_of(&descr)?, descr.itemsize());
        let alignment = with_type!(dtype, |T| align_of::<T>());
        // Every size is a power of two.
        let fits = |(&len, &stride): (&usize, &isize)| len < 2 || stride as usize & (size - 1) == 0;
        let is_aligned = fields_of(array).data.addr() & (alignment - 1) == 0
            && array.shape().iter().zip(array.strides()).all(fits);
        let is_native = descr.is_native_byteorder() != Some(false);
        Ok((array.is_empty() || is_aligned && is_native)
            .then(|| Self { array: array.clone(), dtype }))
    }

    pub fn len(&self) -> usize {
        self.array.len()
    }

    fn first<T>(&self) -> *mut T {
        if self.array.is_empty() {
            NonNull::dangling().as_ptr()
        } else {
            fields_of(&self.array).data.cast()
        }
    }

    /// Runs `then` with the shape, and the strides in elements.
    fn with_layout<T, R>(
        &self,
        then: impl FnOnce(&[usize], &[isize]) -> Result<R, Error>,
    ) -> PyResult<R> {
        let (shape, mut strides) = (self.array.shape(), [0; MAX_RANK]);
        for (stride, bytes) in strides.iter_mut().zip(self.array.strides()) {
            *stride = bytes / size_of::<T>() as isize;
        }
        then(shape, &strides[..shape.len().min(MAX_RANK)]).map_err(exception)
    }

    pub fn view(&self) -> PyResult<DynView<'_>> {
        with_type!(self.dtype, |T| self.with_layout::<T, _>(|shape, strides| {
            // SAFETY: this is the array's own layout, which is aligned, and any bytes are a valid `T`.
            unsafe { View::<T>::from_raw_parts(self.first(), shape, strides) }.map(DynView::from)
        }))
    }

    /// The elements, if they are of type `T` and row-major.
    pub fn as_slice<T: Number>(&self) -> Option<&[T]> {
        // SAFETY: there are that many aligned elements of this type, with no gaps, and any bytes are a valid one.
        (self.dtype == T::DTYPE && self.array.is_c_contiguous())
            .then(|| unsafe { std::slice::from_raw_parts(self.first(), self.len()) })
    }
}

/// A type of which any bytes are a value.
pub trait Number: Copy {
    const DTYPE: DType;
}

macro_rules! numbers {
    ($($name:ident $type:ty),*) => {$(
        impl Number for $type {
            const DTYPE: DType = DType::$name;
        }
    )*};
}

numbers!(U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32, I64 i64, F32 f32, F64 f64);

/// An array of `bool`s that are all 0 or 1.
pub struct Flags<'py>(Readable<'py>);

impl<'py> Flags<'py> {
    pub fn new(array: &Array<'py>) -> PyResult<Self> {
        match array.dtype() {
            descr if descr.kind() == b'b' => Readable::new(array).map(Self),
            descr => Err(PyTypeError::new_err(format!("a mask must be of bool, not of {descr}"))),
        }
    }

    pub fn view(&self) -> PyResult<View<'_, bool>> {
        self.0.with_layout::<bool, _>(|shape, strides| {
            // SAFETY: this is the array's own layout, and `new` has seen that each element is a valid `bool`.
            unsafe { View::from_raw_parts(self.0.first(), shape, strides) }
        })
    }
}

/// An array that results can be written to where it lies.
pub struct Writable<'py>(Readable<'py>);

impl<'py> Writable<'py> {
    /// There is none if it has another type than `result`, is not aligned or is read-only, or may overlap an input.
    pub fn new(
        array: &Array<'py>,
        result: &Descr<'py>,
        inputs: &[Option<&Array<'py>>],
    ) -> PyResult<Option<Self>> {
        let may_share_memory = array.py().import("numpy")?.getattr("may_share_memory")?;
        for input in inputs.iter().flatten() {
            if may_share_memory.call1((array, input))?.is_truthy()? {
                return Ok(None);
            }
        }
        let is_writable = array.getattr("flags")?.getattr("writeable")?.is_truthy()?;
        if !is_writable || !array.dtype().is_equiv_to(result) {
            return Ok(None);
        }
        Ok(Readable::in_place(array)?.map(Self))
    }

    pub fn view(&mut self) -> PyResult<DynViewMut<'_>> {
        with_type!(self.0.dtype, |T| self.0.with_layout::<T, _>(|shape, strides| {
            // SAFETY: as for a view that is read, and `new` has seen that it is writable and apart from every input.
            unsafe { ViewMut::<T>::from_raw_parts(self.0.first(), shape, strides) }
                .map(DynViewMut::from)
        }))
    }
}

fn fields_of<'a>(array: &'a Array<'_>) -> &'a npyffi::PyArrayObject_fields {
    // SAFETY: the object is an array, and is alive. Callers read the fields at once, while they hold the GIL.
    unsafe { &*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr()) }
}

/// The object, if it is an `ndarray` and not of a subclass, such as a masked array.
pub fn plain_array<'a, 'py>(object: &'a Bound<'py, PyAny>) -> Option<&'a Array<'py>> {
    // SAFETY: the object is alive, and is cast only if it is an array.
    unsafe {
        (npyffi::PyArray_CheckExact(object.py(), object.as_ptr()) != 0)
            .then(|| object.cast_unchecked())
    }
}

/// NumPy's number for the type of its elements.
pub fn type_number(array: &Array<'_>) -> usize {
    // SAFETY: the array is alive, and keeps its descriptor so.
    unsafe { (*npyffi::_PyDataType_GET_ITEM_DATA(fields_of(array).descr)).type_num as usize }
}

/// A float that NumPy has a scalar for.
pub trait Float: Number + lanefold::Real {
    const NUMBER: NPY_TYPES;
    const SCALAR: NpyTypes;
}

impl Float for f32 {
    const NUMBER: NPY_TYPES = NPY_TYPES::NPY_FLOAT;
    const SCALAR: NpyTypes = NpyTypes::PyFloatArrType_Type;
}

impl Float for f64 {
    const NUMBER: NPY_TYPES = NPY_TYPES::NPY_DOUBLE;
    const SCALAR: NpyTypes = NpyTypes::PyDoubleArrType_Type;
}

/// The elements, if they are some native, aligned `T`s in row-major order. It makes no call into Python.
pub fn floats_of<'a, T: Float>(array: &'a Array<'_>) -> Option<&'a [T]> {
    const FLAGS: c_int = NPY_ARRAY_C_CONTIGUOUS | NPY_ARRAY_ALIGNED;
    let (fields, len) = (fields_of(array), array.len());
    // SAFETY: as in `type_number`.
    let is_native =
        unsafe { (*npyffi::_PyDataType_GET_ITEM_DATA(fields.descr)).byteorder as u8 == b'=' };
    let fits =
        type_number(array) == T::NUMBER as usize && is_native && fields.flags & FLAGS == FLAGS;
    // SAFETY: there are that many aligned elements of this type, with no gaps.
    (fits && len > 0).then(|| unsafe { std::slice::from_raw_parts(fields.data.cast(), len) })
}

/// As [`scalar`], in the way of NumPy's macro `PyArrayScalar_New`, which is quicker.
pub fn float_scalar<T: Float>(py: Python<'_>, value: T) -> Option<Bound<'_, PyAny>> {
    // SAFETY: `arrayscalars.h` gives a float's scalar this layout: an object's header, and then the value.
    unsafe {
        let scalar = ffi::PyType_GenericAlloc(npyffi::get_type_object(py, T::SCALAR), 0);
        let scalar = Bound::from_owned_ptr_or_err(py, scalar).ok()?;
        scalar.as_ptr().add(1).cast::<T>().write(value);
        Some(scalar)
    }
}

/// The memory of an array of results.
#[pyclass(frozen, module = "lanefold._native")]
struct Results(#[expect(dead_code, reason = "it only has to live")] DynArray);

/// NumPy's scalar of type `descr`, whose bytes are those of `value`.
fn scalar<'py, T>(value: &[T], descr: &Descr<'py>) -> PyResult<Bound<'py, PyAny>> {
    assert_eq!(size_of_val(value), descr.itemsize());
    let (py, data) = (descr.py(), value.as_ptr().cast_mut().cast());
    // SAFETY: NumPy copies just those bytes, and borrows the descriptor. Numbers need no base array.
    unsafe {
        let scalar = PY_ARRAY_API.PyArray_Scalar(py, data, descr.as_dtype_ptr(), ptr::null_mut());
        Bound::from_owned_ptr_or_err(py, scalar)
    }
}

/// Hands `results` to NumPy with no copy, as numbers of type `descr`. With no axes they are a scalar.
pub fn to_numpy<'py>(mut results: DynArray, descr: &Descr<'py>) -> PyResult<Bound<'py, PyAny>> {
    let (py, view) = (descr.py(), results.view());
    assert!(matches!(descr.kind(), b'b' | b'u' | b'i' | b'f' | b'c'));
    if view.shape().is_empty() {
        return scalar(results.as_bytes(), descr);
    }
    let (rank, mut shape) = (view.shape().len(), [0; MAX_RANK]);
    shape.iter_mut().zip(view.shape()).for_each(|(len, &own)| *len = own as isize);
    assert_eq!(results.as_bytes().len(), view.shape().iter().product::<usize>() * descr.itemsize());
    drop(view);
    let data = results.as_mut_ptr();
    let owner = Bound::new(py, Results(results))?;
    // SAFETY: `data` holds that many aligned elements of that size in row-major order. It stays where it is while `owner`
    // lives, and Rust no longer touches it. NumPy takes over one reference to the descriptor and one to `owner`.
    unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            npyffi::get_type_object(py, NpyTypes::PyArray_Type),
            descr.clone().into_dtype_ptr(),
            rank as c_int,
            shape.as_mut_ptr(),
            ptr::null_mut(),
            data.cast(),
            NPY_ARRAY_WRITEABLE,
            ptr::null_mut(),
        );
        let array = Bound::from_owned_ptr_or_err(py, array)?;
        match PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_ptr().cast(), owner.into_ptr()) {
            0 => Ok(array),
            _ => Err(PyErr::fetch(py)),
        }
    }
}
