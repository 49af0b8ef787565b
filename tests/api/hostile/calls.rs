//! A call of each family, and what plain loops make of it. Each gives `None` if a view is refused.

use lanefold::{Bitmap, NO_INDEX, Slices, op};
use lanefold::{
    broadcast, broadcast_in_place, reduce, reduce_all_pairs, reduce_pair, reduce_slices,
};

use super::draw::{Draw, Tensor};
use super::model::{Layout, broadcast_shape, indices, places, size};
use super::outcome::{Expected, Verdict, conclude, expect, view_mut};

macro_rules! conclude {
    ($draw:ident, $call:expr, $expected:expr, $filler:expr) => {{
        let call = $call;
        conclude($draw, ($expected, $filler), call.to_string(), &|| call.run(), &|it| {
            call.run_into(it)
        })
    }};
}

enum Mask {
    None,
    Bools(Tensor<bool>),
    Bits(Box<[u8]>, usize),
}

impl Mask {
    fn draw(draw: &mut Draw<'_>, input: &[usize]) -> Option<Self> {
        Some(match draw.below(4) {
            2 => {
                let shape = draw.shape_within(input);
                Self::Bools(draw.tensor(shape, |number| number % 3 > 0)?)
            }
            3 if input.len() == 1 || draw.one_in(8) => {
                let offset = draw.below(20);
                let len =
                    draw.spoil((size(input)?.min(1 << 12) + offset).div_ceil(8), 10).min(1 << 10);
                Self::Bits(
                    (0..len).map(|at| (at * 37 + offset) as u8).collect(),
                    draw.spoil(offset, 10),
                )
            }
            _ => Self::None,
        })
    }

    /// Its flags in the input's shape, if it fits that.
    fn flags(&self, shape: &[usize]) -> Option<Tensor<bool>> {
        let (data, layout) = match self {
            Self::None => ([true].into(), Layout { shape: vec![], strides: vec![], offset: 0 }),
            Self::Bools(Tensor { data, layout }) => (data.clone(), layout.clone()),
            Self::Bits(bytes, offset) => {
                let bits = (0..8 * bytes.len()).map(|bit| bytes[bit / 8] >> (bit % 8) & 1 == 1);
                let layout = Layout { shape: shape.to_vec(), strides: vec![1], offset: *offset };
                (bits.collect(), layout.fits(8 * bytes.len()).then_some(layout)?)
            }
        };
        Some(Tensor { data, layout: layout.broadcast_to(shape)? })
    }
}

macro_rules! masked {
    ($call:expr, $mask:ident, $flags:ident) => {
        match (&$mask, &$flags) {
            (_, Some(flags)) => $call.mask(flags),
            (Mask::Bits(bytes, offset), _) => $call.mask(Bitmap::new(bytes, *offset)),
            _ => $call,
        }
    };
}

/// The terms of one result that pass the mask, each with its index.
type Terms = Vec<(usize, f32)>;

fn sum(terms: Terms) -> f32 {
    terms.iter().map(|term| term.1).sum()
}

fn argmax(terms: Terms) -> usize {
    terms
        .into_iter()
        .reduce(|best, it| if it.1 > best.1 { it } else { best })
        .map_or(NO_INDEX, |it| it.0)
}

fn dot(x: Vec<f32>, y: Vec<f32>) -> f32 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

fn sorted_places(axes: &[isize], rank: usize) -> Option<Vec<usize>> {
    let mut places = places(axes, rank)?;
    places.sort_unstable();
    Some(places)
}

pub fn axes(draw: &mut Draw<'_>) -> Option<Verdict> {
    let shape = draw.shape();
    let x = draw.numbers(shape)?;
    let (view, layout) = (0..draw.below(3))
        .fold((x.view(), x.layout.clone()), |(view, layout), _| draw.change(view, layout));
    let (axes, mask) = (draw.axes(layout.shape.len()), Mask::draw(draw, &layout.shape)?);
    let bools = if let Mask::Bools(flags) = &mask { Some(flags.view()) } else { None };

    // The first of an axis that repeats one element stands for all, in the search for a maximum.
    let terms = |skips_repeats: bool| {
        let (places, flags) =
            (sorted_places(&axes, layout.shape.len())?, mask.flags(&layout.shape)?);
        let lengths = layout.only(&places).shape;
        let walked = Vec::from_iter(places.iter().map(|&it| {
            let repeats = layout.strides[it] == 0 && flags.layout.strides[it] == 0;
            layout.shape[it].min(if skips_repeats && repeats { 1 } else { usize::MAX })
        }));
        let each = expect(layout.without(&places).shape, size(&walked)?, |kept| {
            let [values, passing] = [&layout, &flags.layout].map(|it| it.within(&places, &kept));
            let number =
                |index: &[usize]| index.iter().zip(&lengths).fold(0, |n, (at, len)| n * len + at);
            let passed = indices(&walked).filter(|index| flags.data[passing.at(index)]);
            Terms::from_iter(passed.map(|index| (number(&index), x.data[values.at(&index)])))
        });
        each.filter(|_| !(skips_repeats && lengths.contains(&0)))
    };
    if draw.one_in(2) {
        let call = masked!(reduce(op::Sum, &view).axes(&axes), mask, bools);
        conclude!(draw, call, finished(terms(false), sum), 0.5)
    } else {
        let call = masked!(reduce(op::ArgMax, &view).axes(&axes), mask, bools);
        conclude!(draw, call, finished(terms(true), argmax), NO_INDEX - 1)
    }
}

