//! LLVM's back ends.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Once;

use super::api::{
    LLVMCodeGenLevelAggressive, LLVMCodeGenLevelNone, LLVMCodeGenOptLevel, LLVMCodeModelDefault,
    LLVMRelocDefault, LLVMRelocMode, LLVMRelocPIC, llvm,
};
use super::c_data::{c_string, take_message};
use super::handles::{Llvm, Machine};
use crate::error::Error;

impl Machine {
    /// NVPTX. `ptx_version` is the version times ten.
    pub(crate) fn new(_loaded: &Llvm, cpu: &str, ptx_version: u32) -> Result<Self, Error> {
        let (triple, features) = (c"nvptx64-nvidia-cuda", format!("+ptx{ptx_version}"));
        Self::create(triple, cpu, &features, LLVMCodeGenLevelAggressive, LLVMRelocDefault)
    }

    /// Baseline x86-64, unoptimised and position-independent.
    pub(crate) fn host(_loaded: &Llvm) -> Result<Self, Error> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            llvm!(LLVMInitializeX86TargetInfo());
            llvm!(LLVMInitializeX86Target());
            llvm!(LLVMInitializeX86TargetMC());
            llvm!(LLVMInitializeX86AsmPrinter());
        });
        Self::create(c"x86_64-unknown-linux-gnu", "x86-64", "", LLVMCodeGenLevelNone, LLVMRelocPIC)
    }

    fn create(
        triple: &'static CStr,
        cpu: &str,
        features: &str,
        level: LLVMCodeGenOptLevel,
        relocation: LLVMRelocMode,
    ) -> Result<Self, Error> {
        let (mut target, mut message) = (null_mut(), null_mut());
        if llvm!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(Error::Llvm {
                step: format!("find its back end for {}", triple.to_string_lossy()),
                message: take_message(message),
            });
        }
        let (cpu, features) = (c_string(cpu), c_string(features));
        let (name, cpu, features) = (triple.as_ptr(), cpu.as_ptr(), features.as_ptr());
        let model = LLVMCodeModelDefault;
        let raw =
            llvm!(LLVMCreateTargetMachine(target, name, cpu, features, level, relocation, model));
        Ok(Self { raw, triple })
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        llvm!(LLVMDisposeTargetMachine(self.raw));
    }
}
