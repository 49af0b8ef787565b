//! Views, layouts and element types.

mod axes;
mod cast;
mod element;
#[cfg(feature = "ndarray")]
mod foreign;
mod input;
mod layout;
mod mask;
mod memory;
mod operands;
mod output;
mod overlap;
mod owned;
mod promotion;
mod slices;
mod view;
mod view_mut;

pub(crate) use axes::{AxisFault, AxisSet, axis_index};
pub(crate) use cast::CastTo;
pub use cast::{Cast, Convert};
pub use element::{Element, FloatElement, Primitive, Stored, kind};
pub use input::Input;
pub(crate) use input::{Dims, Lent};
pub(crate) use layout::{
    Layout, Shape, broadcast_shape, check_reduction, check_work, checked_size, joint_shape,
};
pub use mask::{Bitmap, MaskInput};
pub(crate) use mask::{FlagData, Flags, LentMask};
pub(crate) use memory::{Memory, MemoryMut};
pub(crate) use operands::Operand;
pub use operands::Operands;
pub use output::Output;
pub use owned::Array;
pub(crate) use owned::reserve;
pub(crate) use slices::Indices;
pub use slices::{IndexType, Slices};
pub use view::View;
pub use view_mut::ViewMut;
