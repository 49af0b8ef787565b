//! The arguments that only scans and windows have, and their checks.

use std::fmt;

use arrayvec::ArrayVec;
use smallvec::SmallVec;

use super::job::SectionJob;
use super::sections::Section;
use super::sharing::Sharing;
use super::table::ScanTable;
use super::windows::{Direction, Spans, Windows};
use super::writer::Target;
use crate::Error;
use crate::array::{Layout, Shape, axis_index, checked_size};
use crate::engine::call::Call;
use crate::engine::kernel::order::scan_block;
use crate::engine::output::fields::{MemberDestination, MemberParts};
use crate::engine::output::memory::OutputMemory;
use crate::engine::setup::Setup;
use crate::engine::sliced::Sliced;
use crate::engine::tuple::Member;
use crate::input::source::Lent;
use crate::op::members::MAX_MEMBERS;
use crate::simd::{DefaultFloatMode, can_allocate};

/// Shorter windows need too little memory for it to be worth asking first.
const CHECKED_WINDOW: usize = 1 << 24;

/// What each result covers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cover<'a> {
    Scan(Direction),
    Windows(Windows<'a>),
}

/// What moves along an axis.
#[derive(Clone, Copy)]
pub(crate) struct Sliding<'a> {
    /// That of each member of the op.
    pub(crate) tables: &'a [&'static ScanTable],
    pub(crate) axis: isize,
    pub(crate) cover: Cover<'a>,
    pub(crate) min_count: usize,
}

/// The arguments that every call has.
type Arguments<'a> = (&'a Setup<'a>, &'a [Member], &'a [Lent<'a>; 1]);

/// A call whose arguments are good.
#[derive(Clone, Copy)]
struct Checked<'a> {
    call: &'a Call<'a>,
    members: &'a [Member],
    axis: usize,
    spans: &'a Spans<'a>,
    /// That of the results.
    shape: &'a [usize],
}

impl<'a> Sliding<'a> {
    pub(crate) fn new(axis: isize, cover: Cover<'a>) -> Self {
        Self { tables: &[], axis, cover, min_count: 0 }
    }

    pub(crate) fn reverse(&mut self) {
        if let Cover::Scan(direction) = &mut self.cover {
            direction.is_reversed = true;
        }
    }

    pub(crate) fn make_exclusive(&mut self) {
        if let Cover::Scan(direction) = &mut self.cover {
            direction.is_exclusive = true;
        }
    }

    fn check<R>(
        &self,
        (setup, members, input): Arguments<'_>,
        mut then: impl FnMut(&Checked<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let shape = &mut Shape::from_slice(input[0].dims.shape());
        let axis = axis_index(self.axis, shape.len())?;
        let spans = &match self.cover {
            Cover::Scan(direction) => Spans::of_scan(direction, shape[axis]),
            Cover::Windows(windows) => windows.on_axis(shape[axis])?,
        };
        shape[axis] = spans.count;
        checked_size(shape)?;
        setup.with_call(input, |call| then(&Checked { call, members, axis, spans, shape }))
    }

    /// Checks the arguments, and writes the results.
    pub(crate) fn run(
        &self,
        arguments @ (setup, members, _): Arguments<'_>,
        destination: &mut dyn MemberDestination,
    ) -> Result<(), Error> {
        self.check(arguments, |checked| {
            let has_results = !checked.shape.contains(&0);
            if has_results {
                checked.check_memory(self.tables, self.min_count)?;
            }
            destination.open(&Member::results(members), checked.shape, &mut |outputs, parts| {
                if has_results {
                    checked.write(self.tables, self.min_count.max(1), outputs, parts);
                }
                setup.check_overflows(members, outputs)
            })
        })
    }

    /// The shapes and the plan, or what is wrong. `params` is the check of the op's parameters.
    pub(crate) fn describe(
        &self,
        arguments @ (_, _, input): Arguments<'_>,
        params: Result<(), Error>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        write!(f, "{:?}", input[0].dims.shape())?;
        let described =
            params.and_then(|()| self.check(arguments, |checked| Ok(checked.describe(f))));
        described.unwrap_or_else(|error| write!(f, ": {error}"))
    }
}

impl Checked<'_> {
    /// A repeated element can make a window so long that the totals of its blocks fit no memory.
    #[inline(never)]
    fn check_memory(&self, tables: &[&ScanTable], min_count: usize) -> Result<(), Error> {
        for section in Section::all(self.spans)
            .iter()
            .filter(|it| !it.is_scan() && it.longest > CHECKED_WINDOW)
        {
            let Sharing { schedule, width, strips, pieces, .. } =
                self.sharing(&self.packed_lines(), section);
            let mut bytes = 0usize;
            for (member, table) in self.members.iter().zip(tables) {
                let counter = table
                    .counter
                    .as_ref()
                    .filter(|_| min_count > 1)
                    .map_or(0, |it| it.form.bytes());
                let is_shifted = member.table.kernels.traits.shifted;
                // A level has room for twice what it holds, and a batch of listed windows spans up to two of them.
                let rows = section.longest / scan_block(is_shifted)
                    * if section.is_listed(is_shifted) { 4 } else { 2 };
                bytes = bytes.saturating_add(rows.saturating_mul(table.own.form.bytes() + counter));
            }
            let shape = [schedule.threads.min(strips.saturating_mul(pieces)), width, bytes];
            if !can_allocate(shape.into_iter().fold(1, usize::saturating_mul)) {
                return Err(Error::Allocation { shape: shape.into(), element_bytes: 1 });
            }
        }
        Ok(())
    }

