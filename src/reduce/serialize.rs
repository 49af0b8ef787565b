//! How an accumulator is written to bytes and read back.

use std::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_bytes::ByteBuf;

use super::accumulator::{Accumulator, maskings};
use super::stored::{StoredState, malformed};
use crate::Error;
use crate::array::Element;
use crate::op::declaration::Declaration;
use crate::op::members::{Members, each_member};
use crate::op::params::Params;
use crate::op::traits::AnyReduction;

struct BuiltInNameOf<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> BuiltInNameOf<O, T> {
    const NAME: &'static str = O::BUILT_IN_NAME;
}

fn built_in_names<M: Members<T>, T: Element>() -> &'static [&'static str] {
    each_member!(M, T, BuiltInNameOf::NAME)
}

impl<O: AnyReduction<T>, T: Element> Accumulator<O, T> {
    /// Its ops, element type and axes, and all that it holds, in a format that every later release reads on any CPU. It needs
    /// the feature `serde`. [`if_empty`](Self::if_empty), [`serial`](Self::serial) and [`isa`](Self::isa) are left out.
    ///
    /// An accumulator also implements serde's `Serialize` and `Deserialize`, as these bytes and its `if_empty`.
    ///
    /// ```
    /// use lanefold::{Accumulator, op};
    ///
    /// let mut worker = Accumulator::new(op::Mean);
    /// worker.update(&[1.0f32, 2.0])?;
    /// let bytes = worker.to_bytes()?;
    ///
    /// let mut mean = Accumulator::new(op::Mean).restore(&bytes)?;
    /// mean.update(&[6.0f32])?;
    /// assert_eq!(mean.scalar()?, 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.op.check_params()?;
        self.state.to_bytes::<T>((&self.names(), O::Members::ARE_BUILT_IN))
    }

    /// Replaces its axes, its `keep_dims` and all that it holds with those that [`to_bytes`](Self::to_bytes) wrote. It then
    /// goes on with the bits that the original would have given.
    ///
    /// It is an error if the bytes are cut short or changed, or are of another op, parameter or element type. Reading takes
    /// memory in proportion to their length. It compiles the op's kernels for masks too.
    ///
    /// ```
    /// # use lanefold::*;
    /// let bytes = Accumulator::<_, f32>::new(op::Mean).to_bytes()?;
    /// let error = Accumulator::<_, f32>::new(op::Sum).restore(&bytes).unwrap_err();
    /// assert_eq!(error.to_string(), "the stored accumulator is one of Mean of f32, but this is one of Sum of f32");
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn restore(self, bytes: &[u8]) -> Result<Self, Error> {
        self.with_state(StoredState::from_bytes(bytes)?)
    }

    fn with_state(mut self, state: StoredState<'_>) -> Result<Self, Error> {
        self.op.check_params()?;
        let names = (&self.names()[..], O::Members::ARE_BUILT_IN);
        self.state.restore::<T>(state, names, &|| Ok(maskings::<O::Members, T>().to_vec()))?;
        Ok(self)
    }

    /// A built-in name comes first, since only that tells `Wrapping(Sum)` from `Sum`.
    fn names(&self) -> Vec<&'static str> {
        let both = built_in_names::<O::Members, T>().iter().zip(&self.state.members);
        both.map(|(&name, member)| if name.is_empty() { member.name } else { name }).collect()
    }

    /// The accumulator that the bytes hold, with whatever parameters they give.
    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let state = StoredState::from_bytes(bytes)?;
        let params = Vec::from_iter(state.reduction.ops.iter().map(|it| Params(it.params)));
        let lacking = || malformed(format_args!("{} has too few ops", state.reduction));
        Self::new(O::of_members(&params).ok_or_else(lacking)?).with_state(state)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Accumulator")]
struct Fields<R> {
    state: ByteBuf,
    if_empty: Option<R>,
}

impl<O: AnyReduction<T, Result: Serialize>, T: Element> Serialize for Accumulator<O, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let state = self.to_bytes().map_err(ser::Error::custom)?.into();
        Fields { state, if_empty: self.if_empty }.serialize(serializer)
    }
}

impl<'de, O: AnyReduction<T, Result: Deserialize<'de>>, T: Element> Deserialize<'de>
    for Accumulator<O, T>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Fields { state, if_empty } = Fields::deserialize(deserializer)?;
        let mut accumulator = Self::from_bytes(&state).map_err(de::Error::custom)?;
        accumulator.if_empty = if_empty;
        Ok(accumulator)
    }
}
