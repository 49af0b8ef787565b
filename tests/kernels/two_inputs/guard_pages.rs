//! Two inputs that touch unreadable pages. A kernel that reads outside either kills the test binary.

use lanefold::Isa;

use super::layouts::Layouts;
use super::ops::PAIR_OPS;
use crate::guard_pages::Fenced;
use crate::harness::{ISAS, agrees, effort};
use crate::layout::Layout;
use crate::values::{Data, Style};

#[test]
fn nothing_is_read_before_or_after_either_input() {
    let mut fences = [Fenced::new(1, 20), Fenced::new(1, 20)];
    let all_layouts = Vec::from_iter((1..=70).flat_map(|len| {
        let (rows, columns) = (Layout::packed(&[67, len], &[1]), Layout::packed(&[19, len], &[0]));
        let line = Layout::packed(&[4 * len + 1], &[0]);
        [
            Layouts::along(line.clone(), line),
            Layouts::along(rows.clone(), rows.clone()),
            Layouts::along(rows, Layout::packed(&[len], &[0])),
            Layouts::along(columns.clone(), columns),
            Layouts::table(7, 64, len),
            Layouts::table(4, 19, len),
        ]
    }));
    for (number, op) in PAIR_OPS.iter().enumerate() {
        let (data, step) = (
            [3, 4].map(|seed| Data::random(op.element, 67 * 70, Style::Spread, seed)),
            effort(5, 71),
        );
        for layouts in all_layouts
            .iter()
            .skip(number % step)
            .step_by(step)
            .filter(|it| !(op.is_masked && it.all_pairs))
        {
            let expected = op.run_at(data.each_ref().map(Data::bytes), layouts, Isa::detect());
            for at_end in [false, true] {
                let mut sources = data.iter().zip(&layouts.inputs);
                let bytes = fences.each_mut().map(|fenced| {
                    let (data, layout) = sources.next().unwrap();
                    &*fenced.place(&data.bytes()[..layout.span() * op.element.bytes], at_end)
                });
                for &isa in ISAS.iter() {
                    let found = op.run_at(bytes, layouts, isa);
                    assert!(found == expected || !agrees(op.op, isa), "{op}, {layouts:?}");
                }
            }
        }
    }
}
