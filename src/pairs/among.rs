//! The step `among`: which sub-arrays of `y` may be the nearest.

use std::ops::Range;

use super::call::AllPairsCall;
use crate::Error;
use crate::array::{Dims, Layout, reserve};
use crate::engine::indexing::{Indexing, Placing};
use crate::engine::job::Reducing;
use crate::engine::taken::Taken;
use crate::input::integers::Integers;
use crate::input::mask::LentMask;
use crate::input::source::{Lent, Source};
use crate::simd::{Supported, packed_flags, with_scratch};

/// The flags that are read at a time.
const CHUNK: usize = 4096;

/// The sub-arrays whose flags are set.
pub(super) struct Allowed {
    /// In rising order.
    pub(super) numbers: Vec<usize>,
    /// Runs a function with the call that has only these in `y`, of which there are some. It is a pointer, so that a
    /// program without the step lacks it.
    pub(super) with_call: fn(&Self, &AllPairsCall<'_>, WithCall<'_>) -> Result<(), Error>,
}

type WithCall<'w> = &'w mut dyn FnMut(&AllPairsCall<'_>) -> Result<(), Error>;

/// `kept` has the lengths of the axes that the sub-arrays lie along.
fn fitted<'f>(flags: &'f LentMask<'_>, kept: &[usize]) -> Result<(Source<'f>, Layout), Error> {
    let expected = kept.iter().product();
    let line = [expected];
    let shape = if let LentMask::Bools(bools) = flags { bools.dims.shape() } else { &line };
    let is_long = |len: &&usize| **len != 1;
    if shape != line && !shape.iter().filter(is_long).eq(kept.iter().filter(is_long)) {
        return Err(Error::ListLength {
            list: "flags",
            shape: shape.to_vec(),
            expected,
            of: "sub-arrays of y",
        });
    }
    flags.fit(shape)
}

/// Takes a chunk of flags, padded to whole words, and the numbers of its flags.
type VisitChunk<'v> = dyn FnMut(&[u8], Range<usize>) -> Result<(), Error> + 'v;

fn each_chunk(
    (source, layout): (Source<'_>, &Layout),
    isa: Supported,
    visit: &mut VisitChunk<'_>,
) -> Result<(), Error> {
    let (Placing { first, order }, len) = (Placing::of(&Dims::Strided(layout)), layout.size());
    with_scratch(CHUNK, |chunk| {
        let mut done = 0;
        while done < len {
            let piece = order.piece(first, done..len.min(done + CHUNK));
            let size = piece.size();
            source.copy(isa, &piece, chunk);
            let chunk = &mut chunk[..size.next_multiple_of(64)];
            chunk[size..].fill(0);
            visit(chunk, done..done + size)?;
            done += size;
        }
        Ok(())
    })
}

pub(super) fn find_allowed(
    flags: &LentMask<'_>,
    kept: &[usize],
    isa: Supported,
) -> Result<Allowed, Error> {
    let ((source, layout), mut allowed) = (fitted(flags, kept)?, Vec::new());
    let expected = layout.size();
    each_chunk((source, &layout), isa, &mut |chunk, numbers| {
        if allowed.capacity() - allowed.len() < numbers.len() {
            let room = (2 * allowed.len() + numbers.len()).min(expected) - allowed.len();
            reserve(&mut allowed, room, &[expected])?;
        }
        add_set_flags(chunk, numbers.start, &mut allowed);
        Ok(())
    })?;
    Ok(Allowed { numbers: allowed, with_call: |it, call, then| it.with_call(call, then) })
}

/// A plan must be cheap even where its call is not. So this lists nothing, and reads a repeated flag once.
pub(super) fn count_allowed(
    flags: &LentMask<'_>,
    kept: &[usize],
    isa: Supported,
) -> Result<usize, Error> {
    let ((source, layout), mut count) = (fitted(flags, kept)?, 0);
    let axes =
        layout.axes().map(|(len, stride)| (if stride == 0 { len.min(1) } else { len }, stride));
    let distinct = Layout::of_axes(axes, layout.offset);
    each_chunk((source, &distinct), isa, &mut |chunk, _| {
        count += chunk.iter().filter(|&&flag| flag != 0).count();
        Ok(())
    })?;
    Ok(count * (layout.size() / distinct.size().max(1)))
}

/// Adds the number of each flag that is set, counted from `first`. Whether one is, is as good as random, so 64 are packed
/// into a word with no branch.
fn add_set_flags(flags: &[u8], first: usize, numbers: &mut Vec<usize>) {
    for (group, first) in flags.as_chunks::<64>().0.iter().zip((first..).step_by(64)) {
        let bytes = group.as_chunks().0.iter().map(|&eight| packed_flags(eight));
        let mut word = bytes.rev().fold(0, |word, byte| word << 8 | u64::from(byte));
        while word != 0 {
            numbers.push(first + word.trailing_zeros() as usize);
            word &= word - 1;
        }
    }
}

impl Allowed {
    fn with_call(&self, call: &AllPairsCall<'_>, then: WithCall<'_>) -> Result<(), Error> {
        let (y, operands) = (&call.plan.sides[1], call.reducing.operands);
        let taken = Taken {
            source: operands[1].source,
            first: y.first,
            outer: Indexing::ONE,
            positions: y.subarrays.clone(),
            inner: y.elements.clone(),
            ids: Some(Integers::new(&self.numbers)),
            weights: None,
        };
        let (plan, layout) = &call.plan.with_packed_y(self.numbers.len());
        let operands = &[
            operands[0],
            Lent { source: taken.source.through(&taken), dims: Dims::Strided(layout) },
        ];
        // The grid is kept even for a few, so that they give the bits that they have in the whole table.
        then(&AllPairsCall { reducing: Reducing { operands, ..call.reducing }, plan, ..*call })
    }
}
