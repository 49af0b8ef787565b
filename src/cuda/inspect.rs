//! What the scripts need to print and to compile kernels, with or without a GPU.

pub use super::driver::nvrtc::{Compiled, compile};
use super::kernel::{Kernel, Loop, Walk};
use super::table::{DeviceTable, Reduction};
use super::value::{Element, Field, Flat};

/// The name and the source of each kernel that op `O` can launch, with a mask or without. Those that serve every op
/// share the first source.
pub fn sources<O: Reduction<T>, T: Element>(is_masked: bool) -> Vec<(String, String)> {
    of_table(if is_masked { O::masked_tables() } else { O::tables() }[0], &O::Output::fields())
}

fn of_table(
    DeviceTable { folder, retry, .. }: &DeviceTable,
    output: &[Field],
) -> Vec<(String, String)> {
    let walks = [Walk::Contiguous, Walk::Strided, Walk::SeveralAxes].into_iter();
    let loops =
        walks.flat_map(|walk| [Loop::ShortRows(walk), Loop::Rows(walk), Loop::Columns(walk)]);
    let mut sources = vec![("Survey".to_owned(), Kernel::Survey.source())];
    for its_loop in loops.filter(|&it| it != Loop::Columns(Walk::Contiguous)).chain([Loop::Merge]) {
        for folder in [Some(folder), retry.as_ref()].into_iter().flatten() {
            let name =
                format!("{its_loop:?}{}", if folder.is_retry { " of the retry" } else { "" });
            sources.push((name, Kernel::Of(folder, its_loop, output).source()));
        }
    }
    sources
}
