use lanefold::{op, reduce};

fn main() {
    let _ = reduce((op::Mean, op::Median), &[1.0f32]);
}
