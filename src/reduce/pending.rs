//! Small chunks that an accumulator has copied, to fold them as one. Planning a call and merging its totals takes
//! far longer than folding one row does.

use crate::array::{AxisSet, Dims, Element};
use crate::input::piece::Piece;
use crate::input::source::{Lent, Source};
use crate::simd::{Extent, Supported};
#[cfg(feature = "serde")]
use {
    super::stored::{Numbers, StoredPending, malformed, require, room},
    crate::Error,
    crate::array::{Stored, checked_size},
};

/// The copies have up to this many elements, or up to this many for each result if that is more. With more, a lane
/// would take so many that a sum lost accuracy beside one of single chunks.
const PENDING_ELEMENTS: usize = 512;
const PENDING_ROWS: usize = 128;

/// A chunk is copied only if this many would fit.
const LEAST_CHUNKS: usize = 4;

/// Copies of row-major chunks whose leading axes are the reduced ones. They make one *table*, with a column for each
/// result.
#[derive(Clone, Default)]
pub(crate) struct Pending {
    /// The elements, in words that are aligned for any type.
    words: Vec<u64>,
    rows: usize,
    columns: usize,
    /// The most rows, which is 0 while no chunk is expected.
    limit: usize,
    /// How many more rows the results can count.
    countable: usize,
    /// How many axes of a chunk are reduced, and the lengths of the others.
    reduced: usize,
    kept: Vec<usize>,
}

fn most_rows(columns: usize) -> usize {
    (PENDING_ELEMENTS / columns).max(PENDING_ROWS)
}

impl Pending {
    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// Expects more chunks like this one, which is not empty, and for which the accumulator's axes are `axes`. The
    /// table is empty, and the results already have a load of `count`.
    pub(crate) fn expect(&mut self, chunk: &Lent<'_>, axes: AxisSet, count: usize) {
        let shape = chunk.dims.shape();
        self.reduced = (0..shape.len()).take_while(|&axis| axes.contains(axis)).count();
        self.kept.clear();
        self.kept.extend(&shape[self.reduced..]);
        self.columns = self.kept.iter().product();
        self.limit = if (self.reduced..shape.len()).any(|axis| axes.contains(axis)) {
            0
        } else {
            most_rows(self.columns)
        };
        self.countable = usize::MAX - count;
    }

    pub(crate) fn expect_none(&mut self) {
        self.limit = 0;
    }

    /// Whether the next chunk might not fit.
    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.rows > self.limit - self.limit / LEAST_CHUNKS
    }

    /// Copies a chunk if it is small, and like those expected. Returns whether it did.
    #[inline(always)]
    pub(crate) fn push<T: Element>(
        &mut self,
        Lent { source, dims }: &Lent<'_>,
        isa: Supported,
    ) -> bool {
        let Some((reduced, kept)) = dims.shape().split_at_checked(self.reduced) else {
            return false;
        };
        let rows = reduced.iter().fold(1usize, |rows, &len| rows.saturating_mul(len));
        let fits = (1..=self.limit / LEAST_CHUNKS).contains(&rows) && rows <= self.countable;
        if !(fits && kept.iter().eq(&self.kept) && dims.is_row_major()) {
            return false;
        }
        let row_bytes = self.columns * size_of::<T>();
        let words = (self.rows + rows).saturating_mul(row_bytes).div_ceil(size_of::<u64>());
        if words > self.words.len() && !self.grow(words) {
            return false;
        }
        let line = Extent { len: rows * self.columns, stride: 1 };
        let target = &mut bytemuck::cast_slice_mut(&mut self.words)[self.rows * row_bytes..];
        match source.in_place() {
            Some(data) => {
                let lines = data.line(dims.offset(), line).lines::<T::Raw>();
                let bytes = bytemuck::cast_slice(lines.line(0, 0));
                target[..bytes.len()].copy_from_slice(bytes);
            }
            None => source.copy(isa, &Piece::line(dims.offset(), line), target),
        }
        (self.rows, self.countable) = (self.rows + rows, self.countable - rows);
        true
    }

    #[cold]
    fn grow(&mut self, words: usize) -> bool {
        let has_room = self.words.try_reserve(words - self.words.len()).is_ok();
        if has_room {
            self.words.resize(words, 0);
        }
        has_room
    }

    /// Has `fold` take in the table, whose elements have the type of those of `like`, and then empties it.
    pub(crate) fn drain<E>(
        &mut self,
        like: Source<'_>,
        fold: impl FnOnce(Lent<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.rows > 0 {
            let source = like.with_data(like.span(bytemuck::cast_slice(&self.words)));
            fold(Lent { source, dims: Dims::RowMajor(&[self.rows, self.columns]) })?;
            self.rows = 0;
        }
        Ok(())
    }
}

#[cfg(feature = "serde")]
impl Pending {
    /// The copies are stored as they are, since folding them now would change the last bits of later results.
    pub(super) fn stored<T: Element>(&self) -> Option<StoredPending<'_>> {
        let bytes = &bytemuck::cast_slice(&self.words)[..self.rows * self.columns * size_of::<T>()];
        (self.rows > 0 || self.limit > 0).then(|| StoredPending {
            expects_more: self.limit > 0,
            reduced: self.reduced,
            kept: self.kept.clone(),
            elements: Numbers::new(bytes, T::Part::SIZE),
        })
    }

    /// There are `columns` results, at least one, which already have this `load`.
    pub(super) fn restored<T: Element>(
        stored: &StoredPending<'_>,
        columns: usize,
        load: usize,
    ) -> Result<Self, Error> {
        const FAULT: &str = "the chunks that wait do not fit the results";
        let bytes = stored.elements.native(T::Part::SIZE).ok_or_else(|| malformed(FAULT))?;
        let row_bytes = columns.saturating_mul(size_of::<T>());
        let (rows, most) = (bytes.len() / row_bytes, most_rows(columns));
        let is_table = bytes.len() % row_bytes == 0 && checked_size(&stored.kept) == Ok(columns);
        require(is_table && rows <= most.min(usize::MAX - load), FAULT)?;
        require(!T::IS_BOOL || bytes.iter().all(|&it| it <= 1), "a bool is neither 0 nor 1")?;

        let len = bytes.len().div_ceil(size_of::<u64>());
        let mut words = room(len)?;
        words.resize(len, 0);
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(&bytes);
        Ok(Self {
            words,
            rows,
            columns,
            limit: if stored.expects_more { most } else { 0 },
            countable: usize::MAX - load - rows,
            reduced: stored.reduced,
            kept: stored.kept.clone(),
        })
    }
}
