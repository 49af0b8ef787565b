//! The kernels of one `normalize op` for one element type, with all types erased.
//!
//! Elements are cast to `f32` or `f64` as they are read, so all types share those two sets of reductions.

use std::marker::PhantomData;

use super::kernel::{MapRows, Prepare, StageCode, StageKernel, prepared_form};
use super::stages::{
    Centring, FIRST, FloatLane, Last, ORIGIN, SECOND, Statistics, Terms, WriteStatistics,
};
use crate::Error;
use crate::array::{Convert, Element, Memory, RealElement, Stored, kind};
use crate::engine::kernel::finish::Finisher;
use crate::engine::output::slots::{ResultType, Slots};
use crate::engine::precompiled::precompiled;
use crate::engine::table::{OpTable, TableOf};
use crate::input::converted::{CastKernel, cast_kernel};
use crate::input::source::Source;
use crate::op::declaration::Declaration;
use crate::op::fold::Folding;
use crate::op::normalization::{LineFunctions, NormalizeDeclaration, NumberForm, OutputRule};
use crate::op::params::Params;
use crate::op::skipping::{Masked, NanMasked};
use crate::op::traits::{Declared, Reduction};
use crate::simd::{Entry, Fields, Isa, Lane, Span, StateForm};

/// One of an op's reductions.
#[derive(Clone, Copy)]
pub(crate) struct LineReduction {
    pub(crate) table: &'static OpTable,
    /// Fills slots with its result for a line of no elements.
    pub(crate) write_vacant: fn(&Params, &mut Slots),
}

pub(crate) struct Stage {
    /// The numbers of the reductions that run on the values which come to it.
    pub(crate) reductions: &'static [usize],
    pub(crate) prepared: StateForm,
    pub(crate) prepare: Entry<Prepare>,
    pub(crate) map: Entry<MapRows>,
}

pub(crate) struct NormalizeTable {
    pub(crate) result: ResultType,
    pub(crate) statistic: ResultType,
    #[cfg(feature = "dynamic")]
    pub(crate) gives_floats: bool,
    /// An input with the type of the lanes, and the cast to that, unless the first stage reads the elements' own bits.
    pub(crate) lanes: fn() -> Source<'static>,
    pub(crate) cast: Option<CastKernel>,
    /// The origin, the first reduction and the second, as far as they run.
    pub(crate) reductions: [Option<LineReduction>; 3],
    pub(crate) reduction_params: fn(&Params) -> Result<[Params; 3], Error>,
    /// The stage for an origin, the one for terms, and the last.
    pub(crate) stages: [Option<&'static Stage>; 3],
    pub(crate) statistics: Entry<WriteStatistics>,
}

impl NormalizeTable {
    /// One number that changes nothing: as a scale, or else as a shift. Adding +0 would turn a −0 into +0.
    pub(crate) fn neutral(&self, is_scale: bool) -> Source<'static> {
        let (like, at) = ((self.lanes)(), usize::from(is_scale));
        like.with_data(match like.element_bytes() {
            4 => Span::new(&const { &[-0.0f32, 1.0] }[at..]),
            _ => Span::new(&const { &[-0.0f64, 1.0] }[at..]),
        })
    }
}

impl Stage {
    const fn of<C: StageCode>(reductions: &'static [usize]) -> Self {
        let (prepare, map) = (Entry::new::<StageKernel<C>>(), Entry::new::<StageKernel<C>>());
        Self { reductions, prepared: prepared_form::<C>(), prepare, map }
    }
}

struct ReductionOf<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> ReductionOf<O, T> {
    const PLAIN: Option<LineReduction> = {
        // Lines are read in the order of memory, which is not the one that positions count in.
        let has_positions = <O::Fold as Folding>::Fields::POSITIONS > 0;
        assert!(!has_positions, "a `normalize op` cannot use a reduction whose state has an `At`");
        Some(LineReduction {
            table: TableOf::<O, T>::TABLE,
            write_vacant: Finisher::<O, T>::write_vacant,
        })
    };
    const MASKED: Option<LineReduction> = ReductionOf::<Masked<O>, T>::PLAIN;
}

/// Op `D` for elements `T`.
pub(crate) struct NormalizeTableOf<
    D,
    T,
    const IS_MASKED: bool = false,
    const SKIPS_NAN: bool = false,
>(PhantomData<(D, T)>);

type Output<D, T> = <<D as NormalizeDeclaration>::Output as OutputRule>::For<T>;

