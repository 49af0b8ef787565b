"""The Rust programs that are measured. In each, `Real` stands for the element type."""

# The shape is hidden from the compiler, so that every loop shape and the threads are kept.
CALL = """
pub fn sums(data: &[Real], shape: &[usize]) -> Vec<Real> {
    let x = lanefold::View::new(data, shape).unwrap();
    lanefold::reduce(lanefold::op::Sum, &x).axis(-1).run().unwrap().into_vec()
}
"""
PLAIN_LOOP = """
pub fn sums(data: &[Real], shape: &[usize]) -> Vec<Real> {
    data.chunks(shape[1]).map(|row| row.iter().sum()).collect()
}
"""
TIMING = """
fn main() {
    let (data, shape) = std::hint::black_box((vec![1.0; 256 * 1024], &[256, 1024][..]));
    let turns = (0..200).map(|_| {
        let start = std::time::Instant::now();
        assert_eq!(sums(&data, shape)[255], 1024.0);
        start.elapsed()
    });
    println!("{}", turns.min().unwrap().as_nanos());
}
"""
FIVE_OPS = """
use lanefold::{View, op, reduce};

fn main() {
    let (data, shape) = std::hint::black_box((vec![1.0 as Real; 1024], &[4, 256][..]));
    let x = View::new(&data, shape).unwrap();
    println!("{:?}", reduce(op::Sum, &x).axis(-1).run());
    println!("{:?}", reduce(op::Mean, &x).axis(-1).run());
    println!("{:?}", reduce(op::Var { ddof: 0 }, &x).axis(-1).run());
    println!("{:?}", reduce(op::ArgMax, &x).axis(-1).run());
    println!("{:?}", reduce(op::Max, &x).axis(-1).run());
}
"""
DECLARATION = """
lanefold::reductions! {
    pub op Squares {
        pub scale: f64 = 1.0;

        types { floats => { lane: Float, output: Float } }
        state = V;
        empty = 0.0;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V) -> State { sum + x * x * V::splat(scale as Lane) }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> Output { sum.get() }
    }
}
"""
WITH_OWN_OP = FIVE_OPS.replace("op::Max", "Squares::default()")
DECLARED_AT_ROOT = DECLARATION + WITH_OWN_OP
DECLARED_IN_MODULE = f"mod own {{{DECLARATION}}}\nuse own::Squares;\n{WITH_OWN_OP}"


def of_type(program: str, element: str = "f32") -> str:
    return program.replace("Real", element)


def edited(program: str) -> str:
    """With one more line in `main`. An edit that kept the file's length would rebuild less."""
    return program.replace("fn main() {", 'fn main() {\n    println!("Edited.");')