fn finished<R>(terms: Expected<Terms>, finish: fn(Terms) -> R) -> Expected<R> {
    terms.map(|(shape, each)| (shape, each.map(|each| each.into_iter().map(finish).collect())))
}

pub fn slices(draw: &mut Draw<'_>) -> Option<Verdict> {
    let shape = draw.shape();
    let (x, axis) = (draw.numbers(shape.clone())?, draw.axis(shape.len()));
    let (place, mask) = (places(&[axis], shape.len()), Mask::draw(draw, &shape)?);
    let bools = if let Mask::Bools(flags) = &mask { Some(flags.view()) } else { None };

    let (len, mut end) = (place.as_ref().map_or(0, |it| shape[it[0]]), 0);
    let (most, longest) = ([4, 20, 150][draw.below(3)], [3, 20, 255][draw.below(3)]);
    let wide = Vec::from_iter((0..draw.below(most)).map(|_| {
        end = if end > len { 0 } else { end + draw.below(longest) };
        draw.spoil(end, most)
    }));
    let (signed, narrow) = (
        Vec::from_iter(wide.iter().map(|&it| it as i64)),
        Vec::from_iter(wide.iter().map(|&it| it as i32)),
    );
    let (are_pairs, kind) = (draw.one_in(2), draw.below(3));
    fn cut<I: lanefold::IndexType>(indices: &[I], are_pairs: bool) -> Slices<'_> {
        if are_pairs { Slices::ranges(indices.as_chunks().0) } else { Slices::offsets(indices) }
    }
    let slices = [cut(&wide, are_pairs), cut(&signed, are_pairs), cut(&narrow, are_pairs)][kind];
    let used = 0..wide.len() - if are_pairs { wide.len() % 2 } else { 0 };
    let values = Vec::from_iter(
        used.map(|at| [wide[at] as i128, signed[at].into(), narrow[at].into()][kind]),
    );

    let terms = || {
        let (place, flags) = (place.clone()?, mask.flags(&shape)?);
        let ranges = values.windows(2).step_by(if are_pairs { 2 } else { 1 });
        let ranges = Vec::from_iter(ranges.map(|it| it[0] as usize..(it[1] as usize).min(len)));
        let (mut results, longest) = (shape.clone(), ranges.iter().map(|it| it.len()).max());
        results[place[0]] = ranges.len();
        values.iter().all(|&index| index >= 0).then_some(())?;
        expect(results, longest.unwrap_or(0), |mut index| {
            let range = ranges[index.remove(place[0])].clone();
            let [line, passing] = [&x.layout, &flags.layout].map(|it| it.within(&place, &index));
            let passed = range.filter(|&at| flags.data[passing.at(&[at])]);
            Terms::from_iter(passed.map(|at| (at, x.data[line.at(&[at])])))
        })
    };
    let view = x.view();
    if draw.one_in(2) {
        let call = masked!(reduce_slices(op::Sum, &view, axis, slices), mask, bools);
        conclude!(draw, call, finished(terms(), sum), 0.5)
    } else {
        let call = masked!(reduce_slices(op::ArgMax, &view, axis, slices), mask, bools);
        conclude!(draw, call, finished(terms(), argmax), NO_INDEX - 1)
    }
}

/// Two inputs, and their layouts in one shape if they broadcast, as they probably do.
type Operands = ([Tensor<f32>; 2], Option<[Layout; 2]>);

fn operands(draw: &mut Draw<'_>) -> Option<Operands> {
    let shape = draw.shape();
    let [x, y] = [(); 2].map(|()| draw.shape_within(&shape));
    let both = [draw.numbers(x)?, draw.numbers(y)?];
    let shape = broadcast_shape(&both[0].layout.shape, &both[1].layout.shape);
    let layouts =
        shape.map(|shape| both.each_ref().map(|it| it.layout.broadcast_to(&shape).unwrap()));
    Some((both, layouts))
}

