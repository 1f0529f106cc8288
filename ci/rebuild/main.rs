//! Links the kernel library.

fn main() {
    kernels::launch_all().unwrap();
}
