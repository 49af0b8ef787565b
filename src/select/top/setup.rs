//! The checks of a call for the largest or the smallest elements.

use arrayvec::ArrayVec;

use super::job::TopJob;
use super::kept::{Kept, Top, collect_best};
use crate::array::{Array, Cast, CastTo, Convert, Layout, RealElement, Shape};
use crate::engine::setup::Setup;
use crate::input::source::Lent;
use crate::select::lines::{Lines, is_repeated};
use crate::select::ordered::{Ordered, Widening, with_ordered};
use crate::{Error, MAX_RANK, NO_INDEX};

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
    pub(crate) fn run<T: RealElement<SelectedAs: Cast<U>>, U: 'static>(&self) -> Found<U> {
        // As a constant, this compiles only the function that it names.
        let run = const { with_ordered!(T, |V| run_as::<V, T, U> as fn(&TopCall<'_>) -> Found<U>) };
        run(self)
    }
}

fn run_as<V: Ordered, T: RealElement<SelectedAs: Cast<U>>, U: 'static>(
    call: &TopCall<'_>,
) -> Found<U> {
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
    let filler = if skips_nan { f64::NAN } else { worst }.convert::<T::SelectedAs>().convert::<V>();
    const { Widening::of::<T>() }.with_operands(setup, input, |operands| {
        collect_best(shape, 0, |it: V| it.convert::<T::SelectedAs>().cast_to(), &mut |all| {
            // Ties go to the lower index, so no later copies of a repeated element are among the best.
            let mut read = Shape::from_slice(lengths);
            for &axis in along.iter().filter(|&&axis| is_repeated(operands, axis)) {
                read[axis] = read[axis].min(top.count);
            }
            let layouts = ArrayVec::<_, 2>::from_iter(
                operands
                    .iter()
                    .map(|it| Layout { shape: read.clone(), ..it.dims.layout().into_owned() }),
            );
            let operands = &ArrayVec::<_, 2>::from_iter(
                operands.iter().zip(&layouts).map(|(it, layout)| it.with_layout(layout)),
            );
            let lines = &Lines::new(operands, [&kept, &along], setup.options.isa);
            let job = TopJob {
                lines,
                len: along.iter().map(|&axis| read[axis]).product(),
                top,
                skips_nan,
                filler,
                options: setup.options,
            };
            job.run(Kept { indices: &mut *all.indices, ..all })?;
            if job.len < len {
                renumber(all.indices, along.iter().map(|&axis| [read[axis], lengths[axis]]));
            }
            Ok(())
        })
    })
}

/// From indices over the leading part of each axis to those over all of it. `axes` has the length of both.
fn renumber(indices: &mut [usize], axes: impl DoubleEndedIterator<Item = [usize; 2]> + Clone) {
    for index in indices.iter_mut().filter(|it| **it != NO_INDEX) {
        let (mut rest, mut stride) = (std::mem::take(index), 1);
        for [part, whole] in axes.clone().rev() {
            *index += rest % part * stride;
            (rest, stride) = (rest / part, stride * whole);
        }
    }
}