pub fn pair(draw: &mut Draw<'_>) -> Option<Verdict> {
    let ([x, y], layouts) = operands(draw)?;
    let axes = draw.axes(x.layout.shape.len().max(y.layout.shape.len()));
    let expected = layouts.and_then(|[in_x, in_y]| {
        let places = places(&axes, in_x.shape.len())?;
        expect(in_x.without(&places).shape, size(&in_x.only(&places).shape)?, |kept| {
            dot(x.elements(&in_x.within(&places, &kept)), y.elements(&in_y.within(&places, &kept)))
        })
    });
    let views = [x.view(), y.view()];
    conclude!(draw, reduce_pair(op::Dot, &views[0], &views[1]).axes(&axes), expected, 0.5)
}

pub fn all_pairs(draw: &mut Draw<'_>) -> Option<Verdict> {
    let shared = Vec::from_iter(draw.shape().into_iter().take(2));
    let [x, y] = [(); 2].map(|()| {
        let mut own = draw.shape();
        own.truncate(if draw.one_in(4) { 40 } else { 1 });
        Vec::from_iter(own.into_iter().chain(shared.iter().map(|&len| draw.spoil(len, 40))))
    });
    let (x, y) = (draw.numbers(x)?, draw.numbers(y)?);
    let axes =
        if draw.one_in(4) { draw.axes(3) } else { Vec::from_iter(-(shared.len() as isize)..0) };
    let views = [x.view(), y.view()];
    let call = reduce_all_pairs(op::Dot, &views[0], &views[1]).axes(&axes);

    let [in_x, in_y] = [&x, &y].map(|it| places(&axes, it.layout.shape.len()));
    let paired = in_x.zip(in_y).filter(|(a, b)| x.layout.only(a).shape == y.layout.only(b).shape);
    let Some((in_x, in_y)) = paired else { return conclude!(draw, call, None, 0.5) };
    let (rows, columns) = (x.layout.without(&in_x).shape, y.layout.without(&in_y).shape);
    let joint = [&x.layout.shape, &columns].into_iter().flatten().filter(|&&len| len != 1);
    let expected = size(&Vec::from_iter(joint.copied())).and_then(|_| {
        expect([&rows[..], &columns].concat(), size(&x.layout.only(&in_x).shape)?, |index| {
            let (row, column) = index.split_at(rows.len());
            dot(
                x.elements(&x.layout.within(&in_x, row)),
                y.elements(&y.layout.within(&in_y, column)),
            )
        })
    });
    if let Some((_, Some(table))) = expected.as_ref().filter(|_| rows.len() < 32 && draw.one_in(2))
    {
        let (k, width) = (draw.spoil(3, 3), size(&columns)?);
        let nearest = table.chunks(width.max(1)).flat_map(|row| {
            let mut order = Vec::from_iter(0..width);
            order.sort_by(|&a, &b| row[a].partial_cmp(&row[b]).unwrap());
            order.into_iter().take(k).map(|at| (row[at], at))
        });
        let (values, numbers) = call.smallest(k).unwrap();
        assert_eq!(values.shape(), [&rows[..], &[k.min(width)]].concat(), "{call}");
        assert!(values.into_vec().into_iter().zip(numbers.into_vec()).eq(nearest), "{call}");
        return Some(Verdict::Right);
    }
    conclude!(draw, call, expected, 0.5)
}

pub fn broadcasts(draw: &mut Draw<'_>) -> Option<Verdict> {
    let ([x, y], layouts) = operands(draw)?;
    let expected = layouts.and_then(|[in_x, in_y]| {
        expect(in_x.shape.clone(), 1, |index| x.data[in_x.at(&index)] - y.data[in_y.at(&index)])
    });
    let views = [x.view(), y.view()];
    if !draw.one_in(3) || matches!(expected, Some((_, None))) {
        return conclude!(draw, broadcast(op::Sub, &views[0], &views[1]), expected, 0.5);
    }
    let (mut data, mut wanted) = (x.data.clone(), x.data.clone());
    let found = broadcast_in_place(op::Sub, &mut view_mut(&mut data, &x.layout)?, &views[1]).run();
    let values = expected.filter(|(shape, _)| *shape == x.layout.shape).and_then(|it| it.1);
    assert_eq!(found.is_ok(), values.is_some(), "{views:?}: {found:?}");
    for (index, value) in indices(&x.layout.shape).zip(values.unwrap_or_default()) {
        wanted[x.layout.at(&index)] = value;
    }
    assert_eq!(data, wanted, "{views:?}");
    Some(if found.is_ok() { Verdict::Right } else { Verdict::Refused })
}
