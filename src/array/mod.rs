//! Views, layouts and element types.

mod axes;
mod cast;
mod dims;
mod element;
#[cfg(any(feature = "dynamic", feature = "ndarray"))]
mod foreign;
mod layout;
mod memory;
mod overlap;
mod owned;
mod promotion;
mod reals;
mod view;
mod view_mut;

pub(crate) use axes::{AxisFault, AxisSet, axis_index};
#[cfg(feature = "cuda")]
pub(crate) use cast::Number;
pub use cast::{Cast, Convert};
pub(crate) use cast::{CastTo, FieldVisitor, FullFloat};
pub(crate) use dims::Dims;
#[cfg(feature = "cuda")]
pub(crate) use element::Kind;
pub(crate) use element::Word;
pub use element::{Element, FloatElement, Primitive, Stored, kind};
#[cfg(feature = "ndarray")]
pub(crate) use foreign::reach;
pub(crate) use layout::{
    Layout, Shape, broadcast_shape, check_reduction, check_work, checked_size, joint_shape,
};
pub(crate) use memory::{Memory, MemoryMut};
#[cfg(feature = "cuda")]
pub(crate) use overlap::check_disjoint;
pub use owned::Array;
pub(crate) use owned::reserve;
pub(crate) use promotion::{Promote, TakesNumber};
pub(crate) use reals::FloatResult;
pub use reals::RealElement;
pub use view::View;
pub use view_mut::ViewMut;
