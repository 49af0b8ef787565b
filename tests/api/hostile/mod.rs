//! Turns any bytes into the arguments of a call, often extreme or wrong, and checks the outcome against a
//! model. The tests and the fuzz target share it.

mod calls;
mod draw;
mod model;
mod outcome;

pub use outcome::Verdict;

/// Panics if lanefold does, or disagrees with the model. Returns the family's number, and what was seen.
pub fn check(bytes: &[u8]) -> (usize, Verdict) {
    let families = [calls::axes, calls::slices, calls::pair, calls::all_pairs, calls::broadcasts];
    let draw = &mut draw::Draw::new(bytes);
    let family = draw.below(families.len());
    (family, families[family](draw).unwrap_or(Verdict::BadView))
}
