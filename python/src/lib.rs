//! The module `lanefold._native`. It lends NumPy's arrays to the calls of `lanefold::dynamic`. The Python modules
//! beside it give those calls their namesakes' arguments and result types.

mod arrays;
mod calls;
mod dlpack;
mod errors;
mod kernels;
mod shortcut;
mod spec;
mod states;

#[pyo3::pymodule]
mod _native {
    use std::num::NonZeroUsize;

    use lanefold::dynamic;
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::calls::{
        all_pairs, nearest, normalize, quantiles, reduce, reduce_groups, reduce_pair,
        reduce_slices, reduce_windows, scan, top_k,
    };
    #[pymodule_export]
    use crate::dlpack::retype_bfloat16;
    #[pymodule_export]
    use crate::shortcut::Shortcut;
    #[pymodule_export]
    use crate::states::{finish, merge, state_of, state_of_groups, state_of_pair};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Lets each later call in this process use at most `count` threads. Results do not depend on it.
    #[pyfunction]
    fn set_num_threads(count: isize) -> PyResult<()> {
        let limit = usize::try_from(count).ok().and_then(NonZeroUsize::new);
        let refusal = || PyValueError::new_err(format!("count is {count}, but must be at least 1"));
        limit.map(dynamic::set_max_threads).ok_or_else(refusal)
    }

    /// The most threads that a call uses: one for each core, unless `set_num_threads` allows fewer.
    #[pyfunction]
    fn get_num_threads() -> usize {
        dynamic::max_threads()
    }

    /// The instruction set that calls use on this CPU, such as `"avx2"`.
    #[pyfunction]
    fn instruction_set() -> String {
        lanefold::Isa::detect().to_string()
    }
}
