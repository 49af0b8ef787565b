//! The checks of a call for the largest or the smallest elements.

use arrayvec::ArrayVec;

use super::job::TopJob;
use super::kept::{Top, collect_best};
use crate::array::{Array, Cast, CastTo, Convert, RealElement, Shape};
use crate::engine::setup::Setup;
use crate::input::source::Lent;
use crate::select::lines::Lines;
use crate::select::ordered::{Ordered, Widening, with_ordered};
use crate::simd::DefaultFloatMode;
use crate::{Error, MAX_RANK};

#[derive(Clone, Copy)]
pub(crate) struct TopCall<'a> {
    pub(crate) setup: &'a Setup<'a, ()>,
    pub(crate) input: Lent<'a>,
    pub(crate) top: Top,
    pub(crate) skips_nan: bool,
}

type Found<U> = Result<(Array<U>, Array<usize>), Error>;

impl TopCall<'_> {
    /// Checks the arguments for elements `T`, and gives the values and their indices.
    pub(crate) fn run<T: RealElement + Cast<U>, U: 'static>(&self) -> Found<U> {
        // As a constant, this compiles only the function that it names.
        let run = const { with_ordered!(T, |V| run_as::<V, T, U> as fn(&TopCall<'_>) -> Found<U>) };
        run(self)
    }
}

fn run_as<V: Ordered, T: RealElement + Cast<U>, U: 'static>(call: &TopCall<'_>) -> Found<U> {
    let TopCall { setup, input, top: Top { count, largest }, skips_nan } = *call;
    let (reduced, lengths) = (setup.axes?, input.dims.shape());
    let (along, kept): (ArrayVec<_, MAX_RANK>, ArrayVec<_, MAX_RANK>) =
        (0..lengths.len()).partition(|&axis| reduced.contains(axis));
    let len = along.iter().map(|&axis| lengths[axis]).product::<usize>();
    let top = Top { count: count.min(len), largest };
    let shape = Shape::from_iter(setup.result_lengths(&input, reduced).chain([top.count]));
    let skips_nan = skips_nan && V::FLOAT;
    // An integer saturates, to the limit of the elements' own type.
    let worst = if largest { f64::NEG_INFINITY } else { f64::INFINITY };
    let filler = if skips_nan { f64::NAN } else { worst }.convert::<T>().convert::<V>();
    const { Widening::of::<T>() }.with_operands(setup, input, |operands| {
        collect_best(shape, 0, |it: V| CastTo::<U>::cast_to(it.convert::<T>()), &mut |all| {
            let (lines, _mode) = (
                &Lines::new(operands, [&kept, &along], setup.options.isa),
                DefaultFloatMode::enter(),
            );
            TopJob { lines, len, top, skips_nan, filler, options: setup.options }.run(all)
        })
    })
}
