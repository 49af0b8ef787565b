//! Reads forged states that have the right checksum, and uses any that is taken. The fuzzer shares it.

use lanefold::op::{ArgMax, Dot, MeanVar, Sum};
use lanefold::{Accumulator, AnyReduction, Element, Error, Groups, Reduction, View};

const HEADER: &[u8] = b"lanefold\x01\x00";

/// The bytes of a state whose fields are `body`.
pub fn sealed(body: &[u8]) -> Vec<u8> {
    let bytes = [HEADER, body].concat();
    [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat()
}

trait Case {
    /// The bodies of some real states.
    fn bodies(&self) -> Vec<Vec<u8>>;

    /// Whether the bytes were taken.
    fn check(&self, bytes: &[u8]) -> bool;
}

/// The function gives an accumulator a chunk with 2 results, of the kind that a number picks.
impl<O: AnyReduction<T>, T: Element, F> Case for (Accumulator<O, T>, F)
where
    F: Fn(&mut Accumulator<O, T>, usize) -> Result<(), Error>,
{
    fn bodies(&self) -> Vec<Vec<u8>> {
        let mut accumulator = self.0.clone();
        Vec::from_iter([0, 0, 1, 0, 2, 0, 0].map(|kind| {
            self.1(&mut accumulator, kind).unwrap();
            let bytes = accumulator.to_bytes().unwrap();
            bytes[HEADER.len()..bytes.len() - 4].to_vec()
        }))
    }

    fn check(&self, bytes: &[u8]) -> bool {
        let Ok(mut read) = self.0.clone().restore(bytes) else { return false };
        let rewritten = read.to_bytes().unwrap();
        assert_eq!(self.0.clone().restore(&rewritten).unwrap().to_bytes().unwrap(), rewritten);
        for kind in 0..3 {
            let before = read.clone();
            // A state of no elements may rightly have more results than fit in memory. One that takes a chunk has few.
            if self.1(&mut read, kind).is_ok() {
                _ = (before.finish().is_ok(), read.finish().is_ok());
            }
            _ = read.merge(&before);
        }
        true
    }
}

fn feed<O: Reduction<T>, T: Element>(
    elements: &[T; 4],
) -> impl Fn(&mut Accumulator<O, T>, usize) -> Result<(), Error> {
    |accumulator, kind| {
        let chunk = &View::new(elements, &[2, 2]).unwrap();
        match kind {
            0 => accumulator.update(chunk),
            1 => accumulator.update_masked(chunk, &[true, false]),
            _ => accumulator.update_groups(elements, 0, Groups::labels(&[1, 0, 1, 1], 2)),
        }
    }
}

fn with_cases<R>(then: impl FnOnce([&dyn Case; 4]) -> R) -> R {
    let floats = &[1.5f32, -2.0, 3e38, 0.0];
    let pairs = |dots: &mut Accumulator<Dot, f32>, kind: usize| {
        let chunk = &View::new(floats, &[2, 2]).unwrap();
        if kind == 1 {
            dots.update_pair_masked(chunk, chunk, &[true, false])
        } else {
            dots.update_pair(chunk, chunk)
        }
    };
    then([
        &(Accumulator::new((MeanVar { ddof: 1 }, ArgMax)).axis(0), feed(floats)),
        &(Accumulator::new(Sum).axis(0), feed(&[i64::MAX, 1, -5, i64::MIN])),
        &(Accumulator::new(Sum).axis(0), feed(&[true, false, true, true])),
        &(Accumulator::new(Dot).axis(0), pairs),
    ])
}

/// Takes a real state, which the first byte picks. Each three bytes after it change, insert or remove a byte of its fields.
/// It returns whether an accumulator took the result.
pub fn check(edits: &[u8]) -> bool {
    static BODIES: std::sync::LazyLock<Vec<Vec<u8>>> =
        std::sync::LazyLock::new(|| with_cases(|cases| cases.map(Case::bodies).concat()));
    let Some((&first, edits)) = edits.split_first() else { return false };
    let mut body = BODIES[usize::from(first) % BODIES.len()].clone();
    for &[low, high, value] in edits.as_chunks().0 {
        let at = (usize::from(low) | usize::from(high & 7) << 8) % body.len();
        match high >> 5 {
            0 => body.insert(at, value),
            1 if body.len() > 1 => _ = body.remove(at),
            // This makes a number as large as it can be, or nearly.
            2 => {
                _ = body.splice(at..=at, [value | 0x80, 255, 255, 255, 255, 255, 255, 255, 255, 1])
            }
            3 => body[at] = value & 3,
            _ => body[at] = value,
        }
    }
    with_cases(|cases| cases.map(|case| case.check(&sealed(&body))).contains(&true))
}
