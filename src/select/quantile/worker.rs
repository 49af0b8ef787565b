//! Runs a job's tasks, and takes each segment to the method for its length.

use std::hint::select_unpredictable;
use std::ops::Range;

use smallvec::SmallVec;

use super::arrangement::{Arrangement, COPIED_KEYS};
use super::job::Job;
use super::keys::KeyReader;
use super::long::select_long;
use super::moving::Stretch;
use super::ranks::{Missing, Ranks, Verdict};
use super::segments::Segments;
use super::writer::Writer;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::select::kernel::network::sort_columns;
use crate::select::kernel::partition::{Wanted, find_ranks};
use crate::select::lines::{BLOCK_BYTES, Block, Lines, padded, panel_width, rows_of, take};
use crate::select::ordered::{Flips, Key};
use crate::simd::{Span, with_scratch};

/// The most lines in a panel.
const WIDEST_PANEL: usize = 1024;

/// Writes every result of `part`, which is all of `output`.
pub(super) fn run_job<K: Key>(job: &Job<'_>, output: &OutputMemory<'_>, mut part: OutputPart) {
    let (schedule, work) = (job.arranged.schedule(), |part| run_task::<K>(job, output, part));
    if schedule.is_serial() {
        return work(part);
    }
    let (each, mut shared, mut huge) =
        (job.arranged.question.quantiles.len(), Vec::new(), Vec::new());
    for task in job.tasks(schedule) {
        if task.is_huge { &mut huge } else { &mut shared }
            .push(part.take_columns(task.count * each));
    }
    schedule.for_tasks(shared.len()).run(shared.into_iter(), work);
    huge.into_iter().for_each(work);
}

#[inline(never)]
fn run_task<K: Key>(job: &Job<'_>, output: &OutputMemory<'_>, part: OutputPart) {
    let arranged @ &Arrangement { ref lines, longest, kernels, options, question, .. } =
        job.arranged;
    let (each, results) = (question.quantiles.len(), part.columns());
    let segments = results.start / each..results.end / each;
    // A small call takes only the scratch that it needs.
    let is_long = matches!(arranged.segments, Segments::Whole(len) if len > COPIED_KEYS);
    let copied = if is_long { 0 } else { longest };
    let block = copied.saturating_mul(segments.len()).clamp(1, BLOCK_BYTES / K::SIZE);
    let line = if arranged.is_moving { 0 } else { copied.min(COPIED_KEYS) };
    let (room, spare) = (block.max(line * lines.bundle().min(arranged.inner)), block.max(line));
    let width = segments.len().min(WIDEST_PANEL);
    let buffers =
        padded(room, K::SIZE) + padded(spare, K::SIZE) + 2 * padded(width, size_of::<u32>());
    with_scratch(
        Writer::<K>::bytes(&part) + KeyReader::bytes::<K>(room) + buffers,
        |mut scratch| {
            let scratch = &mut scratch;
            let mut worker = Worker::<K> {
                job,
                writer: Writer::new(job, output, part, scratch),
                reader: KeyReader::new(kernels, options.isa, room, scratch),
                keys: take(scratch, room),
                spare: take(scratch, spare),
                masked: take(scratch, width),
                nans: take(scratch, width),
                has_gaps: lines.mask.is_some(),
                ranks: Ranks::default(),
                found: SmallVec::new(),
                stretch: Stretch::default(),
            };
            worker.run(segments);
            worker.writer.flush();
        },
    );
}

struct Worker<'a, K> {
    job: &'a Job<'a>,
    writer: Writer<'a, K>,
    reader: KeyReader<'a>,
    keys: &'a mut [K],
    spare: &'a mut [K],
    /// What each line of a panel lacks.
    masked: &'a mut [u32],
    nans: &'a mut [u32],
    /// Whether the last panel had a mask or a NaN, so that the next likely does.
    has_gaps: bool,
    ranks: Ranks,
    found: SmallVec<[K; 8]>,
    stretch: Stretch<K>,
}

