use lanefold::{Element, op, reduce};

fn total<T: Element>(values: &[T]) {
    let _ = reduce(op::Sum, values);
}

fn main() {
    total(&[1.0]);
}