    /// The lines, with the places of their results in a row-major output.
    fn packed_lines(&self) -> Sliced {
        Sliced::of_lines(&self.call.reducing, self.axis, &Layout::packed(self.shape, 0))
    }

    fn sharing(&self, lines: &Sliced, section: &Section) -> Sharing {
        let ops =
            &ArrayVec::<_, MAX_MEMBERS>::from_iter(self.members.iter().map(|it| it.table.kernels));
        Sharing::new(lines, (self.spans, section), ops, self.call.serial)
    }

    /// Adds the lines, with the places of their results in `output`. A plan is too large to pass through many frames.
    #[inline(never)]
    fn add_lines(&self, output: &OutputMemory<'_>, lines: &mut SmallVec<[Sliced; 1]>) {
        lines.push(Sliced::of_lines(&self.call.reducing, self.axis, &output.dims().layout()));
    }

    #[inline(never)]
    fn write(
        &self,
        tables: &[&'static ScanTable],
        min_count: usize,
        outputs: &[&OutputMemory<'_>],
        parts: MemberParts,
    ) {
        let (Self { call, members, spans, .. }, _mode) = (*self, DefaultFloatMode::enter());
        let mut lines = SmallVec::new();
        outputs.iter().for_each(|output| self.add_lines(output, &mut lines));
        let targets = members.iter().zip(tables).zip(outputs).zip(&lines);
        let targets = targets.map(|(((member, table), output), lines)| Target {
            reducing: member.call(call).reducing,
            table,
            output,
            lines,
        });
        let targets = &ArrayVec::<_, MAX_MEMBERS>::from_iter(targets);
        let mut rest = MemberParts::from_iter(
            parts.into_iter().map(|it| it.into_table(0..spans.count, lines[0].lines())),
        );
        for section in &Section::all(spans) {
            let job = SectionJob {
                targets,
                spans,
                section,
                min_count,
                sharing: self.sharing(&lines[0], section),
            };
            job.run(rest.iter_mut().map(|it| it.take_rows(section.windows.len())).collect());
        }
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, " to {:?}", self.shape)?;
        if self.shape.contains(&0) {
            return f.write_str(": there are no results, so no loop runs");
        }
        let lines = &self.packed_lines();
        let sections = Section::all(self.spans);
        for section in &sections {
            write!(f, "\n  loop:    {section}, on {}", self.sharing(lines, section))?;
        }
        let schedule =
            sections.iter().map(|it| self.sharing(lines, it).schedule).max_by_key(|it| it.threads);
        writeln!(f)?;
        schedule.map_or(Ok(()), |it| {
            it.describe(self.call.reducing.isa, format_args!("sharing those pieces"), f)
        })
    }
}
