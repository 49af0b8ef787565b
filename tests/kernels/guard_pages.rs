//! Views that touch unreadable pages. A kernel that reads outside its view kills the test binary.

#![cfg(unix)]
#![allow(unsafe_code)]

use crate::cuts::Cuts;
use crate::harness::{ISAS, POOLS, agrees, effort};
use crate::layout::Layout;
use crate::pairs::PAIRS;
use crate::values::{Data, Style, Value};

/// Readable pages, each between two unreadable ones.
pub struct Fenced {
    start: *mut u8,
    page: usize,
    readable: usize,
    count: usize,
}

impl Fenced {
    /// `count` stretches of `pages` readable pages.
    pub fn new(count: usize, pages: usize) -> Self {
        // SAFETY: these calls only make and protect a new private mapping.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let (readable, flags) = (pages * page, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
            let start = libc::mmap(
                std::ptr::null_mut(),
                count * (readable + page) + page,
                libc::PROT_NONE,
                flags,
                -1,
                0,
            );
            assert_ne!(start, libc::MAP_FAILED);
            for stretch in 0..count {
                let at = start.byte_add(page + stretch * (readable + page));
                assert_eq!(libc::mprotect(at, readable, libc::PROT_READ | libc::PROT_WRITE), 0);
            }
            Self { start: start.cast(), page, readable, count }
        }
    }

    /// A copy of `source` that starts or ends at an unreadable page.
    pub fn place(&mut self, source: &[u8], at_end: bool) -> &mut [u8] {
        let memory = self.bytes();
        let start = if at_end { memory.len() - source.len() } else { 0 };
        memory[start..][..source.len()].copy_from_slice(source);
        &mut memory[start..][..source.len()]
    }

    /// From the first readable byte to the last, the unreadable pages between included.
    fn bytes(&mut self) -> &mut [u8] {
        let len = self.count * (self.readable + self.page) - self.page;
        // SAFETY: the range is inside the mapping, which lives as long as `self`. The tests, and the
        // library if it is right, touch only its readable parts.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(self.page), len) }
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and no borrow of it is left.
        unsafe {
            libc::munmap(self.start.cast(), self.count * (self.readable + self.page) + self.page)
        };
    }
}

#[test]
fn nothing_is_read_before_or_after_a_view() {
    let mut fenced = Fenced::new(1, 6);
    let lines =
        (1..=300).flat_map(|len| [1, -1].map(|stride| Layout::strided(&[len], &[stride], &[0])));
    let rows = (2..=17).flat_map(|len| [64, 67].map(|rows| Layout::packed(&[rows, len], &[1])));
    let columns = (2..=70).flat_map(|width| {
        [Layout::packed(&[19, width], &[0]), Layout::packed(&[5, 2, width], &[1])]
    });
    let gathered = (257..=272)
        .flat_map(|len| [2, 3, 4].map(|stride| Layout::strided(&[len], &[stride], &[0])));
    let layouts: Vec<_> = lines.chain(rows).chain(columns).chain(gathered).collect();
    for (number, pair) in PAIRS.iter().enumerate() {
        let (data, step) = (Data::random(pair.element, 19 * 70, Style::Spread, 5), effort(3, 53));
        for layout in layouts.iter().skip(number % step).step_by(step) {
            let (len, memory) = (layout.span() * pair.element.bytes, fenced.bytes());
            for start in [0, memory.len() - len] {
                let bytes = &mut memory[start..start + len];
                bytes.copy_from_slice(&data.bytes()[..len]);
                let results = pair.check_at(bytes, &data.values, layout);
                if let Some(alone) = pair.run_on_slice(bytes).filter(|_| layout.strides == [1]) {
                    assert_eq!(alone, Ok(results));
                }
            }
        }
    }
}

/// Short slices are read past their ends, which must stop at the ends of their line.
#[test]
fn slices_read_nothing_outside_their_lines() {
    let mut fenced = Fenced::new(2, 2);
    let (room, pitch) = (fenced.readable, fenced.readable + fenced.page);
    for (number, pair) in PAIRS.iter().enumerate() {
        let (size, step) = (pair.element.bytes, effort(11, 97));
        for len in (1..=300).skip(number % step).step_by(step) {
            let data = Data::random(pair.element, 2 * (len + 1), Style::Spread, 12);
            let ends =
                [0, 1, 3, 17, 70].map(|count| [[0, count], [len.saturating_sub(count), len]]);
            // The two lines, in slices; and both together, as the rows of columns.
            for (axis, cuts) in
                [(1, Cuts::ranges(ends.concat())), (0, Cuts::offsets([0, 2, 2, 1, 2]))]
            {
                let close = pair.check_parts(
                    &data,
                    &Layout::strided(&[2, len], &[len as isize + 1, 1], &[axis]),
                    &cuts,
                );
                let layout = Layout::strided(&[2, len], &[(pitch / size) as isize, 1], &[axis]);
                for start in [0, room - len * size] {
                    let bytes = &mut fenced.bytes()[start..];
                    for (row, source) in data.bytes().chunks((len + 1) * size).enumerate() {
                        bytes[row * pitch..][..len * size].copy_from_slice(&source[..len * size]);
                    }
                    for &isa in ISAS.iter().filter(|&&isa| agrees(pair.op, isa)) {
                        let results =
                            pair.run_parts(bytes, &layout, pair.mask(&layout).as_ref(), &cuts, isa);
                        assert_eq!(results, close, "{pair}, {layout:?}");
                    }
                }
            }
        }
    }
}

