//! A backend that records operations, and an interpreter for what it records.

use std::cell::RefCell;

use lanefold::__private::{Backend, Convert, Lane, Scalar, Stored, round_to_f16};
use lanefold::declare::Float;

/// The number of an instruction, which stands for its value.
pub type Node = u32;

/// Values are the bits of a lane, with zeros above them. A mask is 0 or 1.
#[derive(Clone, Copy)]
enum Instruction {
    Input(usize),
    Constant(u64),
    /// A field of the op, and how its value becomes a lane.
    Parameter(usize, fn(f64) -> u64),
    Apply(fn([u64; 3]) -> u64, [Node; 3]),
}

thread_local! {
    static TAPE: RefCell<Vec<Instruction>> = const { RefCell::new(Vec::new()) };
}

fn record(instruction: Instruction) -> Node {
    TAPE.with_borrow_mut(|tape| {
        tape.push(instruction);
        tape.len() as Node - 1
    })
}

/// A new input, which comes after those so far.
pub fn input() -> Node {
    let is_input = |it: &&Instruction| matches!(it, Instruction::Input(_));
    record(Instruction::Input(TAPE.with_borrow(|tape| tape.iter().filter(is_input).count())))
}

pub fn bits<T: Stored>(value: T) -> u64 {
    let mut bytes = [0; 8];
    bytes[..T::SIZE].copy_from_slice(bytemuck::bytes_of(&value));
    u64::from_le_bytes(bytes)
}

fn value<T: Stored>(bits: u64) -> T {
    bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..T::SIZE])
}

/// A recorded function, which has no branch and no loop.
pub struct Program {
    instructions: Vec<Instruction>,
    outputs: Vec<Node>,
}

impl Program {
    /// Records what `function` does with its inputs, to give the nodes that it returns.
    pub fn record(function: &dyn Fn() -> Vec<Node>) -> Self {
        let outputs = function();
        Self { instructions: TAPE.take(), outputs }
    }

    pub fn run(&self, inputs: &[u64], parameters: &[f64]) -> Vec<u64> {
        let mut values: Vec<u64> = Vec::new();
        for &instruction in &self.instructions {
            values.push(match instruction {
                Instruction::Input(index) => inputs[index],
                Instruction::Constant(bits) => bits,
                Instruction::Parameter(index, to_lane) => to_lane(parameters[index]),
                Instruction::Apply(apply, nodes) => apply(nodes.map(|node| values[node as usize])),
            });
        }
        self.outputs.iter().map(|&node| values[node as usize]).collect()
    }
}

/// Its registers are nodes, so an op's code cannot look at a value, and all that it does is recorded.
#[derive(Clone, Copy)]
pub struct Tracer;

fn apply(operation: fn([u64; 3]) -> u64, nodes: [Node; 3]) -> Node {
    record(Instruction::Apply(operation, nodes))
}

/// Each of these means what it does for plain numbers.
macro_rules! operations {
    ($($bound:ident: $($name:ident)* => $finish:expr;)*) => {$($(
        fn $name<L: $bound>(a: Node, b: Node) -> Node {
            apply(|[a, b, _]| $finish(Scalar::$name::<L>(value(a), value(b))), [a, b, a])
        }
    )*)*};
}

impl Backend for Tracer {
    type Reg<T: Stored> = Node;
    type Mask = Node;
    const BYTES: usize = 0;
    const RECORDS: bool = true;

    operations! {
        Lane: add sub mul min max and or xor => bits;
        Float: div => bits;
        Lane: eq lt => u64::from;
    }

    fn load<T: Stored>(_: &[T], _: usize) -> Node {
        unreachable!("an op's code reads no memory")
    }

    fn load_partial<T: Stored>(_: &[T]) -> Node {
        unreachable!("an op's code reads no memory")
    }

    fn splat<L: Lane>(value: L) -> Node {
        record(Instruction::Constant(bits(value)))
    }

    fn parameter<L: Lane>(index: usize, _: L) -> Node {
        record(Instruction::Parameter(index, |value| bits(value.convert::<L>())))
    }

    fn bitcast<T: Stored, U: Stored>(a: Node) -> Node {
        assert_eq!(T::SIZE, U::SIZE);
        a
    }

    fn widen<T: Stored, L: Lane>(a: Node) -> Node {
        Self::cast::<T, L>(a)
    }

    fn cast<T: Stored, U: Stored>(a: Node) -> Node {
        if T::KIND == U::KIND {
            a
        } else {
            apply(|[a, ..]| bits(value::<T>(a).convert::<U>()), [a; 3])
        }
    }

    fn round_to_f16(a: Node) -> Node {
        round_to_f16::<Self>(a)
    }

    fn fused_mul_add<L: Lane>(a: Node, b: Node, c: Node) -> Node {
        apply(|[a, b, c]| bits(Scalar::fused_mul_add::<L>(value(a), value(b), value(c))), [a, b, c])
    }

    fn sqrt<L: Float>(a: Node) -> Node {
        apply(|[a, ..]| bits(Scalar::sqrt::<L>(value(a))), [a; 3])
    }

    fn count_ones<L: Lane>(a: Node) -> Node {
        apply(|[a, ..]| a.count_ones().into(), [a; 3])
    }

    fn shift_left<L: Lane>(a: Node, count: u32) -> Node {
        apply(|[a, count, _]| bits(value::<L>(a << count)), [a, Self::splat(count), a])
    }

    fn shift_right<L: Lane>(a: Node, count: u32) -> Node {
        apply(|[a, count, _]| a >> count, [a, Self::splat(count), a])
    }

    fn select<L: Lane>(mask: Node, yes: Node, no: Node) -> Node {
        apply(|[mask, yes, no]| if mask == 1 { yes } else { no }, [mask, yes, no])
    }

    fn mask_and(a: Node, b: Node) -> Node {
        Self::and::<u8>(a, b)
    }

    fn mask_or(a: Node, b: Node) -> Node {
        Self::or::<u8>(a, b)
    }

    fn mask_not(a: Node) -> Node {
        Self::xor::<u8>(a, Self::splat(1u8))
    }
}
