//! `cargo bench --bench cliffs -- [SEED] [FILTER]` searches for values and layouts that are much slower than
//! random, contiguous data. It times some known hard cases, and then random ones, of which it lists the worst.

mod calls;
mod draw;
mod jobs;
mod known;
mod layout;
mod plain;
#[path = "../suite/race.rs"]
mod race;
mod values;

use std::process::ExitCode;
use std::time::Duration;

use calls::{Call, Case};
use draw::Random;
use lanefold::Isa;
use layout::Layout;
use values::Values;

/// How many cases of each kind are drawn, and how many of those are listed.
const DRAWN: usize = 300;
const LISTED: usize = 20;

/// How many times as long as contiguous elements any layout may take.
const LAYOUT_LIMIT: f64 = 10.0;

/// How a case compares with what it is measured against.
struct Finding {
    name: String,
    /// For each rival: the case's time as a multiple of the rival's, and the most that is allowed.
    ratios: Vec<(&'static str, f64, f64)>,
    seconds: f64,
}

impl Finding {
    /// It is above 1 if the case breaks a rule.
    fn severity(&self) -> f64 {
        self.ratios.iter().map(|(_, ratio, limit)| ratio / limit).fold(0.0, f64::max)
    }

    fn print(&self) {
        let ratios = self.ratios.iter().map(|(rival, ratio, limit)| {
            let mark = if ratio > limit { "**" } else { "" };
            format!("{mark}{ratio:.2}×{mark} {rival} (limit {limit:.0})")
        });
        let time = Duration::from_secs_f64(self.seconds);
        println!("| {} | {time:.0?} | {} |", self.name, Vec::from_iter(ratios).join("; "));
    }
}

/// Races other values against random ones, and random values against a contiguous line and a plain loop.
fn judge(case: &Case) -> Finding {
    let mut rivals = Vec::new();
    if case.values != Values::Random {
        let random = Case { values: Values::Random, ..case.clone() };
        rivals.push(("random data", random.routine(), case.values.limit(case.call)));
    } else {
        let line = Layout::packed(&[case.layout.size()]);
        let call = if let Call::Slices(op, _) = case.call { Call::Reduce(op) } else { case.call };
        let contiguous = Case { call, layout: line, axes: vec![0], ..*case };
        // Twice what memory alone would take counts as explained by the gaps and the output.
        rivals.push(("contiguous", contiguous.routine(), LAYOUT_LIMIT.max(2.0 * case.traffic())));
        rivals.push(("a plain loop", case.plain_routine(), 1.0));
    }
    let ours = case.routine();
    let routines = Vec::from_iter(rivals.iter().map(|it| &*it.1).chain([&*ours]));
    let times = race::race(&routines, Duration::from_millis(20));
    let seconds = times[rivals.len()].best;
    let ratios = rivals.iter().zip(times).map(|(it, time)| (it.0, seconds / time.best, it.2));
    Finding { name: case.to_string(), ratios: ratios.collect(), seconds }
}

/// Prints the worst `listed` of `cases` and all that break a rule, and returns how many do that.
fn report(title: &str, cases: Vec<Case>, filter: &str, listed: usize) -> usize {
    let wanted = cases.iter().filter(|case| format!("{title}: {case}").contains(filter));
    let mut findings = Vec::from_iter(wanted.map(judge));
    if findings.is_empty() {
        return 0;
    }
    if listed < findings.len() {
        findings.sort_by(|a, b| b.severity().total_cmp(&a.severity()));
    }
    let broken = findings.iter().filter(|it| it.severity() > 1.0).count();
    println!("\n{title}: {broken} of {} break a rule.\n", findings.len());
    println!("| Case | Time | As a multiple of |\n| --- | ---: | --- |");
    findings.iter().take(listed.max(broken)).for_each(Finding::print);
    broken
}

fn main() -> ExitCode {
    let mut words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let seed = words.first().and_then(|word| word.parse().ok()).inspect(|_| _ = words.remove(0));
    let (filter, random) = (&words.join(" "), &mut Random(seed.unwrap_or(0)));
    println!("Instruction set: {}", Isa::detect());
    let mut broken = report("Known cases", known::cases(), filter, usize::MAX);
    for (title, draw) in [
        ("Drawn values", Random::case_of_values as fn(&mut Random) -> Case),
        ("Drawn layouts", Random::case_of_layout),
        ("Values in whole jobs", Random::job_of_values),
        ("Layouts in whole jobs", Random::job_of_layout),
    ] {
        broken += report(title, (0..DRAWN).map(|_| draw(random)).collect(), filter, LISTED);
    }
    if broken == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
