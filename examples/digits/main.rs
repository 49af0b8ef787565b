//! Reductions over 1797 handwritten digits, by E. Alpaydin and C. Kaynak (UCI, 1998; see the README
//! in this folder).
//!
//! `cargo run --release --example digits`

use std::error::Error;
use std::fmt::Write;

use lanefold::{Isa, View, op, reduce};

const SIDE: usize = 8;
const PIXELS: usize = SIDE * SIDE;

/// One shade for every two levels of ink.
const SHADES: [&str; 9] = ["  ", "..", "::", "--", "==", "++", "**", "##", "@@"];

fn report() -> Result<String, Box<dyn Error>> {
    let fields = include_str!("digits.csv").lines().flat_map(|line| line.split(','));
    let table: Vec<u8> = fields.map(str::parse).collect::<Result<_, _>>()?;
    let count = table.len() / (PIXELS + 1);

    // The view steps over each line's label. Nothing is copied.
    let images = View::new(&table, &[count, PIXELS + 1])?
        .slice_axis(1, ..PIXELS, 1)?
        .reshape(&[count, SIDE, SIDE])?;

    let total = reduce(op::Sum, &images).scalar()?;
    let mean_digit = reduce(op::Mean, &images).axis(0).run()?;
    let brightest = reduce(op::ArgMax, &mean_digit).scalar()?;
    let spread = reduce(op::Std { ddof: 0 }, &images).axis(0).run()?.into_vec();
    let busiest = lanefold::argmax(&spread)?;
    let ink = reduce(op::Sum, &images).axes(&[1, 2]).run()?;
    let heaviest = lanefold::argmax(ink.as_slice())?;

    let (mean_digit, ink, mut text) = (mean_digit.as_slice(), ink.as_slice(), String::new());
    writeln!(text, "Images:          {count}, of {SIDE} x {SIDE} pixels")?;
    writeln!(text, "Total ink:       {total}")?;
    writeln!(text, "Brightest pixel: {brightest}, with a mean of {}", mean_digit[brightest])?;
    writeln!(
        text,
        "Busiest pixel:   {busiest}, with a standard deviation of {:.12}",
        spread[busiest]
    )?;
    writeln!(text, "Heaviest image:  {heaviest}, with {} ink", ink[heaviest])?;
    writeln!(text, "Instruction set: {}", Isa::detect())?;
    writeln!(text, "The mean digit:")?;
    for row in mean_digit.chunks(SIDE) {
        let shades = row.iter().map(|mean| SHADES[(mean / 2.0).round() as usize]);
        writeln!(text, "  |{}|", shades.collect::<String>())?;
    }
    Ok(text)
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", report()?);
    Ok(())
}

#[test]
fn the_answers_are_those_of_numpy() {
    let report = report().unwrap();
    let answers = [
        " 561718\n",
        " 59, with a mean of 12.089037284362828\n",
        " 42, with a standard deviation of 6.536135288408\n",
        " 818, with 433 ink\n",
    ];
    for answer in answers {
        assert!(report.contains(answer), "{answer:?} is not in\n{report}");
    }
}
