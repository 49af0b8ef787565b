//! Reductions over 1797 handwritten digits, by E. Alpaydin and C. Kaynak (UCI, 1998; see the README
//! in this folder).
//!
//! `cargo run --release --example digits`

use std::error::Error;
use std::fmt::Write;

use lanefold::{Array, Groups, Isa, View, op, reduce, reduce_all_pairs, reduce_groups};

const SIDE: usize = 8;
const PIXELS: usize = SIDE * SIDE;
const CLASSES: usize = 10;

/// One shade for every two levels of ink.
const SHADES: [&str; 9] = ["  ", "..", "::", "--", "==", "++", "**", "##", "@@"];

/// A line for each image: its pixels, and then its label.
fn read_table() -> Result<Vec<u8>, Box<dyn Error>> {
    let fields = include_str!("digits.csv").lines().flat_map(|line| line.split(','));
    Ok(fields.map(str::parse).collect::<Result<_, _>>()?)
}

/// The mean image of each class.
fn centroids(table: &[u8]) -> Result<Array<f64>, lanefold::Error> {
    let labels: Vec<_> = table.chunks(PIXELS + 1).map(|line| line[PIXELS]).collect();
    let images = View::new(table, &[labels.len(), PIXELS + 1])?.slice_axis(1, ..PIXELS, 1)?;
    reduce_groups(op::Mean, &images, 0, Groups::labels(&labels, CLASSES)).run()
}

/// How many images have the label of the nearest centroid, and how many that of the nearest other image.
fn classify(table: &[u8]) -> Result<[usize; 2], lanefold::Error> {
    let labels: Vec<_> = table.chunks(PIXELS + 1).map(|line| usize::from(line[PIXELS])).collect();
    let shape = [labels.len(), PIXELS + 1];

    // Both inputs have one type, and the centroids have fractions.
    let floats: Vec<_> = table.iter().copied().map(f64::from).collect();
    let images = View::new(&floats, &shape)?.slice_axis(1, ..PIXELS, 1)?;
    let (_, classes) = reduce_all_pairs(op::Euclidean, &images, &centroids(table)?).smallest(1)?;
    let by_centroid =
        classes.as_slice().iter().zip(&labels).filter(|(class, label)| class == label);

    // One of the two nearest images is the image itself.
    let images = View::new(table, &shape)?.slice_axis(1, ..PIXELS, 1)?;
    let (_, nearest) = reduce_all_pairs(op::Euclidean, &images, &images).smallest(2)?;
    let by_neighbour = nearest.as_slice().chunks(2).enumerate().filter(|&(image, two)| {
        labels[if two[0] == image { two[1] } else { two[0] }] == labels[image]
    });
    Ok([by_centroid.count(), by_neighbour.count()])
}

/// Draws images side by side.
fn draw(text: &mut String, images: &[f64]) {
    for row in 0..SIDE {
        for image in images.chunks(PIXELS) {
            *text += " |";
            text.extend(
                image[row * SIDE..][..SIDE].iter().map(|ink| SHADES[(ink / 2.0).round() as usize]),
            );
        }
        *text += " |\n";
    }
}

fn report() -> Result<String, Box<dyn Error>> {
    let table = read_table()?;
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
    let [by_centroid, by_neighbour] = classify(&table)?;
    writeln!(
        text,
        "Labelled right:  {by_centroid} by the nearest centroid, {by_neighbour} by the nearest other image"
    )?;
    writeln!(text, "Instruction set: {}", Isa::detect())?;
    writeln!(text, "The mean digit:")?;
    draw(&mut text, mean_digit);
    writeln!(text, "The centroid of each class:")?;
    for some in centroids(&table)?.as_slice().chunks(5 * PIXELS) {
        draw(&mut text, some);
    }
    Ok(text)
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", report()?);
    Ok(())
}

#[test]
fn the_answers_are_those_of_numpy_and_scipy() {
    let report = report().unwrap();
    let answers = [
        " 561718\n",
        " 59, with a mean of 12.089037284362828\n",
        " 42, with a standard deviation of 6.536135288408\n",
        " 818, with 433 ink\n",
        " 1626 by the nearest centroid, 1776 by the nearest other image\n",
    ];
    for answer in answers {
        assert!(report.contains(answer), "{answer:?} is not in\n{report}");
    }
}

#[test]
fn a_centroid_is_the_mean_of_its_class() {
    let table = read_table().unwrap();
    let centroids = centroids(&table).unwrap();
    assert_eq!(centroids.shape(), [10, PIXELS]);
    for (at, &mean) in centroids.as_slice().iter().enumerate() {
        let class =
            || table.chunks(PIXELS + 1).filter(|line| usize::from(line[PIXELS]) == at / PIXELS);
        let ink: f64 = class().map(|line| f64::from(line[at % PIXELS])).sum();
        assert_eq!(mean, ink / class().count() as f64);
    }
}
