use lanefold::{op, reduce};

fn main() {
    let _ = reduce(op::Dot, &[1.0f32]);
}
