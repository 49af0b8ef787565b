//! Element types, views and arrays whose type is known only at run time.

use std::str::FromStr;

use bytemuck::PodCastError::TargetAlignmentGreaterAndInputNotAligned as Unaligned;
use bytemuck::checked::{CheckedCastError, try_cast_slice, try_cast_slice_mut};
use bytemuck::{CheckedBitPattern, NoUninit};
use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use crate::input::source::Lent;
use crate::{Array, Cast, Element, Error, Input, View, ViewMut};

/// An element type, as the enums see it.
pub(super) trait Variant: Element + Cast<Self> + 'static {
    const DTYPE: DType;

    fn erase(array: Array<Self>) -> DynArray;
    fn of<'v, 'a>(view: &'v mut DynViewMut<'a>) -> Option<&'v mut ViewMut<'a, Self>>;
}

/// Something to do once an element type is known.
pub(super) trait WithType {
    type Outcome;

    fn with<T: Variant>(self) -> Self::Outcome;
}

macro_rules! types {
    ($($variant:ident $name:literal $type:ty,)*) => {
        /// An element type. It is parsed from its [`name`](Self::name), in either case.
        ///
        /// ```
        /// assert_eq!("bf16".parse(), Ok(lanefold::dynamic::DType::Bf16));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("`", stringify!($type), "`")] $variant,)*
        }

        /// A [`View`] of any element type.
        ///
        /// ```
        /// use lanefold::dynamic::{DType, DynView};
        ///
        /// assert_eq!(DynView::from(lanefold::View::new(&[1u8, 2], &[2])?).dtype(), DType::U8);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum DynView<'a> {
            $(#[doc = concat!("Of `", stringify!($type), "`.")] $variant(View<'a, $type>),)*
        }

        /// A [`ViewMut`] of any element type, which receives results.
        ///
        /// ```
        /// let mut sums = [0u64; 2];
        /// let output = lanefold::dynamic::DynViewMut::from(lanefold::ViewMut::new(&mut sums, &[2])?);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        #[derive(Debug)]
        #[non_exhaustive]
        pub enum DynViewMut<'a> {
            $(#[doc = concat!("Of `", stringify!($type), "`.")] $variant(ViewMut<'a, $type>),)*
        }

        /// An [`Array`] of any element type.
        ///
        /// ```
        /// use lanefold::dynamic::DynArray;
        ///
        /// let sums = DynArray::from(lanefold::reduce(lanefold::op::Sum, &[1.0f32]).run()?);
        /// assert!(matches!(sums, DynArray::F32(array) if array.as_slice() == [1.0]));
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum DynArray {
            $(#[doc = concat!("Of `", stringify!($type), "`.")] $variant(Array<$type>),)*
        }

        impl DType {
            /// Every element type.
            ///
            /// ```
            /// assert!(lanefold::dynamic::DType::ALL.iter().any(|dtype| dtype.name() == "f16"));
            /// ```
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in Rust, or `complex_f32` or `complex_f64`. Libraries disagree on what `complex64` is.
            ///
            /// ```
            /// assert_eq!(lanefold::dynamic::DType::I8.name(), "i8");
            /// ```
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub(super) fn with<W: WithType>(self, work: W) -> W::Outcome {
                match self {
                    $(Self::$variant => work.with::<$type>(),)*
                }
            }
        }

        impl<'a> DynView<'a> {
            /// As [`View::strided`], over elements in this machine's byte order. Strides and the offset
            /// count elements. It is an error if `bytes` is not aligned for the type or ends inside an
            /// element, and for `bool`, if any byte is above 1.
            ///
            /// ```
            /// use lanefold::dynamic::{DType, DynView};
            ///
            /// assert!(DynView::from_bytes(DType::Bool, &[0, 1], &[2], &[-1], 1).is_ok());
            /// assert!(DynView::from_bytes(DType::Bool, &[0, 2], &[2], &[-1], 1).is_err());
            /// ```
            pub fn from_bytes(
                dtype: DType,
                bytes: &'a [u8],
                shape: &[usize],
                strides: &[isize],
                offset: usize,
            ) -> Result<Self, Error> {
                Ok(match dtype {
                    $(DType::$variant => Self::$variant(View::strided(elements(bytes, dtype)?, shape, strides, offset)?),)*
                })
            }

            /// The type of its elements.
            ///
            /// ```
            /// # use lanefold::dynamic::{DType, DynView};
            /// assert_eq!(DynView::from_bytes(DType::I8, &[7], &[], &[], 0)?.dtype(), DType::I8);
            /// # Ok::<(), lanefold::Error>(())
            /// ```
            pub fn dtype(&self) -> DType {
                match self { $(Self::$variant(_) => DType::$variant,)* }
            }

            /// The length of each axis.
            ///
            /// ```
            /// # use lanefold::dynamic::{DType, DynView};
            /// assert_eq!(DynView::from_bytes(DType::I8, &[7], &[5], &[0], 0)?.shape(), [5]);
            /// # Ok::<(), lanefold::Error>(())
            /// ```
            pub fn shape(&self) -> &[usize] {
                match self { $(Self::$variant(view) => view.shape(),)* }
            }

            pub(super) fn lend(&self) -> Lent<'_> {
                match self { $(Self::$variant(view) => view.lend(),)* }
            }
        }

        impl<'a> DynViewMut<'a> {
            /// As [`DynView::from_bytes`]. It is also an error if any two elements overlap.
            ///
            /// ```
            /// use lanefold::dynamic::{DType, DynViewMut};
            ///
            /// assert!(DynViewMut::from_bytes(DType::U8, &mut [0, 0], &[2], &[-1], 1).is_ok());
            /// assert!(DynViewMut::from_bytes(DType::U8, &mut [0, 0], &[2], &[0], 1).is_err());
            /// ```
            pub fn from_bytes(
                dtype: DType,
                bytes: &'a mut [u8],
                shape: &[usize],
                strides: &[isize],
                offset: usize,
            ) -> Result<Self, Error> {
                Ok(match dtype {
                    $(DType::$variant => Self::$variant(ViewMut::strided(elements_mut(bytes, dtype)?, shape, strides, offset)?),)*
                })
            }

            /// The type of its elements.
            ///
            /// ```
            /// # use lanefold::dynamic::{DType, DynViewMut};
            /// assert_eq!(DynViewMut::from_bytes(DType::I8, &mut [7], &[], &[], 0)?.dtype(), DType::I8);
            /// # Ok::<(), lanefold::Error>(())
            /// ```
            pub fn dtype(&self) -> DType {
                match self { $(Self::$variant(_) => DType::$variant,)* }
            }

            /// The length of each axis.
            ///
            /// ```
            /// # use lanefold::dynamic::{DType, DynViewMut};
            /// assert_eq!(DynViewMut::from_bytes(DType::I8, &mut [7], &[1], &[1], 0)?.shape(), [1]);
            /// # Ok::<(), lanefold::Error>(())
            /// ```
            pub fn shape(&self) -> &[usize] {
                match self { $(Self::$variant(view) => view.shape(),)* }
            }
        }

        impl DynArray {
            /// A view of the whole array, which also tells its type and its shape.
            ///
            /// ```
            /// # let array = lanefold::dynamic::DynArray::from(lanefold::reduce(lanefold::op::Sum, &[1.0f32]).run()?);
            /// assert_eq!(array.view().dtype().name(), "f32");
            /// # Ok::<(), lanefold::Error>(())
            /// ```
            pub fn view(&self) -> DynView<'_> {
                match self { $(Self::$variant(array) => DynView::$variant(array.view()),)* }
            }

            /// A mutable view of the whole array, which a later call can write to.
            ///
            /// ```
            /// # let mut array = lanefold::dynamic::DynArray::from(lanefold::reduce(lanefold::op::Sum, &[1.0f32]).run()?);
            /// assert_eq!(array.view_mut().dtype().name(), "f32");
            /// # Ok::<(), lanefold::Error>(())
            /// ```
            pub fn view_mut(&mut self) -> DynViewMut<'_> {
                match self { $(Self::$variant(array) => DynViewMut::$variant(array.view_mut()),)* }
            }

            /// The address of the first element, through which another library may read and write them all.
            ///
            /// ```
            /// # let mut array = lanefold::dynamic::DynArray::from(lanefold::reduce(lanefold::op::Sum, &[1.0f32]).run()?);
            /// assert!(array.as_mut_ptr().cast::<f32>().is_aligned());
            /// # Ok::<(), lanefold::Error>(())
            /// ```
            pub fn as_mut_ptr(&mut self) -> *mut u8 {
                match self { $(Self::$variant(array) => array.as_mut_slice().as_mut_ptr().cast(),)* }
            }

            /// The elements, in row-major order and this machine's byte order.
            ///
            /// ```
            /// # let array = lanefold::dynamic::DynArray::from(lanefold::reduce(lanefold::op::Sum, &[1.0f32]).run()?);
            /// assert_eq!(array.as_bytes(), 1.0f32.to_ne_bytes());
            /// # Ok::<(), lanefold::Error>(())
            /// ```
            pub fn as_bytes(&self) -> &[u8] {
                match self { $(Self::$variant(array) => bytemuck::cast_slice(array.as_slice()),)* }
            }
        }

        $(
            impl<'a> From<View<'a, $type>> for DynView<'a> {
                fn from(view: View<'a, $type>) -> Self {
                    Self::$variant(view)
                }
            }

            impl From<Array<$type>> for DynArray {
                fn from(array: Array<$type>) -> Self {
                    Self::$variant(array)
                }
            }

            impl<'a> From<ViewMut<'a, $type>> for DynViewMut<'a> {
                fn from(view: ViewMut<'a, $type>) -> Self {
                    Self::$variant(view)
                }
            }

            impl Variant for $type {
                const DTYPE: DType = DType::$variant;

                fn erase(array: Array<Self>) -> DynArray {
                    array.into()
                }

                fn of<'v, 'a>(view: &'v mut DynViewMut<'a>) -> Option<&'v mut ViewMut<'a, Self>> {
                    if let DynViewMut::$variant(view) = view { Some(view) } else { None }
                }
            }
        )*
    };
}

