use lanefold::{Accumulator, op};

fn main() {
    let _ = Accumulator::<_, f32>::new(op::Median);
}
