//! Accumulators that are written to bytes and read back.

mod forged;

use lanefold::op::{ArgMax, Mean, MeanVar, SkipNan, Sum, Wrapping};
use lanefold::{Accumulator, Error, Groups, View};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::noise;

const OPS: (MeanVar, ArgMax) = (MeanVar { ddof: 1 }, ArgMax);

#[test]
fn storing_between_any_two_chunks_changes_no_bit() {
    let (values, labels) = (noise(3 * 900), Vec::from_iter((0..90).map(|it| it % 3)));
    let mut original = Accumulator::new(OPS).axis(0);
    let mut stored = original.clone();
    for (number, chunk) in values.chunks(90).enumerate() {
        let rows = &View::new(chunk, &[30, 3]).unwrap();
        for accumulator in [&mut original, &mut stored] {
            match number {
                11 => accumulator.update_masked(rows, &[true, false, true]),
                20 => accumulator.update_groups(chunk, 0, Groups::labels(&labels, 3)),
                25 => accumulator.merge(accumulator.clone()),
                _ => accumulator.update(rows),
            }
            .unwrap();
        }
        stored = Accumulator::new(OPS).restore(&stored.to_bytes().unwrap()).unwrap();
        assert_eq!(stored.finish(), original.finish());
    }
}

#[test]
fn bytes_that_follow_the_documented_format_are_read() {
    let body = [
        &b"\x03f32\x01"[..],                   // the type, and that the ops are built in
        b"\x01\x03Sum\x00\x00\x00\x00\x00",    // one op, which skips no NaN and has no parameter
        b"\x01\x01\x01\x00",                   // the axes [-1], without `keep_dims`
        b"\x01\x01\x02\x00",                   // results of shape [2], with no empty axis
        b"\x01\x00\x01\x01\xac\x02\x00", // one op's totals: no tallies, and 1 chunk of 300 from 0
        b"\x01\x04\x08\0\0\xc0\x3f\0\0\0\xc1", // one array of 4-byte numbers: 1.5 and -8
        b"\x00\x04\x00\x00",             // no retry, and no chunk waits
    ];
    let read = Accumulator::<_, f32>::new(Sum).restore(&forged::sealed(&body.concat())).unwrap();
    assert_eq!(read.finish().unwrap().as_slice(), [1.5, -8.0]);
}

#[test]
fn serde_keeps_the_parameters_and_if_empty() {
    let mut original = Accumulator::new(OPS).if_empty(((7.0, 7.0), 7));
    original.update_groups(&[1.0f32, 3.0], 0, Groups::labels(&[0, 0], 2)).unwrap();
    let bytes = rmp_serde::to_vec_named(&original).unwrap();
    let read: Accumulator<(MeanVar, ArgMax), f32> = rmp_serde::from_slice(&bytes).unwrap();
    assert_eq!(read.finish().unwrap().as_slice(), [((2.0, 2.0), 1), ((7.0, 7.0), 7)]);

    let bytes = rmp_serde::to_vec_named(&Accumulator::<_, f32>::new(Mean)).unwrap();
    let error = rmp_serde::from_slice::<Accumulator<Sum, f32>>(&bytes).unwrap_err().to_string();
    assert!(error.contains("one of Mean of f32, but this is one of Sum of f32"), "{error}");
    assert!(rmp_serde::from_slice::<Accumulator<(MeanVar, ArgMax), f32>>(&bytes).is_err());
}

#[test]
fn another_op_type_or_parameter_is_refused() {
    let sum = &Accumulator::<_, i64>::new(Sum).to_bytes().unwrap();
    let floats = &Accumulator::<_, f32>::new(Sum).to_bytes().unwrap();
    let tuple = &Accumulator::<_, f32>::new(OPS).to_bytes().unwrap();
    for (outcome, expected) in [
        (
            Accumulator::<_, f32>::new(Sum).restore(sum).err(),
            "Sum of i64, but this is one of Sum of f32",
        ),
        (Accumulator::<_, i64>::new(Wrapping(Sum)).restore(sum).err(), "one of WrappingSum of i64"),
        (
            Accumulator::<_, f32>::new(SkipNan(Sum)).restore(floats).err(),
            "one of SkipNan(Sum) of f32",
        ),
        (Accumulator::<_, f32>::new(ArgMax).restore(tuple).err(), "one of MeanVar, ArgMax of f32"),
        (
            Accumulator::<_, f32>::new((MeanVar { ddof: 0 }, ArgMax)).restore(tuple).err(),
            "MeanVar with the parameters [1, 0, 0, 0]",
        ),
    ] {
        let error = outcome.unwrap();
        assert!(
            matches!(error, Error::StoredOp { .. }) && error.to_string().contains(expected),
            "{error}"
        );
    }
}

#[test]
fn bytes_that_are_cut_short_changed_or_too_new_are_refused() {
    let mut original = Accumulator::new(OPS);
    original.update(&noise(9)).unwrap();
    let bytes = original.to_bytes().unwrap();
    let error = |bytes: &[u8]| original.clone().restore(bytes).unwrap_err();
    for at in 0..bytes.len() {
        assert!(matches!(error(&bytes[..at]), Error::StoredBytes { .. }));
        let mut changed = bytes.clone();
        changed[at] ^= 2;
        assert_eq!(matches!(error(&changed), Error::StoredVersion { .. }), (8..10).contains(&at));
    }
    assert!(error(&[&bytes[..], &[0]].concat()).to_string().contains("checksum"));
    assert!(
        error(b"\x93NUMPY\x01\x00 and more").to_string().contains("do not start with `lanefold`")
    );
}

#[test]
fn forged_states_never_panic() {
    let rng = &mut TestRng::from_seed(RngAlgorithm::XorShift, &[9; 16]);
    let taken = (0..20_000).filter(|number| {
        let mut edits = [0; 10];
        rng.fill_bytes(&mut edits);
        forged::check(&edits[..4 + 3 * (number % 3)])
    });
    assert!((2000..18_000).contains(&taken.count()));
}

#[test]
fn merging_empty_groups_again_and_again_ends_in_an_error() {
    let mut sums = Accumulator::<_, f32>::new(Sum);
    sums.update_groups(&[0f32; 0], 0, Groups::labels(&[0; 0], 2)).unwrap();
    let error = (0..70).find_map(|_| sums.merge(sums.clone()).err());
    assert!(matches!(error, Some(Error::CountOverflow { .. })));
}