types! {
    Bool "bool" bool, U8 "u8" u8, U16 "u16" u16, U32 "u32" u32, U64 "u64" u64,
    I8 "i8" i8, I16 "i16" i16, I32 "i32" i32, I64 "i64" i64,
    F16 "f16" f16, Bf16 "bf16" bf16, F32 "f32" f32, F64 "f64" f64,
    ComplexF32 "complex_f32" Complex32, ComplexF64 "complex_f64" Complex64,
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        super::find("element type", name, Self::ALL, Self::name)
    }
}

fn elements<T: CheckedBitPattern>(bytes: &[u8], dtype: DType) -> Result<&[T], Error> {
    // An empty slice of bytes is seldom aligned.
    let elements = if bytes.is_empty() { Ok(&[][..]) } else { try_cast_slice(bytes) };
    elements.map_err(|error| bad_bytes(error, bytes.len(), dtype))
}

fn elements_mut<T: CheckedBitPattern + NoUninit>(
    bytes: &mut [u8],
    dtype: DType,
) -> Result<&mut [T], Error> {
    let len = bytes.len();
    let elements = if len == 0 { Ok(&mut [][..]) } else { try_cast_slice_mut(bytes) };
    elements.map_err(|error| bad_bytes(error, len, dtype))
}

fn bad_bytes(error: CheckedCastError, len: usize, dtype: DType) -> Error {
    let fault = match error {
        CheckedCastError::InvalidBitPattern => "one is neither 0 nor 1",
        CheckedCastError::PodCastError(Unaligned) => "they are not aligned",
        CheckedCastError::PodCastError(_) => "they end inside an element",
    };
    Error::Bytes { len, element: dtype.name(), fault }
}
