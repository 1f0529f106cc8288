//! A module, and what is done to one as a whole.

use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

use super::api::{Ref, llvm};
use super::{
    Context, Kind, Linkage, Machine, Type, Value, c_string, copy_text, linked_list, take_message,
};
use crate::Error;

pub(crate) struct Module<'a> {
    raw: Ref,
    context: &'a Context,
}

fn take_buffer(buffer: Ref) -> Vec<u8> {
    let (start, len) = (llvm!(LLVMGetBufferStart(buffer)), llvm!(LLVMGetBufferSize(buffer)));
    // SAFETY: the buffer owns that many bytes until it is disposed of.
    let bytes = unsafe { std::slice::from_raw_parts(start.cast(), len) }.to_vec();
    llvm!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

impl<'a> Module<'a> {
    pub(crate) fn empty(context: &'a Context) -> Self {
        Self {
            raw: llvm!(LLVMModuleCreateWithNameInContext(c"cukiln".as_ptr(), context.raw)),
            context,
        }
    }

    /// Reads the symbols of some bitcode. Bodies are read only when they are linked.
    pub(crate) fn lazy(context: &'a Context, what: &str, bitcode: &'a [u8]) -> Result<Self, Error> {
        let (start, mut raw) = (bitcode.as_ptr().cast(), null_mut());
        let buffer =
            llvm!(LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), c"".as_ptr(), 0));
        context
            .guarded(&format!("read {what} as bitcode"), || {
                (llvm!(LLVMGetBitcodeModuleInContext2(context.raw, buffer, &mut raw)) != 0)
                    .then(String::new)
            })
            .map_err(Error::blame_input)?;
        Ok(Self { raw, context })
    }

    /// Reads bitcode or text IR in full.
    pub(crate) fn parse(context: &'a Context, what: &str, ir: &[u8]) -> Result<Self, Error> {
        let (mut raw, mut message) = (null_mut(), null_mut());
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(
            ir.as_ptr().cast(),
            ir.len(),
            c"cukiln".as_ptr()
        ));
        context.guarded(&format!("read {what}"), || {
            let failed =
                llvm!(LLVMParseIRInContext(context.raw, buffer, &mut raw, &mut message)) != 0;
            failed.then(|| take_message(message))
        })?;
        Ok(Self { raw, context })
    }

    pub(crate) fn context(&self) -> &'a Context {
        self.context
    }

    /// The crate that rustc compiled it from. It names a module `CRATE.HASH-cgu.N`.
    pub(crate) fn crate_name(&self) -> String {
        let name = copy_text(|len| llvm!(LLVMGetSourceFileName(self.raw, len)));
        name.split('.').take(1).collect()
    }

    pub(crate) fn to_bitcode(&self) -> Vec<u8> {
        take_buffer(llvm!(LLVMWriteBitcodeToMemoryBuffer(self.raw)))
    }

    pub(crate) fn to_text(&self) -> String {
        take_message(llvm!(LLVMPrintModuleToString(self.raw)))
    }

    /// Links `other` in. Its `linkonce` symbols come only as far as they are referred to.
    pub(crate) fn link(&self, other: Module<'_>) -> Result<(), Error> {
        let other = ManuallyDrop::new(other);
        self.context.guarded("link", || {
            (llvm!(LLVMLinkModules2(self.raw, other.raw)) != 0).then(String::new)
        })
    }

    /// Links definitions that cukiln wrote as text.
    pub(crate) fn link_text(&self, ir: &str, machine: &Machine) -> Result<(), Error> {
        let other = Module::parse(self.context, "cukiln's own IR", ir.as_bytes())?;
        other.retarget(machine);
        self.link(other)
    }

    pub(crate) fn retarget(&self, machine: &Machine) {
        let layout = llvm!(LLVMCreateTargetDataLayout(machine.raw));
        llvm!(LLVMSetTarget(self.raw, machine.triple.as_ptr()));
        llvm!(LLVMSetModuleDataLayout(self.raw, layout));
        llvm!(LLVMDisposeTargetData(layout));
    }

    /// Runs a pipeline in `opt`'s syntax. It may erase any value.
    pub(crate) fn run(&self, passes: &str, machine: Option<&Machine>) -> Result<(), Error> {
        self.run_on(None, passes, machine)
    }

    /// Runs a pipeline on one function, or else on the module.
    pub(crate) fn run_on(
        &self,
        function: Option<Value>,
        passes: &str,
        machine: Option<&Machine>,
    ) -> Result<(), Error> {
        let (pipeline, machine) =
            (c_string(passes), machine.map_or(null_mut(), |machine| machine.raw));
        let options = llvm!(LLVMCreatePassBuilderOptions());
        // A GPU's lanes are its vectors. Wide loads come from the back end.
        llvm!(LLVMPassBuilderOptionsSetLoopVectorization(options, 0));
        llvm!(LLVMPassBuilderOptionsSetLoopInterleaving(options, 0));
        llvm!(LLVMPassBuilderOptionsSetSLPVectorization(options, 0));
        let result = self.context.guarded(&format!("run {passes}"), || {
            let pipeline = pipeline.as_ptr();
            let error = match function {
                Some(Value(it)) => llvm!(LLVMRunPassesOnFunction(it, pipeline, machine, options)),
                None => llvm!(LLVMRunPasses(self.raw, pipeline, machine, options)),
            };
            (!error.is_null()).then(|| {
                let message = llvm!(LLVMGetErrorMessage(error));
                // SAFETY: it is a C string until it is disposed of.
                let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
                llvm!(LLVMDisposeErrorMessage(message));
                text
            })
        });
        llvm!(LLVMDisposePassBuilderOptions(options));
        result
    }

    pub(crate) fn verify(&self) -> Result<(), Error> {
        const RETURN_STATUS: i32 = 2;
        self.context.guarded("verify the device code", || {
            let mut message = null_mut();
            let failed = llvm!(LLVMVerifyModule(self.raw, RETURN_STATUS, &mut message)) != 0;
            Some(take_message(message)).filter(|_| failed)
        })
    }

    pub(crate) fn emit_ptx(&self, machine: &Machine) -> Result<String, Error> {
        const ASSEMBLY: i32 = 0;
        Ok(String::from_utf8_lossy(&self.emit(machine, "write PTX", ASSEMBLY)?).into_owned())
    }

    pub(crate) fn emit_object(&self, machine: &Machine) -> Result<Vec<u8>, Error> {
        const OBJECT: i32 = 1;
        self.emit(machine, "write an object", OBJECT)
    }

    fn emit(&self, machine: &Machine, step: &str, file_type: i32) -> Result<Vec<u8>, Error> {
        let (mut message, mut buffer) = (null_mut(), null_mut());
        self.context.guarded(step, || {
            let failed = llvm!(LLVMTargetMachineEmitToMemoryBuffer(
                machine.raw,
                self.raw,
                file_type,
                &mut message,
                &mut buffer
            ));
            (failed != 0).then(|| take_message(message))
        })?;
        Ok(take_buffer(buffer))
    }

    pub(crate) fn strip_debug_info(&self) {
        llvm!(LLVMStripModuleDebugInfo(self.raw));
    }

    /// Makes every definition `linkonce`, so that linking takes only what is referred to.
    ///
    /// Local symbols get `suffix`. So they stay apart from those of other modules, and are still
    /// taken only once if this module is linked again.
    pub(crate) fn make_lazy_to_link(&self, suffix: &str) {
        llvm!(LLVMSetModuleInlineAsm2(self.raw, c"".as_ptr(), 0));
        let aliases = self.aliases();
        for (index, global) in self.globals().into_iter().chain(aliases).enumerate() {
            match global.linkage() {
                _ if global.is_declaration() => continue,
                Linkage::APPENDING => {
                    global.erase();
                    continue;
                }
                Linkage::INTERNAL | Linkage::PRIVATE => {
                    global.rename(&format!("{}{suffix}.{index}", global.name()));
                }
                _ => {}
            }
            global.set_linkage(Linkage::LINK_ONCE_ODR);
            llvm!(LLVMSetVisibility(global.0, 0));
            if global.kind() != Kind::ALIAS {
                llvm!(LLVMSetComdat(global.0, null_mut()));
                llvm!(LLVMSetSection(global.0, c"".as_ptr()));
            }
        }
    }

    pub(crate) fn functions(&self) -> Vec<Value> {
        let next = |function| llvm!(LLVMGetNextFunction(function));
        linked_list(llvm!(LLVMGetFirstFunction(self.raw)), next).map(Value).collect()
    }

    pub(crate) fn variables(&self) -> Vec<Value> {
        let next = |variable| llvm!(LLVMGetNextGlobal(variable));
        linked_list(llvm!(LLVMGetFirstGlobal(self.raw)), next).map(Value).collect()
    }

    pub(crate) fn aliases(&self) -> Vec<Value> {
        let next = |alias| llvm!(LLVMGetNextGlobalAlias(alias));
        linked_list(llvm!(LLVMGetFirstGlobalAlias(self.raw)), next).map(Value).collect()
    }

    /// The functions, then the variables.
    pub(crate) fn globals(&self) -> Vec<Value> {
        [self.functions(), self.variables()].concat()
    }

    pub(crate) fn instructions(&self) -> impl Iterator<Item = Value> + use<> {
        self.functions().into_iter().flat_map(Value::instructions)
    }

    pub(crate) fn function(&self, name: &str) -> Option<Value> {
        Value::new(llvm!(LLVMGetNamedFunctionWithLength(
            self.raw,
            name.as_ptr().cast(),
            name.len()
        )))
    }

    /// The function with this name, declared with this type if there is none.
    pub(crate) fn declare(&self, name: &str, ty: Type) -> Value {
        self.function(name).unwrap_or_else(|| {
            Value(llvm!(LLVMAddFunction(self.raw, c_string(name).as_ptr(), ty.0)))
        })
    }

    /// A new variable with internal linkage.
    pub(crate) fn add_variable(&self, name: &str, value: Value, address_space: u32) -> Value {
        let variable = Value(llvm!(LLVMAddGlobalInAddressSpace(
            self.raw,
            value.ty().0,
            c"".as_ptr(),
            address_space
        )));
        llvm!(LLVMSetInitializer(variable.0, value.0));
        variable.set_linkage(Linkage::INTERNAL);
        variable.rename(name);
        variable
    }

    pub(crate) fn add_constant(&self, name: &str, value: Value) -> Value {
        let variable = self.add_variable(name, value, 0);
        llvm!(LLVMSetGlobalConstant(variable.0, 1));
        variable
    }

    pub(crate) fn size_of(&self, ty: Type) -> u64 {
        llvm!(LLVMABISizeOfType(llvm!(LLVMGetModuleDataLayout(self.raw)), ty.0))
    }

    pub(crate) fn integer_type(&self, bits: u32) -> Type {
        Type(llvm!(LLVMIntTypeInContext(self.context.raw, bits)))
    }

    pub(crate) fn pointer_type(&self) -> Type {
        Type(llvm!(LLVMPointerTypeInContext(self.context.raw, 0)))
    }

    /// The type of a function that returns nothing.
    pub(crate) fn procedure_type(&self, parameters: &[Type]) -> Type {
        Type(llvm!(LLVMVoidTypeInContext(self.context.raw))).returned_by(parameters)
    }

    pub(crate) fn bytes_type(&self, len: u64) -> Type {
        Type(llvm!(LLVMArrayType2(llvm!(LLVMInt8TypeInContext(self.context.raw)), len)))
    }

    pub(crate) fn bytes(&self, bytes: &[u8]) -> Value {
        Value(llvm!(LLVMConstStringInContext2(
            self.context.raw,
            bytes.as_ptr().cast(),
            bytes.len(),
            1
        )))
    }

    pub(crate) fn packed_struct(&self, fields: &[Value]) -> Value {
        Value(llvm!(LLVMConstStructInContext(
            self.context.raw,
            fields.as_ptr().cast(),
            fields.len() as u32,
            1
        )))
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        if !self.context.broken.get() {
            llvm!(LLVMDisposeModule(self.raw));
        }
    }
}
