//! Has the driver encode a tensor map.

use cudarc::driver::sys::{self, CUtensorMapDataType::*, CUtensorMapSwizzle::*};

use super::stream::Gpu;
use crate::number::Number;
use crate::tensor_shape::{MAX_RANK, TensorShape};
use crate::{Error, ErrorKind};

impl Gpu {
    /// The shape must keep the driver's limits.
    pub(crate) fn encode_tensor_map(&self, shape: &TensorShape) -> Result<[u64; 16], Error> {
        if self.cc().major() < 9 {
            let message = format!(
                "a tensor map needs compute capability 9.0, which {} lacks",
                self.description()
            );
            return Err(Error::new(ErrorKind::NoImage, message));
        }
        // Only a reduction tells apart types of one size.
        let ty = match shape.number {
            Number::U8 | Number::S8 | Number::E4m3 | Number::E5m2 => CU_TENSOR_MAP_DATA_TYPE_UINT8,
            Number::U16 | Number::S16 => CU_TENSOR_MAP_DATA_TYPE_UINT16,
            Number::U32 => CU_TENSOR_MAP_DATA_TYPE_UINT32,
            Number::S32 => CU_TENSOR_MAP_DATA_TYPE_INT32,
            Number::U64 => CU_TENSOR_MAP_DATA_TYPE_UINT64,
            Number::S64 => CU_TENSOR_MAP_DATA_TYPE_INT64,
            Number::F16 => CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
            Number::Bf16 => CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
            Number::F32 => CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
            Number::F64 => CU_TENSOR_MAP_DATA_TYPE_FLOAT64,
        };
        let swizzle = match shape.swizzle {
            32 => CU_TENSOR_MAP_SWIZZLE_32B,
            64 => CU_TENSOR_MAP_SWIZZLE_64B,
            128 => CU_TENSOR_MAP_SWIZZLE_128B,
            _ => CU_TENSOR_MAP_SWIZZLE_NONE,
        };
        let mut map = sys::CUtensorMap { opaque: [0; 16] };
        self.stream.context().bind_to_thread()?;
        // SAFETY: each array has room for the rank, and the driver writes only the map.
        let status = unsafe {
            sys::cuTensorMapEncodeTiled(
                &mut map,
                ty,
                shape.rank as u32,
                std::ptr::without_provenance_mut(shape.address),
                shape.size.map(u64::from).as_ptr(),
                shape.strides[1..].as_ptr(),
                shape.window.as_ptr(),
                [1; MAX_RANK].as_ptr(),
                sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE,
                swizzle,
                sys::CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
            )
        };
        status.result()?;
        Ok(map.opaque)
    }
}
