//! A grid of covariances is one of dot products, whose sub-arrays lose their means as they are staged. A pair then takes
//! one multiply-add for each element, and there is no centred copy.

use crate::simd::{Lines, StateArrays, StateForm};

/// The mean of a sub-array, as a number and what that leaves, so that no element's distance from it cancels.
pub(crate) type Centre = [f64; 2];

/// The centres of the sub-arrays of each side, from the one with this number on.
pub(crate) type Centres<'a> = [(usize, &'a [Centre]); 2];

/// The form of `CoMoments`.
pub(crate) const CO_MOMENTS: StateForm = StateForm { arrays: 8, number_bytes: size_of::<f64>() };

/// A block is dealt to this many sums, on every instruction set.
const LANES: usize = 8;

/// Takes in one block of each sub-array. Until [`settle`], a centre holds the first element, and the sum of the distances
/// from that.
pub(crate) fn add_block(lines: Lines<'_, f64>, is_first: bool, centres: &mut [Centre]) {
    for (item, [first, sum]) in centres.iter_mut().enumerate() {
        let line = lines.line(item, 0);
        if is_first {
            (*first, *sum) = (line[0], 0.0);
        }
        let ((rounds, rest), mut lanes) = (line.as_chunks::<LANES>(), [0.0; LANES]);
        let mut add =
            |round: &[f64]| lanes.iter_mut().zip(round).for_each(|(lane, x)| *lane += x - *first);
        rounds.iter().for_each(|round| add(round));
        add(rest);
        *sum += lanes.iter().sum::<f64>();
    }
}

/// Finds the means, once all `len` elements of each sub-array are taken in.
pub(crate) fn settle(centres: &mut [Centre], len: usize) {
    for centre in centres {
        let (first, step) = (centre[0], centre[1] / len as f64);
        let high = first + step;
        let taken = high - first;
        *centre = [high, (first - (high - taken)) + (step - taken)];
    }
}

/// Takes each centre off its line of `len` words.
pub(crate) fn subtract(centres: &[Centre], words: &mut [f64], len: usize) {
    for (line, &[high, low]) in words.chunks_exact_mut(len).zip(centres) {
        line.iter_mut().for_each(|x| *x = (*x - high) - low);
    }
}

/// Fills `room` with the totals of a row, from its sums of products, the sums of squares, and the count.
pub(crate) fn co_moments<'a>(
    [products, x_squares, y_squares]: [&[f64]; 3],
    count: usize,
    room: &'a mut [u8],
) -> StateArrays<'a> {
    let (len, numbers) = (products.len(), bytemuck::cast_slice_mut::<u8, f64>(room));
    let mut arrays =
        numbers.chunks_exact_mut(numbers.len() / CO_MOMENTS.arrays).map(|it| &mut it[..len]);
    let [x_origin, x_sum, xx, y_origin, y_sum, yy, xy, counts] =
        std::array::from_fn(|_| arrays.next().expect("each field has an array"));
    // A sum of distances is NaN where an element is not finite.
    for (array, value) in [
        (x_origin, 0.0),
        (x_sum, x_squares[0] * 0.0),
        (xx, x_squares[0]),
        (y_origin, 0.0),
        (counts, count as f64),
    ] {
        array.fill(value);
    }
    y_sum.iter_mut().zip(y_squares).for_each(|(sum, squares)| *sum = squares * 0.0);
    yy.copy_from_slice(&y_squares[..len]);
    xy.copy_from_slice(products);
    let pitch = room.len() / CO_MOMENTS.bytes();
    StateArrays::new(room, CO_MOMENTS, pitch).window(0, len)
}
