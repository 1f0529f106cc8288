//! A library of generic kernels that instantiates none of them.

use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    //! Each instance goes into the bundle of the crate that launches it.

    use super::*;

    /// Applies `f` to each element.
    #[kernel]
    pub fn map<T: Copy + Send + Sync + 'static, F: Fn(T) -> T + Copy + Send + Sync + 'static>(
        f: F,
        input: &[T],
        mut output: DisjointSlice<T>,
    ) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = f(input[i]);
        }
    }

    /// Writes `VALUE` to each element.
    #[kernel]
    pub fn fill<const VALUE: u32>(mut output: DisjointSlice<u32>) {
        if let Some(out) = output.get_mut(thread::index_1d()) {
            *out = VALUE;
        }
    }
}
