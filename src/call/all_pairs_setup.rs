//! A reduction of all pairs, with its op and its element type erased.

use std::any::Any;
use std::fmt;

use arrayvec::ArrayVec;

use super::pair_setup::PairSetup;
use super::setup::Options;
use crate::array::{AxisFault, AxisSet, CastTo, Dims, Shape, axis_index, checked_size, reserve};
use crate::exec::{AllPairsCall, Nearest, Overflow, OverflowFlag, Overwrite};
use crate::kernel::GridRecipe;
use crate::plan::AllPairs;
use crate::{Array, Cast, Error, MAX_RANK, NO_INDEX, ViewMut};

/// The reduced axes as the caller numbered them, which fits any axis that is in range.
pub(super) type Listed = ArrayVec<i8, MAX_RANK>;

/// Checks `axes` against each input's own rank.
pub(super) fn list(axes: &[isize], dims: [&Dims<'_>; 2]) -> Result<Listed, AxisFault> {
    dims.iter().try_for_each(|dims| AxisSet::new(axes, dims.shape().len()).map(drop))?;
    Ok(axes.iter().map(|&axis| axis as i8).collect())
}

pub(super) struct AllPairsSetup<'a, Out: 'static, U> {
    pub(super) pair: PairSetup<'a, Out, U>,
    pub(super) grid: Option<&'static GridRecipe<Out>>,
    pub(super) axes: Result<Listed, AxisFault>,
}

/// The arguments, once they are checked.
struct Checked<U> {
    /// The index of each reduced axis in `x` and in `y`, in the order of `x`'s.
    reduced: ArrayVec<[usize; 2], MAX_RANK>,
    /// What each input gives to the shape of the result.
    kept: [Shape; 2],
    /// Every result, if there is nothing to reduce.
    fill: Option<U>,
}

impl<U> Checked<U> {
    fn table_shape(&self) -> Shape {
        self.kept.iter().flatten().copied().collect()
    }
}

impl<Out, U> AllPairsSetup<'_, Out, U>
where
    Out: Cast<Out> + Cast<U> + Copy + Send + Sync,
    U: Copy + Send + Sync + 'static,
{
    fn check(&self) -> Result<Checked<U>, Error> {
        let (shapes, mut reduced) = (self.pair.dims().map(Dims::shape), ArrayVec::new());
        let [x, y] = shapes;
        for axis in self.axes.clone()?.into_iter().map(isize::from) {
            let pair = [axis_index(axis, x.len())?, axis_index(axis, y.len())?];
            if x[pair[0]] != y[pair[1]] {
                return Err(Error::PairLengths { x: x.to_vec(), y: y.to_vec(), axis });
            }
            reduced.push(pair);
        }
        reduced.sort_unstable();
        let reduced_len = self.pair.x.options.keep_dims.then_some(1);
        let kept = [0, 1].map(|side| {
            let is_reduced = |axis| reduced.iter().any(|pair| pair[side] == axis);
            let lengths = shapes[side].iter().enumerate();
            lengths
                .filter_map(|(axis, &len)| if is_reduced(axis) { reduced_len } else { Some(len) })
                .collect()
        });
        let empty = reduced.iter().find(|pair| x[pair[0]] == 0);
        let fill = empty.map(|pair| self.pair.x.empty_result(pair[0])).transpose()?;
        Ok(Checked { reduced, kept, fill })
    }

    /// Runs `then` with the call, for inputs that are not empty.
    fn with_call<R>(
        &self,
        checked: &Checked<U>,
        then: impl FnOnce(&AllPairsCall<'_, Out>) -> Result<R, Overflow>,
    ) -> Result<R, Error> {
        let (PairSetup { x, y }, Options { isa, serial, .. }) = (&self.pair, self.pair.x.options);
        let plan = &AllPairs::new([&x.dims.layout(), &y.dims.layout()], &checked.reduced)?;
        let (recipe, params, data) = (x.recipe, &x.params, [x.data, y.data]);
        let (grid, overflow) = (self.grid, OverflowFlag::default());
        x.checked(then(&AllPairsCall { recipe, grid, params, data, plan, isa, serial, overflow }))
    }

    pub(super) fn run(&self) -> Result<Array<U>, Error> {
        let (checked, mut results) = (self.check()?, Vec::new());
        let shape = checked.table_shape();
        let count = checked_size(&shape)?;
        reserve(&mut results, count, &shape)?;
        match checked.fill {
            Some(value) => results.resize(count, value),
            None if count > 0 => self.with_call(&checked, |call| call.collect(&mut results))?,
            None => {}
        }
        Ok(Array::new(results, shape))
    }

    pub(super) fn scalar(&self) -> Result<U, Error> {
        let checked = self.check()?;
        match checked.fill {
            _ if checked.kept.iter().flatten().any(|&len| len != 1) => {
                Err(Error::NotScalar { shape: checked.table_shape().to_vec() })
            }
            Some(value) => Ok(value),
            None => self.with_call(&checked, |call| call.with_joint_call(|call| call.only(None))),
        }
    }

    pub(super) fn write(&self, output: &mut ViewMut<'_, U>) -> Result<(), Error> {
        let checked = self.check()?;
        let shape = checked.table_shape();
        checked_size(&shape)?;
        if *shape != *output.shape() {
            return Err(Error::OutputShape {
                output: output.shape().to_vec(),
                result: shape.to_vec(),
            });
        }
        match checked.fill {
            Some(value) => output.fill(value, Overwrite::<U>::None),
            None if shape.contains(&0) => {}
            None => {
                self.with_call(&checked, |call| call.write_into(output, checked.kept[0].len()))?
            }
        }
        Ok(())
    }

    /// The `k` best results of each row, or all if there are fewer, and their columns.
    pub(super) fn nearest(&self, k: usize, largest: bool) -> Result<(Array<U>, Array<usize>), Error>
    where
        Out: PartialOrd + Default,
    {
        let checked = self.check()?;
        let count = k.min(checked.kept[1].iter().product());
        let shape: Shape = checked.kept[0].iter().copied().chain([count]).collect();
        let (len, mut values, mut indices) = (checked_size(&shape)?, Vec::new(), Vec::new());
        reserve(&mut values, len, &shape)?;
        reserve(&mut indices, len, &shape)?;
        if let Some(value) = checked.fill {
            values.resize(len, value);
            indices.extend((0..count).cycle().take(len));
        } else if len > 0 {
            // Without a cast, the best are kept in the result itself.
            let mut uncast = Vec::new();
            let best = (&mut values as &mut dyn Any).downcast_mut().unwrap_or(&mut uncast);
            reserve(best, len, &shape)?;
            self.with_call(&checked, |call| {
                best.resize(len, Out::default());
                indices.resize(len, NO_INDEX);
                call.find_nearest(Nearest { count, largest }, best, &mut indices)
            })?;
            values.extend(uncast.into_iter().map(CastTo::<U>::cast_to));
        }
        Ok((Array::new(values, shape.clone()), Array::new(indices, shape)))
    }

    /// The shapes and the plan, or what is wrong. `params` is the check of the op's parameters.
    pub(super) fn describe(
        &self,
        params: Result<(), Error>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let [x, y] = self.pair.dims().map(Dims::shape);
        write!(f, "{x:?} and {y:?}")?;
        let described = params.and_then(|()| self.check()).and_then(|checked| {
            let shape = checked.table_shape();
            if checked.fill.is_some() || shape.contains(&0) {
                return Ok(write!(f, " to {shape:?}: an input is empty, so no loop runs"));
            }
            self.with_call(&checked, |call| {
                Ok(writeln!(f, " to {shape:?}").and_then(|()| call.describe(f)))
            })
        });
        described.unwrap_or_else(|error| write!(f, ": {error}"))
    }
}
