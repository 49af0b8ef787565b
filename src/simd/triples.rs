//! Sorts triples into their first, second and third elements.
//!
//! A granule's number of lanes is not a multiple of 3. So in three granules, the first elements all lie
//! in different lanes: two blends gather them, and a shuffle puts them in order. So do the others.

use super::{GRANULE_BYTES, Lane, MAX_VECTOR_BYTES, Shuffles, Vector, bytes};
use crate::array::Stored;

/// In each granule of the three registers, the lanes whose number is `ELEMENT` modulo 3.
#[inline(always)]
pub(crate) fn pick_from_triples<S: Shuffles, L: Lane, const ELEMENT: usize>(
    [Vector(a), Vector(b), Vector(c)]: [Vector<S, L>; 3],
) -> Vector<S, L> {
    let in_a = bytes::read(const { &lanes_holding(L::SIZE, ELEMENT, 0) });
    let in_b = bytes::read(const { &lanes_holding(L::SIZE, ELEMENT, 1) });
    let zero = S::splat(L::Bits::ZERO);
    let rest = S::select::<L>(S::lt::<L::Bits>(zero, in_b), b, c);
    let gathered = S::select::<L>(S::lt::<L::Bits>(zero, in_a), a, rest);
    Vector(S::shuffle_bytes::<L>(gathered, const { &order(L::SIZE, ELEMENT) }))
}

/// Marks the lanes of granule number `third` that hold `element` of a triple, in every granule.
const fn lanes_holding(lane_bytes: usize, element: usize, third: usize) -> [u8; MAX_VECTOR_BYTES] {
    let (mut marks, mut byte) = ([0; MAX_VECTOR_BYTES], 0);
    while byte < MAX_VECTOR_BYTES {
        let number = (third * GRANULE_BYTES + byte % GRANULE_BYTES) / lane_bytes;
        marks[byte] = (number % 3 == element) as u8;
        byte += 1;
    }
    marks
}

/// Where each byte of the sorted granule is, once `element` of every triple is gathered.
const fn order(lane_bytes: usize, element: usize) -> [u8; GRANULE_BYTES] {
    let (mut sources, mut byte) = ([0; GRANULE_BYTES], 0);
    while byte < GRANULE_BYTES {
        let number = 3 * (byte / lane_bytes) + element;
        sources[byte] = ((number * lane_bytes + byte % lane_bytes) % GRANULE_BYTES) as u8;
        byte += 1;
    }
    sources
}
