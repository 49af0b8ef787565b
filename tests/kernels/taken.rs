//! Slices of ids, and their weights. Random ones are in `properties`.

use half::f16;
use lanefold::op::{self, SkipNan};
use lanefold::{Slices, View, reduce_slices};

use crate::cuts::{Bags, Cuts};
use crate::harness::{ISAS, POOLS, effort};
use crate::layout::Layout;
use crate::masks::mix;
use crate::pairs::PAIRS;
use crate::values::{Data, STYLES};

#[test]
fn an_id_past_the_last_offset_is_in_no_bag() {
    for &isa in ISAS.iter() {
        let bag = reduce_slices(op::Max, &[2f32, 4.0, 12.0], 0, Slices::offsets(&[0, 2]));
        assert_eq!(bag.take(&[0, 1, 2]).isa(isa).scalar(), Ok(4.0));
    }
}

/// The rows of short bags are read where they lie, and the others through a buffer.
#[test]
fn bags_give_the_bits_of_slices_of_a_copy() {
    const ROWS: usize = 23;
    let cuts = Cuts::offsets([0, 0, 1, 3, 8, 40, 104, 169].into_iter().take(effort(8, 6)));
    let bags =
        Bags { cuts: cuts.clone(), ids: (0..169).map(|at| (mix(at) % ROWS) as u32).collect() };
    let widths = Vec::from_iter((1..=40).chain([63, 64, 65, 128, 200, 257, 1030]));
    for (number, pair) in PAIRS.iter().filter(|it| !it.is_masked).enumerate() {
        let (data, step) = (
            Data::random(pair.element, ROWS * 1030, STYLES[number % STYLES.len()], 6),
            effort(5, 47),
        );
        for &width in
            widths.iter().skip(number % step).step_by(step).filter(|&&it| it < effort(2000, 130))
        {
            let results = pair.check_parts(&data, &Layout::packed(&[ROWS, width], &[0]), &bags);
            let copy = Data::new(pair.element, 169 * width, |at| {
                data.values[bags.ids[at / width] as usize * width + at % width]
            });
            let of_copy = pair.run_parts(
                copy.bytes(),
                &Layout::packed(&[169, width], &[0]),
                None,
                &cuts,
                lanefold::Isa::detect(),
            );
            assert!(results == of_copy, "{pair}, in rows of {width}");
        }
    }
}

/// Each product is rounded, and the products are then summed as any slice is.
#[test]
fn weighted_bags_give_the_bits_of_slices_of_the_products() {
    let noise = |at: usize| (mix(at) % 4001) as f32 / 700.0 - 3.0;
    let cases =
        [([50, 1], 400), ([50, 3], 400), ([9, 37], 300), ([9, 1100], 70), ([3000, 128], 9000)];
    for ([rows, width], count) in cases.into_iter().take(effort(5, 3)) {
        let halves = Vec::from_iter((0..rows * width).map(|at| f16::from_f32(noise(at))));
        let table = Vec::from_iter(halves.iter().map(|it| it.to_f32()));
        let (ids, weights): (Vec<_>, Vec<_>) =
            (0..count).map(|at| (mix(at) % rows, noise(!at >> 1))).unzip();
        let products = (0..count * width)
            .map(|at| table[ids[at / width] * width + at % width] * weights[at / width]);
        let (products, offsets) = (
            Vec::from_iter(products),
            Vec::from_iter((0..count).map(|it| it * it).take_while(|&it| it <= count)),
        );
        let (slices, shape) = (Slices::offsets(&offsets), &[rows, width]);
        let expected =
            reduce_slices(op::Sum, &View::new(&products, &[count, width]).unwrap(), 0, slices)
                .run()
                .unwrap();

        let (table, halves) =
            (&View::new(&table, shape).unwrap(), &View::new(&halves, shape).unwrap());
        let doubles = Vec::from_iter(weights.iter().map(|&it| f64::from(it)));
        for (&isa, pool) in ISAS.iter().zip(POOLS.iter().rev()) {
            pool.install(|| {
                let bags = || reduce_slices(op::Sum, table, 0, slices).take(&ids).isa(isa);
                assert!(bags().weights(&weights).run().unwrap() == expected, "rows of {width}");
                assert!(bags().weights(&doubles).run().unwrap() == expected, "rows of {width}");
                let of_halves =
                    reduce_slices(op::Sum, halves, 0, slices).take(&ids).weights(&weights);
                assert!(of_halves.isa(isa).run().unwrap() == expected, "rows of {width}");
            });
        }
    }
}

#[test]
fn weighted_products_are_filtered() {
    for (&isa, width) in ISAS.iter().flat_map(|isa| [(isa, 1), (isa, 24)]) {
        let table = [1.0, f32::NAN, 2.0].map(|it| vec![it; width]).concat();
        let (table, whole) = (&View::new(&table, &[3, width]).unwrap(), Slices::offsets(&[0, 3]));
        let skipping = reduce_slices(SkipNan(op::Sum), table, 0, whole).take(&[0, 1, 0]).isa(isa);
        assert_eq!(
            skipping.weights(&[3.0, 1.0, f32::NAN]).run().unwrap().as_slice(),
            vec![3.0; width]
        );

        let sum = || reduce_slices(op::Sum, table, 0, whole).isa(isa);
        let flags = View::new(&[true, false, false], &[3, 1]).unwrap();
        assert_eq!(
            sum().weights(&[5u8, 6, 7]).mask(&flags).run().unwrap().as_slice(),
            vec![5.0; width]
        );
    }
}
