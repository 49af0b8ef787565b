//! Writes the results of one section, for some ops that read the input together, on one thread or many.

use std::ops::Range;

use arrayvec::ArrayVec;
use smallvec::SmallVec;

use super::carry::{Carry, SavedCarry};
use super::prefixes::Prefixes;
use super::reader::Workspace;
use super::sections::Section;
use super::sharing::Sharing;
use super::windows::Spans;
use super::writer::{Patch, Shared, Target, Writer};
use crate::engine::kernel::order::scan_superblock;
use crate::engine::output::fields::MemberParts;
use crate::op::members::MAX_MEMBERS;
use crate::simd::StateArrays;

#[derive(Clone, Copy)]
pub(super) struct SectionJob<'a> {
    pub(super) targets: &'a [Target<'a>],
    pub(super) spans: &'a Spans<'a>,
    pub(super) section: &'a Section,
    pub(super) min_count: usize,
    pub(super) sharing: Sharing,
}

/// For each op, what a scan starts a piece from, and whether that stayed in range. Most tasks have none.
type Carries = Vec<(SavedCarry, bool)>;

struct Task {
    strips: Range<usize>,
    turns: Range<usize>,
    carries: Carries,
    parts: MemberParts,
}

/// The totals of the superblocks of one piece, for one op.
struct PieceTotals {
    bytes: Vec<u8>,
    stayed_in_range: bool,
}

impl SectionJob<'_> {
    /// Each part has a row for each turn, and a column for each line.
    pub(super) fn run(&self, mut parts: MemberParts) {
        let sharing @ &Sharing { schedule, strips, pieces, .. } = &self.sharing;
        let together = if pieces > 1 { 1 } else { strips.div_ceil(schedule.tasks) };
        let (count, mut of_strips) = (strips.div_ceil(together) * pieces, MemberParts::new());
        let mut carries =
            if self.section.is_scan() && pieces > 1 { self.carries() } else { Vec::new() }
                .into_iter();
        let tasks = (0..count).map(move |number| {
            let (first, piece) = (number / pieces * together, number % pieces);
            let (strips, turns) =
                (first..strips.min(first + together), sharing.turns(self.section, piece));
            if piece == 0 {
                let lines = sharing.lines(strips.end - 1).end - sharing.lines(strips.start).start;
                of_strips = parts.iter_mut().map(|it| it.take_columns(lines)).collect();
            }
            let parts = of_strips.iter_mut().map(|it| it.take_rows(turns.len())).collect();
            Task { strips, turns, carries: carries.next().unwrap_or_default(), parts }
        });
        schedule.for_tasks(count).run(tasks, |task| self.write(task));
    }

    #[inline(never)]
    fn write(&self, Task { strips, turns, carries, mut parts }: Task) {
        let (Self { targets, spans, section, min_count, ref sharing }, mut carries) =
            (*self, carries.into_iter());
        let (shared, writers) = (&mut Shared::default(), &mut SmallVec::<[Writer; 1]>::new());
        writers.resize_with(targets.len(), Writer::default);
        for lines in strips.map(|number| sharing.lines(number)) {
            let strip = &sharing.strip(targets[0].lines, section, &lines);
            let patch = &Patch { spans, section, min_count, strip, lines };
            for (writer, target) in writers.iter_mut().zip(targets) {
                writer.start(target, patch, turns.clone(), carries.next());
            }
            // The op that is furthest behind goes next, and so finds its elements in the cache.
            while let Some((member, writer)) = writers
                .iter_mut()
                .enumerate()
                .filter(|(_, it)| !it.turns.is_empty())
                .min_by_key(|(_, it)| it.turns.start)
            {
                writer.advance(&targets[member], patch, shared, &mut parts[member]);
            }
        }
    }

    /// For a scan whose axis is shared, reads it once to find the carries of every task.
    #[inline(never)]
    fn carries(&self) -> Vec<Carries> {
        let Self {
            targets,
            section,
            sharing: ref sharing @ Sharing { schedule, strips, pieces, piece, .. },
            ..
        } = *self;
        let strip = |number| sharing.strip(targets[0].lines, section, &sharing.lines(number));
        let mut totals =
            Vec::from_iter((0..strips * (pieces - 1)).map(|_| ArrayVec::<_, MAX_MEMBERS>::new()));
        schedule.for_tasks(totals.len()).run(totals.iter_mut().enumerate(), |(number, totals)| {
            let (strip, first) = (&strip(number / (pieces - 1)), number % (pieces - 1) * piece);
            let work = &mut Workspace::default();
            for target in targets {
                let (reader, form, op) =
                    (&target.reader(strip), target.table.own.form, target.reducing.table);
                let mut bytes =
                    vec![
                        0;
                        piece / scan_superblock(reader.is_shifted()) * strip.width() * form.bytes()
                    ];
                let mut rest = StateArrays::filling(&mut bytes, form);
                op.watch_range();
                Prefixes::superblock_totals(reader, work, first..first + piece, |it| {
                    rest.take(it.len()).copy_from(it)
                });
                totals.push(PieceTotals { bytes, stayed_in_range: op.has_stayed_in_range() });
            }
        });

        let mut carries = Vec::from_iter((0..strips * pieces).map(|_| Carries::new()));
        for (number, (totals, carries)) in
            totals.chunks_mut(pieces - 1).zip(carries.chunks_mut(pieces)).enumerate()
        {
            for (member, target) in targets.iter().enumerate() {
                let (strip, op) = (&strip(number), target.reducing.table);
                let (reader, mut carry, mut is_in_range) =
                    (&target.reader(strip), Carry::default(), true);
                carry.clear(section.longest / scan_superblock(reader.is_shifted()));
                op.watch_range();
                for (totals, carries) in totals.iter_mut().zip(&mut carries[1..]) {
                    let PieceTotals { bytes, stayed_in_range } = &mut totals[member];
                    let mut rest = StateArrays::filling(bytes, reader.kernels.form);
                    (0..rest.len() / strip.width())
                        .for_each(|_| carry.push(reader, &rest.take(strip.width())));
                    is_in_range &= *stayed_in_range && op.has_stayed_in_range();
                    carries.push((carry.save(reader), is_in_range));
                }
            }
        }
        carries
    }
}
