//! Generates `docs/ops.md` from the declarations.

use std::any::type_name;
use std::fmt::Write;

use lanefold::{Aggregate, Elementwise, Normalization, PairReduction, Reduction, op};

const INTRODUCTION: &str = "\
# Ops and types

<!-- Generated from the declarations by `LANEFOLD_WRITE_DOCS=1 cargo test --test api op_table`. -->

Each row gives the element types that its ops take, and the type of a result. `T` is the element type
itself. `SkipNan` of an op takes its floats. `usize` goes as the unsigned integer of its size does.
";

/// The sets of types that have a name, with the largest first.
const GROUPS: [(&str, &[&str]); 5] = [
    ("integers", &["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64"]),
    ("unsigned", &["u8", "u16", "u32", "u64"]),
    ("signed", &["i8", "i16", "i32", "i64"]),
    ("floats", &["f16", "bf16", "f32", "f64"]),
    ("complex", &["Complex<f32>", "Complex<f64>"]),
];

type Name = fn() -> String;

fn name<T>() -> String {
    type_name::<T>()
        .replace("half::binary16::", "")
        .replace("half::bfloat::", "")
        .replace("num_complex::", "")
}

/// The values under each key, in the order of their first coming.
fn grouped<K: PartialEq, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

fn list(mut types: Vec<String>) -> String {
    let mut words = Vec::new();
    for (word, members) in GROUPS {
        if members.iter().all(|member| types.iter().any(|it| it == member)) {
            types.retain(|it| !members.contains(&it.as_str()));
            words.push(word.to_owned());
        }
    }
    words.extend(types.iter().map(|it| format!("`{it}`")));
    words.join(", ")
}

/// From each op's name, with an element type and its result.
fn table(title: &str, instances: Vec<&(&str, [Name; 2])>) -> String {
    let instances =
        instances.into_iter().map(|(op, [element, result])| (op, (element(), result())));
    let signatures = grouped(instances).into_iter().map(|(op, mut types)| {
        types.sort();
        let by_result = grouped(types.iter().map(|(element, result)| {
            // A result that other types have too is plainer by its name.
            let is_shared = types.iter().any(|other| other.1 == *result && other.0 != *element);
            (if is_shared { result.clone() } else { result.replace(element, "T") }, element.clone())
        }));
        let each =
            by_result.into_iter().map(|(result, types)| format!("{} → `{result}`", list(types)));
        (Vec::from_iter(each).join("; "), format!("`{op}`"))
    });
    let mut text = format!("\n| {title} | Elements → result |\n| --- | --- |\n");
    for (signature, ops) in grouped(signatures) {
        writeln!(text, "| {} | {signature} |", ops.join(", ")).unwrap();
    }
    text
}

#[test]
fn the_docs_have_the_declared_ops_and_types() {
    let (mut single, mut pair, mut broadcast) = (Vec::new(), Vec::new(), Vec::new());
    macro_rules! instance {
        ($op:ident, $trait:ident, $type:ty) => {
            const {
                &(
                    stringify!($op),
                    [name::<$type> as Name, name::<<op::$op as $trait<$type>>::Output>],
                )
            }
        };
    }
    macro_rules! add_single {
        ($op:ident, $function:ident, $name:ident, $type:ty) => {
            single.push(instance!($op, Reduction, $type))
        };
    }
    macro_rules! add_pair {
        ($op:ident, $function:ident, $name:ident, $type:ty) => {
            pair.push(instance!($op, PairReduction, $type))
        };
    }
    macro_rules! add_broadcast {
        ($op:ident, $name:ident, $type:ty) => {
            broadcast.push(instance!($op, Elementwise, $type))
        };
    }
    let (mut normalizing, mut quantiles) = (Vec::new(), Vec::new());
    macro_rules! add_normalizing {
        // The quantiles take the same types.
        (Softmax, $name:ident, $type:ty) => {
            quantiles.extend([
                instance!(Median, Aggregate, $type),
                instance!(Quantile, Aggregate, $type),
            ]);
            normalizing.push(instance!(Softmax, Normalization, $type))
        };
        ($op:ident, $name:ident, $type:ty) => {
            normalizing.push(instance!($op, Normalization, $type))
        };
    }
    lanefold::for_each_normalization!(add_normalizing);
    lanefold::for_each_reduction!(add_single);
    lanefold::for_each_pair_reduction!(add_pair);
    lanefold::for_each_broadcast!(add_broadcast);
    let tables = [
        table("Reduction", single),
        table("Quantile", quantiles),
        table("Pair op", pair),
        table("Broadcast op", broadcast),
        table("Op of `normalize`", normalizing),
    ];
    let text = INTRODUCTION.to_owned() + &tables.concat();

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/ops.md");
    if std::env::var_os("LANEFOLD_WRITE_DOCS").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert_eq!(
        Vec::from_iter(std::fs::read_to_string(path).unwrap().lines()),
        Vec::from_iter(text.lines())
    );
}
