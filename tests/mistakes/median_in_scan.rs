use lanefold::{op, scan};

fn main() {
    let _ = scan(op::Median, &[1.0f32], 0);
}
