//! Offers a list only those parts of a line that may hold its best values.
//!
//! The line is cut into *stripes* of a few vectors, and each lane of a stripe has a *leader*: its best value. If `k` leaders
//! reach some *bar*, so do the best `k` values. So one fast pass for the leaders shows which stripes to look at again.

use std::marker::PhantomData;

use super::partition::{Wanted, find_ranks};
use crate::select::ordered::{Ordered, turn};
use crate::select::top::best::Offered;
use crate::select::top::kept::{Kept, Top};
use crate::simd::{AHEAD_BYTES, Entry, Kernel, Shuffles, Signature, Supported, Vector, prefetch};

/// The most vectors in a stripe.
const DEEPEST: usize = 32;

/// This bounds the buffers. An offer has at most `DEEPEST` times as many values.
const MOST_LEADERS: usize = 1 << 14;

/// With this many leaders for each place in the list, few of the best values share one.
const LEADERS: usize = 4;

/// The buffers, which serve one line after another.
pub(crate) struct Shortlist<V: Ordered> {
    /// They are turned so that lower is better.
    leaders: Vec<V>,
    /// The leaders of the leaders, and their keys, with as much room again for finding a rank.
    fewer: Vec<V>,
    keys: Vec<V::Key>,
    stripes: Vec<usize>,
}

impl<V: Ordered> Shortlist<V> {
    pub(crate) fn new() -> Self {
        Self { leaders: Vec::new(), fewer: Vec::new(), keys: Vec::new(), stripes: Vec::new() }
    }

    /// As [`Kept::offer`], for one line. Returns a bar for the line's later offers, if it knows one.
    pub(crate) fn offer(
        &mut self,
        isa: Supported,
        largest: bool,
        offered: Offered<'_, V>,
        best: Kept<'_, V>,
    ) -> Option<V> {
        let top = Top { count: best.values.len(), largest };
        const { Entry::new::<Shortlisting<V>>() }.call(isa, (isa, top, &offered), (self, best))
    }

    /// Lists the stripes that may hold one of the best `count`, given a `bar`. Returns how many leaders put them there.
    #[inline(always)]
    fn list_stripes<S: Shuffles>(&mut self, bar: V, count: usize) -> usize {
        let (lanes, bars) = (S::lanes::<V>(), Vector::<S, V>::splat(bar));
        self.stripes.resize(self.leaders.len() / lanes, 0);
        let (stripes, mut listed, mut total) = (&mut self.stripes[..], 0, 0);
        let mut each = self.leaders.chunks_exact(lanes).enumerate();
        macro_rules! list {
            ($stripe:ident, $wanted:expr) => {
                let wanted = $wanted.count();
                stripes[listed] = $stripe;
                (listed, total) = (listed + usize::from(wanted > 0), total + wanted);
            };
        }
        while (total < count || bar == V::HIGHEST)
            && let Some((stripe, leaders)) = each.next()
        {
            list!(stripe, Vector::<S, V>::load(leaders).le(bars));
        }
        // From here on, enough values come before any that ties with the bar.
        for (stripe, leaders) in each {
            list!(stripe, Vector::<S, V>::load(leaders).lt(bars));
        }
        self.stripes.truncate(listed);
        total
    }

    /// A value that at least `count` of the leaders are as good as. There are that many.
    #[inline(always)]
    fn find_bar<S: Shuffles>(&mut self, isa: Supported, count: usize) -> V {
        let depth =
            (self.leaders.len() / (LEADERS * count).next_multiple_of(S::lanes::<V>())).max(1);
        find_leaders::<S, V>((&self.leaders, &[]), depth, false, &mut self.fewer);
        self.keys.clear();
        self.keys.extend(self.fewer.iter().map(|it| it.key()));
        self.keys.extend_from_within(..);
        let ((keys, spare), found) =
            (self.keys.split_at_mut(self.fewer.len()), &mut [V::ZERO.key()]);
        find_ranks(isa, keys, spare, Wanted { ranks: &[count - 1], found, first: 0 });
        V::from_key(found[0])
    }
}

struct Shortlisting<V>(PhantomData<V>);

