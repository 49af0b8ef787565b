//! The results of a tuple of ops. Each op writes its own field of every element, as if that were an output.

use arrayvec::ArrayVec;

use super::destination::Destination;
use super::memory::{Format, OutputMemory};
use super::part::OutputPart;
use super::slots::ResultType;
use super::store::Fields;
use crate::Error;
use crate::engine::overflow::OverflowFlag;
use crate::op::members::MAX_MEMBERS;

/// A part of each member's output.
pub(crate) type MemberParts = ArrayVec<OutputPart, MAX_MEMBERS>;

/// Writes all of each member's output.
pub(crate) type WriteMembers<'w> =
    &'w mut dyn FnMut(&[&OutputMemory<'_>], MemberParts) -> Result<(), Error>;

/// Where the results of an op's members go, before their shape is known.
pub(crate) trait MemberDestination {
    /// Whether the caller gave a result for no elements.
    fn has_if_empty(&self) -> bool {
        false
    }

    /// Refuses results of `shape` if it is already known that `open` will.
    fn check_shape(&self, _shape: &[usize]) -> Result<(), Error> {
        Ok(())
    }

    /// Checks or allocates an output of `shape` for each member's type of `results`, and has them written.
    fn open(
        &mut self,
        results: &[ResultType],
        shape: &[usize],
        write: WriteMembers<'_>,
    ) -> Result<(), Error>;
}

/// One destination for whole results of this type.
impl MemberDestination for (&mut Destination<'_>, ResultType) {
    fn has_if_empty(&self) -> bool {
        self.0.has_if_empty()
    }

    fn check_shape(&self, shape: &[usize]) -> Result<(), Error> {
        self.0.check_shape(shape)
    }

    fn open(
        &mut self,
        results: &[ResultType],
        shape: &[usize],
        write: WriteMembers<'_>,
    ) -> Result<(), Error> {
        let (output, part) = self.0.open(&self.1, shape.iter().copied())?;
        if results.len() == 1 {
            return write(&[&output], [part].into_iter().collect());
        }
        output.with_fields(part, results, write)
    }
}

impl OutputMemory<'_> {
    /// Runs `work` with an output for each field, which has the same places as this one, and with all of its results.
    /// `part` is all of this output, and `results` are the types of the members' results.
    fn with_fields<R>(
        &self,
        mut part: OutputPart,
        results: &[ResultType],
        work: impl FnOnce(&[&OutputMemory<'_>], MemberParts) -> R,
    ) -> R {
        let (mut fields, count) = (Fields::new(), part.remaining().len());
        self.format.store.add_fields(&mut fields);
        assert!(fields.len() == results.len() && !fields.is_empty());
        let outputs = fields.iter().zip(results).map(|(field, result)| {
            assert!(field.result == (result.id)());
            let format = Format {
                result_bytes: result.bytes,
                is_verbatim: false,
                held: None,
                store: field,
                ..self.format
            };
            OutputMemory { format, overflow: OverflowFlag::default(), ..*self }
        });
        let outputs = ArrayVec::<_, MAX_MEMBERS>::from_iter(outputs);
        // These parts see to it that every field of every element is written.
        part.count_written(count);
        let parts = outputs.iter().map(|_| OutputPart::whole(count)).collect();
        work(&ArrayVec::<_, MAX_MEMBERS>::from_iter(&outputs), parts)
    }
}
