use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn double(mut values: DisjointSlice<u32>) {
        if let Some(value) = values.get_mut(thread::index_1d()) {
            *value *= 2;
        }
    }
}
