//! Every selection, on each element type, behind one signature.

use std::sync::LazyLock;

use bytemuck::{CheckedBitPattern, NoUninit};
use lanefold::__private::Convert;
use lanefold::op::{Quantile, SkipNan};
use lanefold::{
    Aggregate, Array, Error, Isa, RealElement, Rounding, View, reduce, reduce_groups,
    reduce_slices, reduce_windows, select,
};

use crate::layout::Layout;
use crate::masks::Mask;
use crate::pairs::{Results, elements};
use crate::parts::{Parting, Parts};
use crate::values::{Sample, Type};

/// What is asked of the reduced axes.
#[derive(Clone, Copy, Debug)]
pub enum Ask<'a> {
    /// `op::Quantile`, of all of them or of the parts of one.
    One(f64, Option<&'a dyn Parts>),
    Quantiles(&'a [f64], Option<Rounding>),
    /// How many, and whether the largest. All the values are followed by all the indices.
    Top(usize, bool),
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub bytes: &'a [u8],
    pub layout: &'a Layout,
    pub mask: Option<&'a Mask>,
    pub skips_nan: bool,
    pub ask: Ask<'a>,
    pub isa: Isa,
}

pub struct Selector {
    pub type_name: &'static str,
    pub element: Type,
    pub run: fn(&Request<'_>) -> Results,
}

macro_rules! selectors {
    ($($type:ty: $skipping:expr,)*) => {
        vec![$(Selector {
            type_name: stringify!($type),
            element: Type::of::<$type>(),
            run: |request| match request.ask {
                Ask::One(q, parts) if request.skips_nan => one::<$type, _>(request, $skipping(Quantile { q }), parts),
                Ask::One(q, parts) => one::<$type, _>(request, Quantile { q }, parts),
                _ => several::<$type>(request),
            },
        }),*]
    };
}

/// Each type that elements are ordered in, and a narrow integer and a narrow float, which are widened to one.
pub static SELECTORS: LazyLock<Vec<Selector>> = LazyLock::new(|| {
    use std::convert::identity;

    use half::f16;
    selectors!(f32: SkipNan, f64: SkipNan, f16: SkipNan, i8: identity, u32: identity, i64: identity, u64: identity,)
});

macro_rules! masked {
    ($call:expr, $request:ident, |$name:ident| $finish:expr) => {{
        let flags = $request.mask.map(|mask| (mask.bitmap(), mask.view()));
        let $name = match &flags {
            Some((Some(bitmap), _)) => $call.mask(bitmap),
            Some((None, view)) => $call.mask(view),
            None => $call,
        }
        .isa($request.isa);
        $finish
    }};
}

impl Request<'_> {
    fn view<T: CheckedBitPattern>(&self) -> View<'_, T> {
        let Layout { shape, strides, .. } = self.layout;
        View::strided(elements(self.bytes), shape, strides, self.layout.offset()).unwrap()
    }

    /// `each` takes the place of every reduced axis, and `last` follows all axes.
    #[inline(never)]
    fn values<R: Sample>(
        &self,
        results: Result<Array<R>, Error>,
        [each, last]: [Option<usize>; 2],
    ) -> Results {
        let (results, axes) = (results?, self.layout.shape.iter().zip(&self.layout.reduced));
        let shape =
            axes.filter_map(|(&len, &reduced)| if reduced { each } else { Some(len) }).chain(last);
        assert_eq!(results.shape(), Vec::from_iter(shape));
        Ok(results.iter().map(|it| it.value()).collect())
    }
}

fn one<T, O>(request: &Request<'_>, op: O, parts: Option<&dyn Parts>) -> Results
where
    T: RealElement + CheckedBitPattern,
    O: Aggregate<T, Output: Sample>,
{
    let (x, axes) = (&request.view::<T>(), &request.layout.reduced_axes());
    let Some(parts) = parts else {
        return masked!(reduce(op, x).axes(axes).keep_dims(), request, |it| request
            .values(it.run(), [Some(1), None]));
    };
    parts.lend(&|parting| {
        let results = match parting {
            Parting::Slices(slices) => {
                masked!(reduce_slices(op, x, axes[0], slices), request, |it| it.run())
            }
            Parting::Taken(slices, ids) => {
                masked!(reduce_slices(op, x, axes[0], slices).take(ids), request, |it| it.run())
            }
            Parting::Groups(groups) => {
                masked!(reduce_groups(op, x, axes[0], groups), request, |it| it.run())
            }
            Parting::Windows(windows, least) => {
                masked!(reduce_windows(op, x, axes[0], windows).min_count(least), request, |it| it
                    .run())
            }
            Parting::Scan { .. } => unreachable!("a scan takes no quantile"),
        };
        request.values(results, [Some(parts.count()), None])
    })
}

fn several<T>(request: &Request<'_>) -> Results
where
    T: RealElement<Lane: Sample + Convert> + Sample + NoUninit + CheckedBitPattern,
{
    let x = &request.view::<T>();
    let call = select(x).axes(&request.layout.reduced_axes());
    let call = if request.skips_nan { call.skip_nan() } else { call };
    masked!(call, request, |call| match request.ask {
        Ask::Quantiles(qs, None) => request.values(call.quantiles(qs), [None, Some(qs.len())]),
        Ask::Quantiles(qs, Some(rounding)) =>
            request.values(call.quantile_elements(qs, rounding), [None, Some(qs.len())]),
        Ask::Top(k, largest) => {
            let (values, indices) = if largest { call.largest(k)? } else { call.smallest(k)? };
            let shape =
                [None, Some(k.min(request.layout.axes(true).iter().map(|it| it.0).product()))];
            Ok([request.values(Ok(values), shape)?, request.values(Ok(indices), shape)?].concat())
        }
        Ask::One(..) => unreachable!("that is an op"),
    })
}
