//! A whole op as recorded programs, and the reduction that they make together.

use lanefold::__private::conversion::{Conversion, LaneConversion};
use lanefold::__private::{
    Arity, Backend, Declaration, Fields, Fold, Folding, Lane, Params, Position, Positions,
    ResultLanes, State, Vector, VectorFinish,
};
use lanefold::Element;

use super::tape::{Node, Program, Tracer, input};

type V<L> = Vector<Tracer, L>;

fn vector<L: Lane>(node: Node) -> V<L> {
    let mut vector = V::zero();
    *vector.register() = node;
    vector
}

fn inputs<F: Fields, L: Lane>(like: F::Of<Tracer, L>) -> F::Of<Tracer, L> {
    F::zip(like, like, &mut |_, _| vector(input()))
}

fn state<F: Fold<L>, L: Lane>() -> State<F, Tracer, L> {
    inputs::<F::Fields, L>(F::identity())
}

fn nodes<F: Folding, L: Lane>(state: State<F, Tracer, L>) -> Vec<Node> {
    let mut nodes = Vec::new();
    F::Fields::zip(state, state, &mut |mut field: V<L>, same| {
        nodes.push(*field.register());
        same
    });
    nodes
}

/// The lanes of a result: one vector, or a pair.
pub trait Outputs {
    fn nodes(self) -> Vec<Node>;
}

impl<L: Lane> Outputs for V<L> {
    fn nodes(mut self) -> Vec<Node> {
        vec![*self.register()]
    }
}

impl<A: Outputs, B: Outputs> Outputs for (A, B) {
    fn nodes(self) -> Vec<Node> {
        [self.0.nodes(), self.1.nodes()].concat()
    }
}

pub struct RecordedOp {
    /// From an element to a lane, and from a state in lanes to a total.
    load: Program,
    promote: Program,
    /// These take any state, then a lane of each input, and then the position.
    first: Program,
    step: Program,
    merge: Program,
    /// These take a total, and the count in the type of `count`'s result.
    count: Program,
    finish: Program,
    needs_retry: Program,
}

/// Parameters that no test runs with, so that one which is not symbolic gives a wrong result.
const UNUSED: &Params = &Params([0x4059_0000_0000_0000; 4]);

impl RecordedOp {
    pub fn new<O, T: Element>(
        outputs: fn(<O::Output as ResultLanes>::Of<Tracer>) -> Vec<Node>,
    ) -> Self
    where
        O: VectorFinish<T, Conversion: LaneConversion<T>>,
    {
        type Stored<O, T> = <<O as Declaration<T>>::Conversion as Conversion<T>>::Stored;
        let parts = <O::Fold as Folding>::Streams::PARTS;
        let elements = || Vec::from_iter((0..parts).map(|_| vector::<O::Lane>(input())));
        let position = || inputs::<Positions, O::Lane>(Position::zero());
        let (partial, total) = (state::<O::Fold, O::Lane>, state::<O::Fold, O::Total>);
        let (of_partial, of_total) = (nodes::<O::Fold, O::Lane>, nodes::<O::Fold, O::Total>);
        Self {
            load: Program::record(&|| {
                let stored = O::Conversion::lane::<Tracer>(input(), UNUSED);
                vec![Tracer::widen::<Stored<O, T>, O::Lane>(stored)]
            }),
            promote: Program::record(&|| {
                of_total(<O::Fold as Folding>::Fields::convert::<Tracer, O::Lane, O::Total>(
                    partial(),
                ))
            }),
            first: Program::record(&|| {
                of_partial(<O::Fold as Fold<O::Lane>>::first(&elements(), position(), UNUSED))
            }),
            step: Program::record(&|| {
                of_partial(<O::Fold as Fold<O::Lane>>::step(
                    partial(),
                    &elements(),
                    position(),
                    UNUSED,
                ))
            }),
            merge: Program::record(&|| {
                of_total(<O::Fold as Fold<O::Total>>::merge::<Tracer>(total(), total()))
            }),
            count: Program::record(&|| vec![Tracer::cast::<u64, O::Total>(input())]),
            finish: Program::record(&|| outputs(O::finish_lanes(total(), vector(input()), UNUSED))),
            needs_retry: Program::record(&|| {
                O::needs_retry_lanes(total(), vector(input()), UNUSED).nodes()
            }),
        }
    }

    /// Folds each row in turn, and merges the two. An element has the bits of each input. Returns the bits of
    /// the result, and whether it needs a retry.
    pub fn reduce(&self, rows: [&[Vec<u64>]; 2], parameters: &[f64]) -> (Vec<u64>, bool) {
        let mut position = 0;
        let totals = rows.map(|row| {
            let mut state = Vec::new();
            for element in row {
                let program = if state.is_empty() { &self.first } else { &self.step };
                state.extend(element.iter().flat_map(|&bits| self.load.run(&[bits], parameters)));
                // Byte lanes have a second register for the high part of a position.
                state.extend([position, 0]);
                (state, position) = (program.run(&state, parameters), position + 1);
            }
            self.promote.run(&state, parameters)
        });
        let total =
            [self.merge.run(&totals.concat(), parameters), self.count.run(&[position], &[])]
                .concat();
        (self.finish.run(&total, parameters), self.needs_retry.run(&total, parameters) == [1])
    }
}
