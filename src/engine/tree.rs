//! The tree that the blocks of one result are merged in. It follows from the layout alone, and
//! threads only ever take whole subtrees, so no result depends on them.

use super::axes::Place;
use super::plan::Plan;
use super::table::LoopShape;

/// A subtree: `len` indices along one reduced axis, with all of the reduced axes below it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) axis: usize,
    pub(crate) len: usize,
    /// From the result's first element to the subtree's.
    pub(crate) offset: Place,
}

/// A node's two children.
pub(crate) struct Split {
    pub(crate) left: Node,
    pub(crate) right: Node,
    /// Where the right child's positions start, counted from where the left's do.
    pub(crate) position_offset: usize,
}

/// How many of `leaves` go to the left child: the largest power of two that leaves some for the right. One
/// leaf has no children. Every tree of merges has this shape, however it is walked.
#[inline]
pub(crate) fn left_leaves(leaves: usize) -> Option<usize> {
    Some(1 << (leaves - 1).checked_ilog2()?)
}

/// The levels of merges above so many `leaves`.
#[inline]
pub(crate) fn levels(leaves: usize) -> usize {
    leaves.next_power_of_two().ilog2() as usize
}

/// The merges of that tree from the bottom up, as the earlier and the later leaf. A subtree is held in its first leaf.
pub(crate) fn merges(leaves: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..levels(leaves)).map(|level| 1 << level).flat_map(move |apart| {
        (apart..leaves).step_by(2 * apart).map(move |later| [later - apart, later])
    })
}

impl Plan {
    #[inline]
    pub(crate) fn root(&self) -> Node {
        let axis = self.axes.reduced.len() - 1;
        Node { axis, len: self.axes.reduced[axis].len, offset: Place::default() }
    }

    /// The blocks in `len` elements of the run. A row's last block also takes what is left over
    /// after its last whole round.
    #[inline]
    pub(crate) fn blocks(&self, len: usize) -> usize {
        let leftover = if self.loop_shape == LoopShape::Rows { self.traits.round - 1 } else { 0 };
        (len - leftover + self.block - 1) >> self.block.ilog2()
    }

    /// Cuts `node` after the largest power of two of its indices, or along the run, of its blocks.
    /// A single block has no children.
    pub(crate) fn split(&self, node: Node) -> Option<Split> {
        let (parts, unit) =
            if node.axis == 0 { (self.blocks(node.len), self.block) } else { (node.len, 1) };
        let cut = unit * left_leaves(parts)?;
        let axis = self.axes.reduced[node.axis];
        let child = |len, offset| match node.axis {
            above @ 1.. if len == 1 => {
                Node { axis: above - 1, len: self.axes.reduced[above - 1].len, offset }
            }
            _ => Node { axis: node.axis, len, offset },
        };
        Some(Split {
            left: child(cut, node.offset),
            right: child(node.len - cut, node.offset.along(axis, cut)),
            position_offset: cut * axis.target as usize,
        })
    }

    /// As `split`, but a subtree of up to `piece` elements is not cut.
    pub(crate) fn split_above(&self, node: Node, piece: usize) -> Option<Split> {
        self.split(node).filter(|_| self.size(node) > piece)
    }

    /// The subtrees that `split_above` leaves whole, from left to right.
    #[cold]
    pub(crate) fn pieces(&self, piece: usize) -> Vec<Node> {
        let (mut pieces, mut unvisited) = (Vec::new(), vec![self.root()]);
        while let Some(node) = unvisited.pop() {
            match self.split_above(node, piece) {
                Some(Split { left, right, .. }) => unvisited.extend([right, left]),
                None => pieces.push(node),
            }
        }
        pieces
    }

    /// The elements under `node`.
    pub(crate) fn size(&self, node: Node) -> usize {
        self.axes.reduced[..node.axis].iter().fold(node.len, |size, axis| size * axis.len)
    }

    /// The bytes that the whole reduction reads. An input after the lead counts unless it repeats.
    #[inline(never)]
    pub(crate) fn bytes(&self) -> usize {
        let axes = || self.axes.reduced.iter().chain(&self.axes.kept);
        let others = (1..self.inputs).filter(|&input| axes().all(|axis| axis.strides[input] != 0));
        self.size(self.root())
            .saturating_mul(self.axes.results)
            .saturating_mul(self.traits.element_bytes * (1 + others.count()))
    }

    /// The levels below the root, at most.
    #[inline]
    pub(crate) fn depth(&self) -> usize {
        let run = levels(self.blocks(self.run().len));
        self.axes.reduced[1..].iter().fold(run, |depth, axis| depth + levels(axis.len))
    }
}
