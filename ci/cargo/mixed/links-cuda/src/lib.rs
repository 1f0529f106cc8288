pub fn has_gpu() -> bool {
    cudarc::driver::CudaContext::device_count().is_ok_and(|count| count > 0)
}
