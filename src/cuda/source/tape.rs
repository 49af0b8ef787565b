//! A list of C expressions, which is recorded as an op's code runs, and printed as the body of a function.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Write;

use crate::array::{Kind, kind};

/// The number of an expression, which stands for its value.
pub(super) type Node = u32;

/// The type of a mask, beside those of numbers.
pub(super) const TRUTH: Kind = kind::F64 + 1;

/// A half float is held as its bits.
pub(super) fn c_type(kind: Kind) -> &'static str {
    ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "u16", "u16", "f32", "f64", "bool"]
        [usize::from(kind)]
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Expression {
    kind: Kind,
    code: String,
    operands: Vec<Node>,
}

#[derive(Default)]
struct Tape {
    expressions: Vec<Expression>,
    /// One that is recorded again keeps its node.
    nodes: HashMap<Expression, Node>,
}

thread_local! {
    // A backend's methods take no `self` that could carry it.
    static TAPE: RefCell<Tape> = RefCell::default();
}

/// Records `code`, in which `$0`, `$1` and `$2` stand for the operands.
pub(super) fn record(kind: Kind, code: &str, operands: &[Node]) -> Node {
    let named =
        |code: String, (index, node)| code.replace(&format!("${index}"), &format!("v{node}"));
    let code = operands.iter().enumerate().fold(code.to_owned(), named);
    let expression = Expression { kind, code, operands: operands.to_vec() };
    TAPE.with_borrow_mut(|Tape { expressions, nodes }| {
        *nodes.entry(expression).or_insert_with_key(|new| {
            expressions.push(new.clone());
            expressions.len() as Node - 1
        })
    })
}

pub(super) fn kind_of(node: Node) -> Kind {
    TAPE.with_borrow(|tape| tape.expressions[node as usize].kind)
}

/// Runs `trace` on an empty tape, and returns a C function with the expressions that its results need. Each result
/// comes with the start of the statement that takes it. The statements stand between the two of `frame`.
pub(super) fn function(
    signature: &str,
    frame: [&str; 2],
    trace: &dyn Fn() -> Vec<(String, Node)>,
) -> String {
    TAPE.take();
    let (results, expressions) = (trace(), TAPE.take().expressions);
    let mut is_needed = vec![false; expressions.len()];
    results.iter().for_each(|&(_, node)| is_needed[node as usize] = true);
    for (node, Expression { operands, .. }) in expressions.iter().enumerate().rev() {
        if is_needed[node] {
            operands.iter().for_each(|&operand| is_needed[operand as usize] = true);
        }
    }
    let mut text = format!("\nINLINE {signature} {{\n");
    for (node, Expression { kind, code, .. }) in expressions.iter().enumerate() {
        if is_needed[node] {
            _ = writeln!(text, "    {} v{node} = {code};", c_type(*kind));
        }
    }
    text += frame[0];
    for (taker, node) in results {
        _ = writeln!(text, "    {taker} v{node};");
    }
    text + frame[1] + "}\n"
}
