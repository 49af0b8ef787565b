//! Keeps the keys that lie between two bounds, and counts the others.

use std::marker::PhantomData;

use crate::select::ordered::Key;
use crate::simd::{Entry, Kernel, MAX_VECTOR_BYTES, Shuffles, Signature, Supported, Vector};

/// How many keys there are in each class. Those equal to a bound are only counted, so ties take no memory.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sifted {
    pub(crate) below_low: usize,
    pub(crate) above_low: usize,
    pub(crate) between: usize,
    pub(crate) above_high: usize,
}

impl Sifted {
    pub(crate) fn add(&mut self, other: Self) {
        self.below_low += other.below_low;
        self.above_low += other.above_low;
        self.between += other.between;
        self.above_high += other.above_high;
    }
}

/// Copies the keys that are strictly between the `bounds` to the start of `kept`, which has room for all.
/// There are fewer keys than the highest key, since lanes count them.
pub(crate) fn sift<K: Key>(isa: Supported, keys: &[K], bounds: [K; 2], kept: &mut [K]) -> Sifted {
    const { Entry::new::<Sieve<K>>() }.call(isa, (keys, bounds), kept)
}

struct Sieve<K>(PhantomData<K>);

impl<K: Key> Signature for Sieve<K> {
    type Input<'a> = (&'a [K], [K; 2]);
    type Output<'a> = &'a mut [K];
    type Result = Sifted;
}

impl<K: Key> Kernel<Self> for Sieve<K> {
    #[inline(always)]
    fn run<S: Shuffles>((keys, [low, high]): (&[K], [K; 2]), kept: &mut [K]) -> Sifted {
        let (lows, highs) = (Vector::<S, K>::splat(low), Vector::<S, K>::splat(high));
        let (vectors, mut between) = (keys.chunks_exact(S::lanes::<K>()), 0);
        let (rest, [mut below_low, mut above_low, mut above_high]) =
            (vectors.remainder(), [Vector::<S, K>::zero(); 3]);
        for some in vectors {
            let some = Vector::<S, K>::load(some);
            below_low = below_low - some.lt(lows).to_bits();
            above_low = above_low - some.gt(lows).to_bits();
            above_high = above_high - some.gt(highs).to_bits();
            between += some.store_selected(some.gt(lows) & some.lt(highs), kept, between);
        }
        let mut sifted = Sifted {
            below_low: total(below_low),
            above_low: total(above_low),
            between,
            above_high: total(above_high),
        };
        for &key in rest {
            kept[sifted.between] = key;
            sifted.add(Sifted {
                below_low: (key < low).into(),
                above_low: (key > low).into(),
                between: (key > low && key < high).into(),
                above_high: (key > high).into(),
            });
        }
        sifted
    }
}

#[inline(always)]
fn total<S: Shuffles, K: Key>(counts: Vector<S, K>) -> usize {
    let lanes = &mut [K::ZERO; MAX_VECTOR_BYTES / 4][..S::lanes::<K>()];
    counts.store(lanes, 0);
    lanes.iter().fold(K::ZERO, |sum, &count| sum.plus(count)).bit_pattern() as usize
}
