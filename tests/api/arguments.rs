//! The fuzz target's check, on bytes from fixed seeds.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::hostile::{FAMILIES, Verdict, check};

#[test]
fn any_arguments_give_the_models_results_or_an_error() {
    for (number, &(family, _)) in (0..).zip(FAMILIES) {
        let rng = &mut TestRng::from_seed(RngAlgorithm::XorShift, &[5 + number; 16]);
        // The later families share much of their code with the first five, so they need fewer cases.
        let cases = if number < 5 { 2000 } else { 300 };
        let seen = Vec::from_iter((0..cases).map(|_| {
            let mut bytes = [number; 600];
            rng.fill_bytes(&mut bytes[1..]);
            check(&bytes)
        }));
        for verdict in [Verdict::BadView, Verdict::Refused, Verdict::Planned, Verdict::Right] {
            // A view that is written to repeats no element, so it is hardly ever too long to run.
            let is_rare = (family, verdict) == ("normalize in place", Verdict::Planned);
            let count = seen.iter().filter(|&&it| it == verdict).count();
            assert!(
                is_rare || count >= cases / 100,
                "{family}: only {count} cases are {verdict:?}"
            );
        }
    }
}
