use cukiln::prelude::*;

#[device]
unsafe extern "C" {
    safe fn scale(x: u32) -> u32;
}

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn scaled<F: Fn(u32) -> u32 + Copy>(f: F, mut values: DisjointSlice<u32>) {
        if let Some(value) = values.get_mut(thread::index_1d()) {
            *value = scale(f(*value));
        }
    }
}
