//! The last step of a result that cannot go straight to the output: a cast, and a move to its place.

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::from_ref;
use std::slice::from_raw_parts;

use arrayvec::ArrayVec;

use crate::array::{Cast, FieldVisitor};
use crate::op::members::MAX_MEMBERS;
use crate::simd::{Extent, barrier};

/// A line of fewer results than this takes less time to write than to start.
pub(crate) const SHORT_LINE: usize = 16;

/// Where some results go, in elements of the output's data.
#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    pub(crate) first: usize,
    /// The results fill each line of each item in turn.
    pub(crate) items: Extent,
    pub(crate) lines: Extent,
    pub(crate) line: Extent,
    /// For results that fill only some of one line, the index of each along it.
    pub(crate) order: Option<&'a [u16]>,
}

impl Places<'_> {
    #[inline]
    pub(crate) fn line(first: usize, line: Extent) -> Self {
        Self { first, items: Extent::UNIT, lines: Extent::UNIT, line, order: None }
    }

    /// The first place of each line.
    #[inline]
    pub(crate) fn line_starts(&self) -> impl Iterator<Item = usize> + use<> {
        let along = |first: usize, axis: Extent| {
            (0..axis.len).map(move |at| first.wrapping_add_signed(at as isize * axis.stride))
        };
        let lines = self.lines;
        along(self.first, self.items).flat_map(move |first| along(first, lines))
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.order.map_or(self.items.len * self.lines.len * self.line.len, <[_]>::len)
    }

    /// As many of the first `most` places as are whole items, or else whole lines, or else the start of a line.
    #[inline]
    pub(crate) fn leading(mut self, most: usize) -> Self {
        if self.count() > most {
            self.line.len = self.line.len.min(most);
            let lines = if self.line.len == most { 1 } else { most / self.line.len };
            self.lines.len = self.lines.len.min(lines);
            self.items.len = if self.lines.len == lines { 1 } else { lines / self.lines.len };
        }
        self
    }

    /// Calls `visit` with the number of each result, and its offset from the first place.
    #[inline(always)]
    pub(super) fn each(&self, mut visit: impl FnMut(usize, isize)) {
        let Self { lines, line, .. } = *self;
        if let Some(order) = self.order {
            for (number, &index) in order.iter().enumerate() {
                assert!(usize::from(index) < line.len);
                visit(number, index as isize * line.stride);
            }
            return;
        }
        // The nearest neighbours in the output are written in turn, unless they are too few to loop over.
        let (mut outer, mut inner) = ((lines, line.len), (line, 1));
        let cost = |it: Extent| (SHORT_LINE.saturating_sub(it.len), it.stride.unsigned_abs());
        if cost(lines) < cost(line) {
            (outer, inner) = (inner, outer);
        }
        for row in 0..outer.0.len {
            let (number, offset) = (row * outer.1, row as isize * outer.0.stride);
            for at in 0..inner.0.len {
                visit(number + at * inner.1, offset + at as isize * inner.0.stride);
                // The compiler would unroll this loop into much code, and gain little.
                barrier();
            }
        }
    }
}

/// What is stored at some places. The pointers are to results of the op's own type.
#[derive(Clone, Copy)]
pub(super) enum Finished<'a> {
    /// One result for each place. Those with a flag that is set had no elements, so that the caller's
    /// `if_empty` replaces them. There may be no flags.
    Each(*const u8, &'a [bool]),
    /// The same result everywhere.
    Repeated(*const u8),
    /// The caller's `if_empty` everywhere.
    IfEmpty,
}

/// The only part of an output that knows its types.
pub(super) trait Store: Sync {
    /// # Safety
    /// The places must have one item, and the results must be initialised. Each place must be an element of the output at `start` that no other
    /// thread touches.
    unsafe fn store(&self, start: *mut u8, places: &Places<'_>, results: Finished<'_>);

    /// If results are tuples, and replace the elements, adds a store for each of their fields.
    fn add_fields<'s>(&'s self, _: &mut Fields<'s>) {}
}

/// What a result does to the element that an output holds.
pub(crate) trait Combine<U>: Sync {
    /// Whether it replaces that element, which then need not be initialised.
    const REPLACES: bool = false;

    fn combine(&self, held: impl FnOnce() -> U, result: U) -> U;
}

pub(crate) struct Overwrite;

impl<U> Combine<U> for Overwrite {
    const REPLACES: bool = true;

    #[inline(always)]
    fn combine(&self, _: impl FnOnce() -> U, result: U) -> U {
        result
    }
}

impl<U, F: Fn(U, U) -> U + Sync> Combine<U> for F {
    #[inline(always)]
    fn combine(&self, held: impl FnOnce() -> U, result: U) -> U {
        self(held(), result)
    }
}

/// Stores results `Out` as elements `U`. Unless they replace what it holds, the output must be initialised.
pub(super) struct Casting<Out, U, C> {
    pub(super) combine: C,
    pub(super) if_empty: Option<U>,
    pub(super) result: PhantomData<fn(Out)>,
}

