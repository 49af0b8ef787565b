//! The elements that one result comes from, and what each op makes of them.

use lanefold::{NO_INDEX, Rounding};

use super::wanted::{Near, U};

#[derive(Clone)]
pub struct Terms {
    /// Those that pass the mask, each with its index.
    pub each: Vec<(usize, f32)>,
    /// How many elements each stands for, so that the model need not walk a huge axis of stride 0.
    pub repeats: usize,
}

/// In the order of `largest` or `smallest`. The sort is stable, so ties go to the lower index.
pub fn ranked(mut terms: Vec<(usize, f32)>, is_largest: bool) -> Vec<(usize, f32)> {
    let sign = if is_largest { -1.0 } else { 1.0 };
    let key = |value: f32| (value.is_nan(), if value.is_nan() { 0.0 } else { sign * value });
    terms.sort_by(|a, b| key(a.1).partial_cmp(&key(b.1)).unwrap());
    terms
}

impl Terms {
    pub fn without_nan(mut self, skips_nan: bool) -> Self {
        self.each.retain(|it| !(skips_nan && it.1.is_nan()));
        self
    }

    pub fn sum(&self) -> f32 {
        self.each.iter().map(|term| term.1).sum()
    }

    pub fn argmax(&self) -> usize {
        let beats = |value: f32, best: f32| value > best || value.is_nan() && !best.is_nan();
        let best = self.each.iter().reduce(|best, it| if beats(it.1, best.1) { it } else { best });
        best.map_or(NO_INDEX, |it| it.0)
    }

    /// It is interpolated if there is no `rounding`.
    pub fn quantile(&self, q: f64, rounding: Option<Rounding>) -> Near {
        let mut sorted = Vec::from_iter(self.each.iter().map(|it| it.1));
        if sorted.is_empty() || sorted.iter().any(|it| it.is_nan()) {
            return f32::NAN.into();
        }
        sorted.sort_unstable_by(f32::total_cmp);
        let last = sorted.len() * self.repeats - 1;
        let element = |rank: f64| sorted[(rank as usize).min(last) / self.repeats];
        let place = q * last as f64;
        let (low, high) = (element(place.floor()), element(place.ceil()));
        match rounding {
            Some(Rounding::Down) => low.into(),
            Some(Rounding::Up) => high.into(),
            Some(Rounding::Nearest) => element(place.round_ties_even()).into(),
            // Beside an infinity the result is that infinity, and between both it is NaN.
            None if low.is_infinite() || high.is_infinite() => (low + high).into(),
            None => {
                let value = f64::from(high - low).mul_add(place.fract(), low.into());
                Near { value, within: 2.0 * U * value.abs() }
            }
        }
    }
}