/// A page in the middle is unreadable, so an op that did not stop would fault.
#[test]
fn any_and_all_stop_early() {
    let mut fenced = Fenced::new(2, 1024);
    let len = fenced.bytes().len();
    for (op, first) in [("Any", 1), ("All", 0)] {
        for pair in PAIRS.iter().filter(|pair| pair.op == op && !pair.is_filtered()) {
            let (size, bytes, width) = (pair.element.bytes, fenced.bytes(), 130);
            let settling = |index| Value::Int(if index / width == 7 { first } else { 1 - first });
            let data = Data::new(pair.element, 8 * width, settling);
            bytes[..data.bytes().len()].copy_from_slice(data.bytes());
            let (columns, settled) =
                (Layout::packed(&[len / size / width, width], &[0]), Value::Int(first));
            POOLS[0].install(|| {
                assert_eq!(pair.run_on_slice(bytes), Some(Ok(vec![settled])), "{pair}");
                assert_eq!(pair.run(bytes, &columns, None, ISAS[0]), Ok(vec![settled; width]));
            });
        }
    }
}

#[test]
fn nothing_is_read_in_the_gaps_of_a_view() {
    const ROWS: usize = 65;
    let mut fenced = Fenced::new(ROWS, 1);
    let (page, pitch_bytes) = (fenced.page, 2 * fenced.page);
    for (number, pair) in PAIRS.iter().enumerate() {
        let (size, step) = (pair.element.bytes, effort(5, 67));
        for len in (1..=70).skip(number % step).step_by(step) {
            // The same lines are folded in the same order with any gap that is too wide to gather across.
            let near = len + 32;
            let data = Data::random(pair.element, ROWS * near, Style::Spread, 6);
            for start in [0, page - len * size] {
                let bytes = &mut fenced.bytes()[start..];
                for (row, source) in data.bytes().chunks(near * size).enumerate() {
                    bytes[row * pitch_bytes..][..len * size].copy_from_slice(&source[..len * size]);
                }
                for axis in [0, 1] {
                    let layout =
                        Layout::strided(&[ROWS, len], &[(pitch_bytes / size) as isize, 1], &[axis]);
                    let close = pair
                        .check(&data, &Layout::strided(&[ROWS, len], &[near as isize, 1], &[axis]));
                    for &isa in ISAS.iter().filter(|&&isa| agrees(pair.op, isa)) {
                        assert_eq!(
                            pair.run(bytes, &layout, pair.mask(&layout).as_ref(), isa).unwrap(),
                            close,
                            "{pair}, {layout:?}"
                        );
                    }
                }
            }
        }
    }
}

/// Short rows are read past their ends, which must stop at a gap, even one smaller than the view.
#[test]
fn nothing_is_read_between_blocks_of_short_rows() {
    let mut fenced = Fenced::new(2, 1);
    let (page, pitch) = (fenced.page, 2 * fenced.page);
    for (number, pair) in PAIRS.iter().enumerate() {
        let (size, step) = (pair.element.bytes, effort(3, 19));
        for len in (2..=20).skip(number % step).step_by(step) {
            let rows = page / size / len;
            let (block, shape) = (rows * len, [2, rows, len]);
            let layout = |pitch| Layout::strided(&shape, &[pitch as isize, len as isize, 1], &[2]);
            let data = Data::random(pair.element, 2 * (block + 1), Style::Spread, 7);
            let (close, apart) = (pair.check(&data, &layout(block + 1)), layout(pitch / size));
            let bytes = &mut fenced.bytes()[page - block * size..];
            for (at, source) in data.bytes().chunks((block + 1) * size).enumerate() {
                bytes[at * pitch..][..block * size].copy_from_slice(&source[..block * size]);
            }
            for &isa in ISAS.iter().filter(|&&isa| agrees(pair.op, isa)) {
                let results = pair.run(bytes, &apart, pair.mask(&apart).as_ref(), isa);
                assert_eq!(results.unwrap(), close, "{pair}, {apart:?}");
            }
        }
    }
}