impl<V: Ordered> Signature for Shortlisting<V> {
    type Input<'a> = (Supported, Top, &'a Offered<'a, V>);
    type Output<'a> = (&'a mut Shortlist<V>, Kept<'a, V>);
    type Result = Option<V>;
}

impl<V: Ordered> Kernel<Self> for Shortlisting<V> {
    #[inline(always)]
    fn run<S: Shuffles>(
        (isa, Top { count, largest }, offered): <Self as Signature>::Input<'_>,
        (buffers, mut best): <Self as Signature>::Output<'_>,
    ) -> Option<V> {
        let (&Offered { values, flags, .. }, lanes) = (offered, S::lanes::<V>());
        let turned =
            |value: V| V::with_bits(value.bit_pattern() ^ turn::<V>(largest).bit_pattern());
        let depth = (values.len() / (LEADERS * count).next_multiple_of(lanes))
            .clamp(values.len().div_ceil(MOST_LEADERS), DEEPEST);
        find_leaders::<S, V>((values, flags), depth, largest, &mut buffers.leaders);

        // The worst value means that there is no bar, since NaN and masked elements count as that value too.
        let known = [offered.bar, best.line(0).last()].into_iter().flatten().map(turned);
        let mut bar = known.fold(V::HIGHEST, |bar, other| if other < bar { other } else { bar });
        let enough = count + count / 2;
        // With no bar yet, every leader would pass, so there is no need to count them.
        let lacks_bar = bar == V::HIGHEST && buffers.leaders.len() > enough;
        if lacks_bar || buffers.list_stripes::<S>(bar, count) > enough {
            let new = buffers.find_bar::<S>(isa, count);
            bar = if new < bar { new } else { bar };
            buffers.list_stripes::<S>(bar, count);
        }
        let bar = (bar < V::HIGHEST).then(|| turned(bar));

        // Stripes that adjoin are offered together, and the values after the last are always offered.
        let (stripe, all) = (depth * lanes, buffers.leaders.len() / lanes);
        buffers.stripes.extend((all * stripe < values.len()).then_some(all));
        for run in buffers.stripes.chunk_by(|a, b| a + 1 == *b) {
            let positions = run[0] * stripe..values.len().min((run[0] + run.len()) * stripe);
            let (first, flags) =
                (offered.first + positions.start, flags.get(positions.clone()).unwrap_or_default());
            best.some(0, 1).offer(
                isa,
                largest,
                Offered { first, values: &values[positions], flags, bar },
            );
        }
        bar
    }
}

/// Gives the leaders of every whole stripe of `depth` vectors. NaN and what is left out count as the worst value.
#[inline(always)]
fn find_leaders<S: Shuffles, V: Ordered>(
    (values, flags): (&[V], &[u8]),
    depth: usize,
    largest: bool,
    leaders: &mut Vec<V>,
) {
    let (lanes, worst) = (S::lanes::<V>(), Vector::<S, V>::splat(V::HIGHEST));
    let (stripe, turn) = (depth * lanes, Vector::<S, V>::splat(turn(largest)));
    leaders.resize(values.len() / stripe * lanes, V::ZERO);
    for (number, (values, leaders)) in
        values.chunks_exact(stripe).zip(leaders.chunks_exact_mut(lanes)).enumerate()
    {
        // Several leaders hide the latency of a comparison.
        let (mut best, mut rest) = ([worst; 4], values);
        if flags.is_empty() {
            let fours = values.chunks_exact(4 * lanes);
            rest = fours.remainder();
            for four in fours {
                prefetch(four.as_ptr().cast::<u8>().wrapping_add(AHEAD_BYTES), size_of_val(four));
                for (best, some) in best.iter_mut().zip(four.chunks_exact(lanes)) {
                    *best = (Vector::load(some) ^ turn).at_most(*best);
                }
            }
        }
        for (at, some) in (number * stripe..).step_by(lanes).zip(rest.chunks_exact(lanes)) {
            let mut new = Vector::load(some) ^ turn;
            if !flags.is_empty() {
                new = new.replace(
                    Vector::<S, V::Key>::load(&flags[at..]).equals(Vector::zero()).for_lanes(),
                    worst,
                );
            }
            best[0] = new.at_most(best[0]);
        }
        best[0].at_most(best[1]).at_most(best[2].at_most(best[3])).store(leaders, 0);
    }
}
