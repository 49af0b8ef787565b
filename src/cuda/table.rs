//! What a GPU needs of one op for one element type, with the types erased. It names none of the CPU's kernels, so a
//! program that reduces only on a GPU compiles none.

use std::any::TypeId;
use std::marker::PhantomData;

use super::job::{MAX_FIELDS, RETRY_DEPTH};
use super::source::op::{Traceable, print};
use super::value::{Element, Field, Flat, Value};
use crate::array::Number;
use crate::engine::kernel::feed::Feed;
use crate::engine::kernel::finish::Finisher;
use crate::engine::steps::element_name;
use crate::engine::table::{KernelTraits, StoredFor, TableOf};
use crate::op::declaration::Declaration;
use crate::op::fold::Folding;
use crate::op::members::{Members, each_member};
use crate::op::params::Params;
use crate::op::skipping::Masked;
use crate::simd::Arity;

/// The steps that a lane takes in a block, where their order cannot show. Short blocks share out better, and keep a
/// position within a byte lane's 15 bits.
const UNORDERED_STEPS: usize = 64;

/// What the source of a fold's kernels is made from. An op has one, and its retry another.
pub(super) struct Folder {
    pub(super) id: fn() -> TypeId,
    pub(super) print: fn(&[Field]) -> String,
    /// The CPU's, whose order of operations the kernels follow.
    pub(super) traits: KernelTraits,
    /// The lanes of a short row, and the steps that a lane takes in a block.
    pub(super) few: usize,
    pub(super) steps: usize,
    pub(super) total_bytes: usize,
    pub(super) is_masked: bool,
    pub(super) is_retry: bool,
}

pub struct DeviceTable {
    pub(super) folder: Folder,
    pub(super) retry: Option<Folder>,
    /// As [`Declaration::FITS`]. With at most this many elements, no result needs a retry.
    pub(super) fits: Option<u64>,
    /// How many numbers a result has, and the name of its type.
    pub(super) fields: usize,
    pub(super) result_name: fn() -> &'static str,
    /// The result for an axis of length 0, unless that is an error; and that for an empty slice.
    pub(super) empty: fn() -> Option<Vec<Number>>,
    pub(super) vacant: fn(&Params) -> Vec<Number>,
}

/// A declaration that can be recorded, as its retry can.
pub trait OnDevice<T: Element>: Traceable<T> + Declaration<T, Retry: Traceable<T>> {}

impl<O: Traceable<T> + Declaration<T, Retry: Traceable<T>>, T: Element> OnDevice<T> for O {}

const fn folder<O: Traceable<T>, T: Element>(is_retry: bool) -> Folder {
    let traits = TableOf::<O, T>::TRAITS;
    Folder {
        id: TypeId::of::<(O, T)>,
        print: print::<O, T>,
        traits,
        few: Feed::<O::Fold, StoredFor<O, T>, O::RowLane>::PER_GRANULE,
        steps: if O::Fold::IDEMPOTENT || traits.positions {
            UNORDERED_STEPS
        } else {
            traits.row_steps
        },
        total_bytes: TableOf::<O, T>::TOTALS.bytes(),
        is_masked: <O::Fold as Folding>::Streams::FLAGS,
        is_retry,
    }
}

struct DeviceTableOf<O, T>(PhantomData<(O, T)>);

impl<O: OnDevice<T>, T: Element> DeviceTableOf<O, T> {
    const TABLE: &'static DeviceTable = &{
        let (folder, retry) = (folder::<O, T>(false), folder::<O::Retry, T>(true));
        assert!(O::Output::FIELDS <= MAX_FIELDS, "a result on a GPU has at most 16 numbers");
        assert!(folder.traits.round <= folder.traits.short_row + 1, "a long row has a whole round");
        let retry_blocks =
            (folder.steps + 1) * folder.traits.round / (retry.steps * retry.traits.round);
        assert!(
            retry.traits.round <= folder.traits.round && retry_blocks < 1 << RETRY_DEPTH,
            "a retry can fold its op's blocks"
        );
        DeviceTable {
            folder,
            retry: if O::RETRIES { Some(retry) } else { None },
            fits: O::FITS,
            fields: O::Output::FIELDS,
            result_name: element_name::<O::Output>,
            empty: || O::EMPTY.map(Flat::numbers),
            vacant: |params| Finisher::<O, T>::vacant(params).numbers(),
        }
    };
}

/// An op, or a tuple of ops, that reduces elements of type `T` on a GPU: any [`Reduction`](crate::Reduction) whose
/// `finish` is vector code, as that of every built-in op is. It is not to be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "a GPU cannot run `{Self}` on elements of type `{T}`",
    label = "it must take this type, and its `finish` must be vector code",
    note = "a `finish` that returns `Output` is scalar code: write `fn finish(state: State, count: V) -> V` instead"
)]
pub trait Reduction<T: Element>: crate::Reduction<T, Output: Value> {
    /// The table of each member.
    #[doc(hidden)]
    fn tables() -> &'static [&'static DeviceTable];

    #[doc(hidden)]
    fn masked_tables() -> &'static [&'static DeviceTable];
}

/// The members of a reduction that a GPU can run.
pub trait AllOnDevice<T: Element>:
    Members<
        T,
        First: OnDevice<T>,
        Second: OnDevice<T>,
        Third: OnDevice<T>,
        Fourth: OnDevice<T>,
        Fifth: OnDevice<T>,
        Sixth: OnDevice<T>,
    >
{
}

impl<M, T: Element> AllOnDevice<T> for M where
    M: Members<
            T,
            First: OnDevice<T>,
            Second: OnDevice<T>,
            Third: OnDevice<T>,
            Fourth: OnDevice<T>,
            Fifth: OnDevice<T>,
            Sixth: OnDevice<T>,
        >
{
}

fn tables<M: AllOnDevice<T>, T: Element>() -> &'static [&'static DeviceTable] {
    each_member!(M, T, DeviceTableOf::TABLE)
}

impl<O, T: Element> Reduction<T> for O
where
    O: crate::Reduction<T, Output: Value, Members: AllOnDevice<T>>,
{
    fn tables() -> &'static [&'static DeviceTable] {
        tables::<O::Members, T>()
    }

    fn masked_tables() -> &'static [&'static DeviceTable] {
        tables::<Masked<O::Members>, T>()
    }
}