impl<Out: Cast<U> + Copy, U: Copy + Sync, C: Combine<U>> Store for Casting<Out, U, C> {
    fn add_fields<'s>(&'s self, fields: &mut Fields<'s>) {
        if const { C::REPLACES } {
            Out::visit_fields(&mut FieldFinder { if_empty: self.if_empty.as_ref(), fields });
        }
    }

    unsafe fn store(&self, start: *mut u8, places: &Places<'_>, results: Finished<'_>) {
        let first = start.cast::<U>().wrapping_add(places.first);
        // SAFETY: the caller's promise covers every offset of `places`.
        let put = |offset: isize, value: U| unsafe {
            let target = first.offset(offset);
            target.write(self.combine.combine(|| target.read(), value));
        };
        // SAFETY: the caller's promise.
        let read =
            |results: *const u8, count| unsafe { from_raw_parts(results.cast::<Out>(), count) };
        let if_empty = || self.if_empty.expect("the caller gave a result for no elements");
        let Places { lines, line, order, .. } = *places;
        let value = match results {
            // The compiler vectorises a loop only if it sees a stride of 1.
            Finished::Each(results, [])
                if line.stride == 1 && line.len >= lines.len.min(SHORT_LINE) && order.is_none() =>
            {
                for (row, results) in
                    (0..).zip(read(results, places.count()).chunks_exact(line.len))
                {
                    let offset = row * lines.stride;
                    results.iter().zip(0..).for_each(|(it, at)| put(offset + at, it.cast_to()));
                }
                return;
            }
            Finished::Each(results, []) => {
                let results = read(results, places.count());
                return places.each(|number, offset| put(offset, results[number].cast_to()));
            }
            Finished::Each(results, flags) => {
                let (results, if_empty) = (read(results, places.count()), if_empty());
                return places.each(|number, offset| {
                    put(offset, if flags[number] { if_empty } else { results[number].cast_to() })
                });
            }
            Finished::Repeated(result) => read(result, 1)[0].cast_to(),
            Finished::IfEmpty => if_empty(),
        };
        places.each(|_, offset| put(offset, value));
    }
}

/// Stores the results of one op of a tuple, in its field of the elements.
pub(super) struct Field<'a> {
    pub(super) result: TypeId,
    /// Where the field is in an element, and the size of an element.
    offset: usize,
    pitch: usize,
    /// The bytes of the caller's `if_empty`, which is a whole element.
    if_empty: Option<&'a [MaybeUninit<u8>]>,
    /// [`store_field`], for the field's types.
    store: unsafe fn(&Field<'_>, *mut u8, &Places<'_>, Finished<'_>),
}

pub(super) type Fields<'a> = ArrayVec<Field<'a>, MAX_MEMBERS>;

struct FieldFinder<'a, 's, U> {
    if_empty: Option<&'s U>,
    fields: &'a mut Fields<'s>,
}

impl<U: Copy> FieldVisitor for FieldFinder<'_, '_, U> {
    fn visit<A: Cast<B> + Copy + 'static, B: Copy + 'static>(&mut self, offset: usize) {
        let (result, pitch) = (TypeId::of::<A>(), size_of::<U>());
        // SAFETY: the bytes are those of the borrowed element, and need not be initialised.
        let if_empty =
            self.if_empty.map(|it| unsafe { from_raw_parts(from_ref(it).cast(), pitch) });
        self.fields.push(Field { result, offset, pitch, if_empty, store: store_field::<A, B> });
    }
}

impl Store for Field<'_> {
    unsafe fn store(&self, start: *mut u8, places: &Places<'_>, results: Finished<'_>) {
        // SAFETY: the caller's promise, for this field of each element. Other threads may write the other fields.
        unsafe { (self.store)(self, start, places, results) }
    }
}

/// # Safety
/// As for [`Store::store`], where the results are `A`, and the field is a `B`.
unsafe fn store_field<A: Cast<B> + Copy, B: Copy>(
    &Field { offset, pitch, if_empty, .. }: &Field<'_>,
    start: *mut u8,
    places: &Places<'_>,
    results: Finished<'_>,
) {
    // SAFETY: `if_empty` is an element, and so has a `B` there.
    let if_empty = if_empty.map(|it| unsafe { it[offset..].as_ptr().cast::<B>().read() });
    let if_empty = || if_empty.expect("the caller gave a result for no elements");
    // SAFETY: the caller's promise.
    let read =
        |results: *const u8, number| unsafe { results.cast::<A>().add(number).read().cast_to() };
    let first = start.wrapping_add(places.first * pitch + offset);
    places.each(|number, at| {
        let value = match results {
            Finished::Each(_, flags) if flags.get(number) == Some(&true) => if_empty(),
            Finished::Each(results, _) => read(results, number),
            Finished::Repeated(result) => read(result, 0),
            Finished::IfEmpty => if_empty(),
        };
        // SAFETY: the caller's promise covers every offset of `places`.
        unsafe { first.offset(at * pitch as isize).cast::<B>().write(value) };
    });
}

/// Hands each line of results to a function, with its first place and its stride, and stores nothing.
pub(super) struct Consuming<'a, Out>(pub(super) &'a (dyn Fn(usize, isize, &[Out]) + Sync));

impl<Out> Store for Consuming<'_, Out> {
    unsafe fn store(&self, _: *mut u8, places: &Places<'_>, results: Finished<'_>) {
        let (Finished::Each(results, []), None) = (results, places.order) else {
            unreachable!("a consumer gets plain lines of results");
        };
        // SAFETY: the caller's promise.
        let results = unsafe { from_raw_parts(results.cast(), places.count()) };
        for (first, line) in places.line_starts().zip(results.chunks_exact(places.line.len)) {
            self.0(first, places.line.stride, line);
        }
    }
}
