//! Tables of where the set bits of a small number are, and flags as bits.

use super::GRANULE_BYTES;

/// For each byte, the places of its set bits from the lowest up, and then zeros.
pub(crate) static SET_BITS: [[u8; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < table.len() {
        let (mut rest, mut count) = (byte, 0);
        while rest > 0 {
            table[byte][count] = rest.trailing_zeros() as u8;
            (rest, count) = (rest & (rest - 1), count + 1);
        }
        byte += 1;
    }
    table
};

/// For each choice among a granule's four lanes, the shuffle of bytes that moves those down, and how many they are.
pub(super) static GRANULE_ORDERS: [([u8; GRANULE_BYTES], u8); 16] = {
    let (mut table, mut at) = ([([0; GRANULE_BYTES], 0); 16], 0);
    while at < table.len() * GRANULE_BYTES {
        let (choice, byte) = (at / GRANULE_BYTES, at % GRANULE_BYTES);
        table[choice].0[byte] = 4 * SET_BITS[choice][byte / 4] + byte as u8 % 4;
        table[choice].1 = choice.count_ones() as u8;
        at += 1;
    }
    table
};

/// A bit for each of eight flags, which are 0 or 1. The product gathers the lowest bit of each byte in its top byte.
#[inline(always)]
pub(crate) fn packed_flags(flags: [u8; 8]) -> u8 {
    (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}