impl<K: Key> Worker<'_, K> {
    fn run(&mut self, mut rest: Range<usize>) {
        let arranged @ &Arrangement { ref lines, segments, inner, is_moving, .. } =
            self.job.arranged;
        while !rest.is_empty() {
            let (line, number) = self.job.locate(rest.start);
            // With one inner line, these are the task's segments on it.
            let mut numbers = number..segments.count().min(number + rest.len());
            rest.start += match &self.job.full_windows {
                _ if is_moving => self.stretch.select(
                    arranged,
                    (line, numbers),
                    &mut self.reader,
                    &mut self.writer,
                ),
                Some((full, windows)) if full.contains(&number) => {
                    let first = line * full.len() + number - full.start;
                    let count = numbers.end.min(full.end) - number;
                    self.select(windows, first..first + count, 0..segments.get(number).len())
                }
                full => {
                    if let Some((full, _)) = full.as_ref().filter(|it| number < it.0.start) {
                        numbers.end = numbers.end.min(full.start);
                    }
                    let count = rest.len().min(inner - line % inner);
                    (inner == 1).then(|| self.sort_ragged(line, numbers)).flatten().unwrap_or_else(
                        || self.select(lines, line..line + count, segments.get(number)),
                    )
                }
            };
        }
    }

    /// Adds the results of one segment of some lines, and returns how many those are.
    fn select(&mut self, lines: &Lines<'_>, all: Range<usize>, positions: Range<usize>) -> usize {
        let (arranged, len, mut rest) = (self.job.arranged, positions.len(), all.clone());
        let (sorted, least) = arranged.kernels.panel_limits();
        if len < arranged.question.min_count {
            rest.by_ref().for_each(|_| self.writer.add_blank(Verdict::Empty));
        }
        while !rest.is_empty() {
            let is_panel = len <= sorted && rest.len() >= least;
            let count = match len {
                _ if is_panel => {
                    panel_width(rest.len(), (BLOCK_BYTES / K::SIZE / len).min(WIDEST_PANEL), least)
                }
                ..=COPIED_KEYS => self.keys.len() / len,
                _ => lines.bundle(),
            };
            let some = rest.start..rest.end.min(rest.start + count);
            rest.start = some.end;
            match &(Block { lines: some, positions: positions.clone(), is_panel }) {
                block if is_panel => self.sort_panel(lines, block),
                block if len <= COPIED_KEYS => self.select_copied(lines, block),
                block => select_long(arranged, lines, block, &mut self.writer),
            }
        }
        all.len()
    }

    fn sort_panel(&mut self, lines: &Lines<'_>, block: &Block) {
        let Arrangement { question, options, kernels, .. } = self.job.arranged;
        let (len, width) = (block.positions.len(), block.lines.len());
        let (panel, masked, nans) =
            (&mut self.keys[..len * width], &mut self.masked[..width], &mut self.nans[..width]);
        let mut sort = |only_middle| {
            let elements = &self.reader.elements(lines, block);
            sort_columns(options.isa, elements, kernels.flips, only_middle, panel)
                && kernels.has_nan
        };
        let (is_middle, had_gaps) = (question.quantiles == [0.5], self.has_gaps);
        if !had_gaps {
            self.has_gaps = sort(is_middle);
        }
        // Where a NaN only spoils its own line, the panel is still of use once all its rows are sorted.
        let leaves_out = question.skips_nan || lines.mask.is_some();
        if !leaves_out && (had_gaps || self.has_gaps && is_middle) {
            self.has_gaps = sort(false);
        }
        if self.has_gaps && leaves_out {
            let keys = &mut self.spare[..len * width];
            let gaps = self.reader.read(lines, block, keys);
            gaps.count_columns(keys, masked, nans);
            self.has_gaps = !gaps.are_none();
            return self.sort_spare([len, width]);
        }
        let ranks = self.ranks.among(question, len);
        if self.has_gaps {
            spread_nan(panel, &ranks.ranks, &mut self.spare[..width]);
        }
        if let [position] = ranks.positions[..] {
            let rows = position.between.map(|at| &panel[ranks.ranks[at] * width..][..width]);
            return self.writer.add_alike(rows, position.fraction);
        }
        (0..width).for_each(|column| {
            self.writer.add_found(ranks, |at| panel[ranks.ranks[at] * width + column])
        });
    }

    /// Adds the results of a panel whose keys are in `spare`, and whose gaps are counted.
    fn sort_spare(&mut self, [len, width]: [usize; 2]) {
        let (Arrangement { question, options, kernels, .. }, panel) =
            (self.job.arranged, &mut self.keys[..len * width]);
        sort_columns(
            options.isa,
            &rows_of(Span::new(self.spare), [len, width]),
            Flips::default(),
            false,
            panel,
        );
        if question.is_median() && kernels.has_nan && len > 1 && !self.writer.has_if_empty() {
            // The middle of one key and itself is that key, so all these results are alike.
            let (low, high) = self.spare[..2 * width].split_at_mut(width);
            let gaps = self.masked.iter().zip(&*self.nans);
            for (column, ((low, high), (&masked, &nans))) in
                low.iter_mut().zip(&mut *high).zip(gaps).enumerate()
            {
                let count = len - (masked + nans) as usize;
                let is_blank = (count < question.min_count) | (nans > 0) & !question.skips_nan;
                let key = |rank: usize| {
                    select_unpredictable(is_blank, K::NAN, panel[rank * width + column])
                };
                (*low, *high) = (key(count.saturating_sub(1) / 2), key(count / 2));
            }
            return self.writer.add_alike([low, high], 0.5);
        }
        for column in 0..width {
            let missing =
                Missing { masked: self.masked[column] as usize, nans: self.nans[column] as usize };
            self.writer.add(question.verdict(len, missing), |rank| panel[rank * width + column]);
        }
    }

    /// Sorts some leading segments of one line as the columns of a panel, if enough are short and close together.
    /// Returns how many they are.
    fn sort_ragged(&mut self, line: usize, numbers: Range<usize>) -> Option<usize> {
        let Arrangement { lines, segments, kernels, .. } = self.job.arranged;
        let ((sorted, least), first) = (kernels.panel_limits(), segments.get(numbers.start).start);
        let (mut span, mut len, mut total, mut width) = (first..first, 0, 0, 0);
        for positions in numbers.clone().take(WIDEST_PANEL).map(|number| segments.get(number)) {
            let (start, end) = (span.start.min(positions.start), span.end.max(positions.end));
            let (longest, sum) = (len.max(positions.len()), total + positions.len());
            // Neither the panel nor what is read for it may be mostly gaps.
            let is_wasteful =
                (longest * (width + 1)).max(end - start) > 4 * sum + sorted * least / 4;
            if longest > sorted
                || longest * (width + 1) > self.spare.len()
                || end - start > self.keys.len()
                || is_wasteful
            {
                break;
            }
            (span, len, total, width) = (start..end, longest, sum, width + 1);
        }
        if width < least {
            return None;
        } else if len == 0 {
            (0..width).for_each(|_| self.writer.add_blank(Verdict::Empty));
            return Some(width);
        }
        let (keys, panel) = (&mut self.keys[..span.len()], &mut self.spare[..len * width]);
        let gaps = self.reader.read(lines, &Block::of_line(line, span.clone()), keys);
        panel.fill(K::MASKED);
        for (column, number) in numbers.take(width).enumerate() {
            let positions = segments.get(number);
            let keys = &keys[positions.start - span.start..][..positions.len()];
            panel[column..]
                .iter_mut()
                .step_by(width)
                .zip(keys)
                .for_each(|(place, &key)| *place = key);
            let Missing { masked, nans } = gaps.count(positions.start - span.start, keys);
            (self.masked[column], self.nans[column]) =
                ((masked + len - keys.len()) as u32, nans as u32);
        }
        self.sort_spare([len, width]);
        Some(width)
    }

    fn select_copied(&mut self, lines: &Lines<'_>, block: &Block) {
        let (Arrangement { question, options, .. }, len) =
            (self.job.arranged, block.positions.len());
        let all = &mut self.keys[..block.size()];
        let gaps = self.reader.read(lines, block, all);
        for (keys, first) in all.chunks_exact_mut(len).zip((0..).step_by(len)) {
            match question.verdict(len, gaps.count(first, keys)) {
                Verdict::Among(count) => {
                    let ranks = self.ranks.among(question, count);
                    self.found.resize(ranks.ranks.len(), K::ZERO);
                    let wanted = Wanted { ranks: &ranks.ranks, found: &mut self.found, first: 0 };
                    find_ranks(options.isa, keys, self.spare, wanted);
                    self.writer.add_found(ranks, |at| self.found[at]);
                }
                blank => self.writer.add_blank(blank),
            }
        }
    }
}

/// Puts NaN in some `rows` of each column of a sorted panel that has one, which is then at an end. `spoiled` has the width.
fn spread_nan<K: Key>(panel: &mut [K], rows: &[usize], spoiled: &mut [K]) {
    let width = spoiled.len();
    for ((flag, &first), &last) in
        spoiled.iter_mut().zip(&*panel).zip(&panel[panel.len() - width..])
    {
        *flag = if (first < !K::INFINITY) | (last > K::INFINITY) { K::NAN } else { K::ZERO };
    }
    for row in rows {
        for (key, &flag) in panel[row * width..].iter_mut().zip(&*spoiled) {
            *key = if flag == K::ZERO { *key } else { flag };
        }
    }
}
