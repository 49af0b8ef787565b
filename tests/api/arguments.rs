//! The fuzz target's check, on bytes from fixed seeds.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::hostile::{Verdict, check};

#[test]
fn any_arguments_give_the_models_results_or_an_error() {
    let rng = &mut TestRng::from_seed(RngAlgorithm::XorShift, &[5; 16]);
    let seen = Vec::from_iter((0..10_000).map(|_| {
        let mut bytes = [0; 600];
        rng.fill_bytes(&mut bytes);
        check(&bytes)
    }));
    for family in 0..5 {
        for verdict in [Verdict::BadView, Verdict::Refused, Verdict::Planned, Verdict::Right] {
            let count = seen.iter().filter(|&&it| it == (family, verdict)).count();
            assert!(count >= 20, "family {family} has only {count} cases that are {verdict:?}");
        }
    }
}