impl<D: NormalizeDeclaration, T: RealElement, const IS_MASKED: bool, const SKIPS_NAN: bool>
    NormalizeTableOf<D, T, IS_MASKED, SKIPS_NAN>
{
    /// The table: the precompiled one if there is one, and else one that the caller's crate compiles.
    pub(crate) const TABLE: &'static NormalizeTable = match precompiled_table::<T>(D::BUILT_IN_NAME)
    {
        Some(table) if !IS_MASKED && !SKIPS_NAN => table,
        _ => &Self::COMPILED,
    };

    const COMPILED: NormalizeTable = match T::Part::KIND {
        kind::F16 | kind::BF16 | kind::F32 => InLanes::<D, T, f32, IS_MASKED, SKIPS_NAN>::TABLE,
        kind::F64 => InLanes::<D, T, f64, IS_MASKED, SKIPS_NAN>::TABLE,
        kind::U64 if D::HAS_ORIGIN => Self::centred::<D::Origin, u64>(),
        kind::I64 if D::HAS_ORIGIN => Self::centred::<D::Origin, i64>(),
        _ => InLanes::<D, T, f64, IS_MASKED, false>::TABLE,
    };

    /// The table for 64-bit integers `I`, from which the result of `R` is taken.
    const fn centred<R: Reduction<I, Output: Convert>, I: Lane + Element>() -> NormalizeTable {
        let mut table = InLanes::<D, T, f64, IS_MASKED, false>::TABLE;
        table.reductions[ORIGIN] = match IS_MASKED {
            true => ReductionOf::<Declared<R, I>, I>::MASKED,
            false => ReductionOf::<Declared<R, I>, I>::PLAIN,
        };
        table.stages[0] = Some(const { &Stage::of::<Centring<R::Output, I>>(&[ORIGIN]) });
        let statistics = Entry::new::<Statistics<D, f64, R::Output, I, true>>();
        NormalizeTable { cast: None, statistics, ..table }
    }
}

precompiled!(precompiled_table -> NormalizeTable: NormalizeTableOf, for_each_normalization);

/// The same, once it is known that the elements are computed in lanes of `L`.
struct InLanes<D, T, L, const IS_MASKED: bool, const SKIPS_NAN: bool>(PhantomData<(D, T, L)>);

impl<D, T: RealElement, L: FloatLane, const IS_MASKED: bool, const SKIPS_NAN: bool>
    InLanes<D, T, L, IS_MASKED, SKIPS_NAN>
where
    D: NormalizeDeclaration + LineFunctions<L>,
{
    const fn reduction<R: Reduction<L>>() -> Option<LineReduction> {
        match (IS_MASKED, SKIPS_NAN) {
            (false, false) => ReductionOf::<Declared<R, L>, L>::PLAIN,
            (true, false) => ReductionOf::<Declared<R, L>, L>::MASKED,
            (false, true) => ReductionOf::<NanMasked<Declared<R, L>>, L>::PLAIN,
            (true, true) => ReductionOf::<NanMasked<Declared<R, L>>, L>::MASKED,
        }
    }

    const TABLE: NormalizeTable = NormalizeTable {
        result: ResultType::of::<Output<D, T>>(),
        statistic: ResultType::of::<<<D as LineFunctions<L>>::Statistic as NumberForm>::Numbers<L>>(
        ),
        #[cfg(feature = "dynamic")]
        gives_floats: is_float::<Output<D, T>>(),
        lanes: no_elements::<L>,
        cast: cast_kernel::<T, L>(),
        reductions: [
            None,
            Self::reduction::<<D as LineFunctions<L>>::First>(),
            if D::HAS_SECOND { Self::reduction::<<D as LineFunctions<L>>::Second>() } else { None },
        ],
        reduction_params: D::reduction_params,
        stages: [
            None,
            if D::HAS_TERM { Some(&Stage::of::<Terms<D, L, SKIPS_NAN>>(&[FIRST])) } else { None },
            Some(&Stage::of::<Last<D, L, Output<D, T>, IS_MASKED, SKIPS_NAN>>(
                match (D::HAS_TERM, D::HAS_SECOND) {
                    (true, true) => &[SECOND],
                    (true, false) => &[],
                    (false, true) => &[FIRST, SECOND],
                    (false, false) => &[FIRST],
                },
            )),
        ],
        statistics: Entry::new::<Statistics<D, L>>(),
    };
}

#[cfg(feature = "dynamic")]
const fn is_float<T: Element>() -> bool {
    T::Part::FLOAT
}

fn no_elements<L: Element>() -> Source<'static> {
    Source::new::<L>(Memory::new(&[]))
}

/// The code of the loop that makes terms, if the op has one, and of the last loop, for `scripts/asm` to look up.
pub const fn normalize_addresses<D: NormalizeDeclaration, T: RealElement>(
    isa: Isa,
) -> [*const (); 2] {
    const fn address(stage: Option<&Stage>, isa: Isa) -> *const () {
        if let Some(stage) = stage { stage.map.point(isa) as _ } else { std::ptr::null() }
    }
    let [_, terms, last] = NormalizeTableOf::<D, T>::TABLE.stages;
    [address(terms, isa), address(last, isa)]
}
