//! The nested loops that a user would write in place of a call.

use std::cell::RefCell;
use std::hint::black_box;

use crate::calls::{Call, Case, Op, PairOp, Routine};
use crate::layout::Layout;

/// The length of an axis, and its stride in the layout and in two other numberings.
type Axis = (usize, [isize; 3]);

fn along(first: [usize; 3], (_, strides): Axis, index: usize) -> [usize; 3] {
    [0, 1, 2].map(|it| first[it].wrapping_add_signed(index as isize * strides[it]))
}

/// Calls `visit` with the start of each line of the last axis, and that axis, in row-major order.
fn walk_lines(layout: &Layout, others: [&[isize]; 2], mut visit: impl FnMut([usize; 3], Axis)) {
    fn nest(first: [usize; 3], axes: &[Axis], visit: &mut impl FnMut([usize; 3], Axis)) {
        if let &[grids, lines, line] = axes {
            for first in (0..grids.0).map(|index| along(first, grids, index)) {
                (0..lines.0).for_each(|index| visit(along(first, lines, index), line));
            }
        } else {
            (0..axes[0].0).for_each(|index| nest(along(first, axes[0], index), &axes[1..], visit));
        }
    }
    let axis = |at: usize| (layout.shape[at], [layout.strides[at], others[0][at], others[1][at]]);
    let axes = [(1, [0; 3]); 2].into_iter().chain((0..layout.shape.len()).map(axis));
    nest([layout.offset(), 0, 0], &Vec::from_iter(axes), &mut visit);
}

/// Calls `visit` with each element's index in the data, and in two other numberings.
pub fn walk(layout: &Layout, others: [&[isize]; 2], mut visit: impl FnMut(usize, usize, usize)) {
    walk_lines(layout, others, |first, line| {
        (0..line.0).map(|index| along(first, line, index)).for_each(|[a, b, c]| visit(a, b, c));
    });
}

impl Case {
    /// Only the ops that layouts are tried with have one.
    pub fn plain_routine(&self) -> Routine {
        let (x, y) = (self.data(0), self.data(1));
        match self.call {
            Call::Reduce(op) | Call::Slices(op, _) => {
                match op {
                    Op::Sum => self.fold(0.0, move |sum, at, _| sum + x[at]),
                    Op::SumOfBytes => {
                        let bytes = self.bytes();
                        self.fold(0, move |sum, at, _| sum + u64::from(bytes[at]))
                    }
                    // This is the quickest way to a variance, though it cancels.
                    Op::Var => self.fold((0.0, 0.0), move |sums, at, _| {
                        (sums.0 + x[at], sums.1 + x[at] * x[at])
                    }),
                    Op::ArgMax => self.fold((f32::MIN, 0), move |best, at, position| {
                        if x[at] > best.0 { (x[at], position) } else { best }
                    }),
                    _ => unreachable!("{op:?} has no plain loop"),
                }
            }
            Call::Pair(PairOp::Dot) => self.fold(0.0, move |sum, at, _| sum + x[at] * y[at]),
            Call::Add => {
                let (layout, output) = (self.layout.clone(), RefCell::new(self.data(2)));
                let packed = Layout::packed(&layout.shape).strides;
                Box::new(move || {
                    let output = &mut black_box(&output).borrow_mut()[..];
                    walk(&layout, [&packed; 2], |at, from, _| output[at] = x[from] + y[from]);
                })
            }
            Call::Job(job) => self.plain_job_routine(job),
            call => unreachable!("{call:?} has no plain loop"),
        }
    }

    /// `step` takes a state, an element's index in the data, and its position.
    fn fold<S: Copy + 'static>(
        &self,
        identity: S,
        step: impl Fn(S, usize, usize) -> S + 'static,
    ) -> Routine {
        let (Self { layout, axes, .. }, offsets) = (self.clone(), self.offsets());
        let [(results, count), (positions, _)] = [false, true].map(|reduced| {
            let is_counted = |axis| axes.contains(&axis) == reduced;
            let lengths = layout.shape.iter().enumerate();
            let shape = lengths.map(|(axis, &len)| if is_counted(axis) { len } else { 1 });
            let mut packed = Layout::packed(&Vec::from_iter(shape));
            let strides = packed.strides.iter_mut().enumerate();
            strides.filter(|(axis, _)| !is_counted(*axis)).for_each(|(_, stride)| *stride = 0);
            (packed.strides.clone(), packed.size())
        });
        // The slice that each position is in.
        let slices = offsets.map(|offsets| {
            let lens = offsets.windows(2).map(|pair| pair[1] - pair[0]).enumerate();
            Vec::from_iter(lens.flat_map(|(slice, len)| std::iter::repeat_n(slice, len)))
        });
        let last_slice = slices.as_ref().map_or(0, |slices| slices[slices.len() - 1]);
        let states = RefCell::new(vec![identity; count * (last_slice + 1)]);
        Box::new(move || {
            let states = &mut black_box(&states).borrow_mut()[..];
            states.fill(identity);
            let others = [&results[..], &positions];
            match &slices {
                Some(slices) => walk(&layout, others, |at, result, position| {
                    let state = &mut states[slices[position] * count + result];
                    *state = step(*state, at, position);
                }),
                None if results.last() == Some(&0) => walk_lines(&layout, others, |first, line| {
                    let elements = (0..line.0).map(|index| along(first, line, index));
                    let state = &mut states[first[1]];
                    *state = elements.fold(*state, |state, it| step(state, it[0], it[2]));
                }),
                None => walk(&layout, others, |at, result, position| {
                    states[result] = step(states[result], at, position);
                }),
            }
        })
    }
}
