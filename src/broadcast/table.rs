//! The kernel of one broadcast op for the types of its operands, with all types erased.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::kernel::Mapper;
use crate::array::{Element, Stored};
use crate::engine::kernel::input::KernelInput;
use crate::engine::output::slots::{HeldSlots, ResultType, Slots};
use crate::engine::precompiled::precompiled;
use crate::op::elementwise::MapDeclaration;
use crate::simd::{Isa, Supported};

pub(crate) struct MapTable {
    pub(crate) result: ResultType,
    pub(crate) lane_bytes: usize,
    /// Fills the slots with the results for a tile of each operand.
    pub(crate) map: fn(Supported, &KernelInput<'_>, &mut Slots),
}

/// The kernel that reads the first operand from the slots that it writes. Other calls do not compile it.
pub(crate) struct InPlaceTable {
    pub(crate) map: fn(Supported, &KernelInput<'_>, HeldSlots<'_>),
}

/// Each is for op `O` and the common type `T`, on operands of `X` and `Y`.
pub(crate) struct MapTableOf<O, T, X = T, Y = T>(PhantomData<(O, T, X, Y)>);
pub(crate) struct InPlaceTableOf<O, T, X = T, Y = T>(PhantomData<(O, T, X, Y)>);

impl<O: MapDeclaration<T>, T: Element, X: Element, Y: Element> MapTableOf<O, T, X, Y> {
    pub(crate) const TABLE: &'static MapTable = match precompiled_map::<T>(O::BUILT_IN_NAME) {
        Some(table) if are_alike::<T, X, Y>() => table,
        _ => &Self::COMPILED,
    };

    const COMPILED: MapTable = MapTable {
        result: ResultType::of::<O::Output>(),
        lane_bytes: O::Lane::SIZE,
        map: |isa, input, slots| {
            Mapper::<O, T, X, Y>::entry().call(isa, input, slots.of::<O::Output>())
        },
    };
}

impl<O: MapDeclaration<T>, T: Element, X: Element, Y: Element> InPlaceTableOf<O, T, X, Y> {
    pub(crate) const TABLE: &'static InPlaceTable =
        match precompiled_in_place::<T>(O::BUILT_IN_NAME) {
            Some(table) if are_alike::<T, X, Y>() => table,
            _ => &Self::COMPILED,
        };

    const COMPILED: InPlaceTable = InPlaceTable {
        map: |isa, input, slots| {
            Mapper::<O, T, X, Y>::entry().call(isa, input, slots.of::<O::Output>())
        },
    };
}

/// Whether both operands have the common type, which is a real one.
const fn are_alike<T: Element, X: Element, Y: Element>() -> bool {
    <X::Part>::KIND == <T::Part>::KIND && <Y::Part>::KIND == <T::Part>::KIND
}

precompiled!(precompiled_map -> MapTable: MapTableOf, for_each_broadcast);
precompiled!(precompiled_in_place -> InPlaceTable: InPlaceTableOf, for_each_arithmetic_broadcast);

/// The code of a broadcast's loop, if that is written in vectors, for `scripts/asm` to look up.
pub const fn map_address<O: MapDeclaration<T>, T: Element>(isa: Isa) -> *const () {
    if Mapper::<O, T, T, T>::IS_VECTOR {
        Mapper::<O, T, T, T>::entry::<MaybeUninit<O::Output>>().point(isa) as _
    } else {
        std::ptr::null()
    }
}
