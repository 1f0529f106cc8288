//! What may free a module's values, and so takes `&mut Module`: passes, links and the back end.
//!
//! Where such a method needs handles, it takes a closure that finds them, as they borrow the module.

use std::mem::ManuallyDrop;
use std::ptr::null_mut;

use super::api::{
    LLVMAssemblyFile, LLVMCodeGenFileType, LLVMDefaultVisibility, LLVMObjectFile, LLVMValueRef,
    llvm,
};
use super::c_data::{c_string, copy_c_string, present, take_buffer, take_message};
use super::enums::{Kind, Linkage};
use super::handles::{Function, Global, Machine, Module, Value};
use crate::error::Error;

impl Module<'_> {
    /// Frees the erased instructions. `&mut` shows that no handle to one is left.
    fn free_erased(&mut self) {
        self.context.require_whole();
        for raw in self.erased.take() {
            // A pass may have made it an operand again after it was erased.
            self.drop_uses(Value::new(raw, self));
            llvm!(LLVMDeleteInstruction(raw));
        }
    }

    fn drop_uses(&self, value: Value<'_>) {
        if value.all_users().next().is_some() {
            value.replace_all_uses_with(self.undef(value.ty()).value());
        }
    }

    pub(crate) fn retarget(&mut self, machine: &Machine) {
        let layout = llvm!(LLVMCreateTargetDataLayout(machine.raw));
        llvm!(LLVMSetTarget(self.raw, machine.triple.as_ptr()));
        llvm!(LLVMSetModuleDataLayout(self.raw, layout));
        llvm!(LLVMDisposeTargetData(layout));
    }

    /// Lets the passes that `run` runs with no machine take the target to have libc, as the host does.
    pub(crate) fn with_c_library<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let own = c_string(&copy_c_string(llvm!(LLVMGetTarget(self.raw))));
        llvm!(LLVMSetTarget(self.raw, c"x86_64-unknown-linux-gnu".as_ptr()));
        let result = run(self);
        llvm!(LLVMSetTarget(self.raw, own.as_ptr()));
        result
    }

    pub(crate) fn strip_debug_info(&mut self) {
        self.free_erased();
        llvm!(LLVMStripModuleDebugInfo(self.raw));
    }

    /// Links `other` in. Its `linkonce` symbols come only as far as they are referred to.
    pub(crate) fn link(&mut self, mut other: Module<'_>) -> Result<(), Error> {
        assert!(self.context.raw == other.context.raw, "a module is from another context");
        self.free_erased();
        other.free_erased();
        // LLVM disposes of `other`.
        let (raw, other) = (self.with_bodies(), ManuallyDrop::new(other));
        self.context
            .guarded("link", || (llvm!(LLVMLinkModules2(raw, other.raw)) != 0).then(String::new))
    }

    /// Links definitions that cukiln wrote as text, and returns the names of its functions.
    pub(crate) fn link_text(&mut self, ir: &str) -> Result<Vec<String>, Error> {
        let other = Module::parse(self.context, "cukiln's own IR", ir.as_bytes())?;
        llvm!(LLVMSetTarget(other.raw, llvm!(LLVMGetTarget(self.raw))));
        llvm!(LLVMSetModuleDataLayout(other.raw, llvm!(LLVMGetModuleDataLayout(self.raw))));
        let names = other.definitions().into_iter().map(|function| function.name()).collect();
        self.link(other).map(|()| names)
    }

    /// Links text as [`Self::link_text`] does, and makes its functions internal, so that `globaldce`
    /// removes them once they are inlined.
    pub(crate) fn link_helpers(&mut self, ir: &str) -> Result<(), Error> {
        for name in self.link_text(ir)? {
            self.function(&name).expect("it was just linked").set_linkage(Linkage::Internal);
        }
        Ok(())
    }

    /// Makes every definition `linkonce`, so that linking takes only what is referred to.
    ///
    /// Local symbols get `suffix`. So they stay apart from those of other modules, and are still
    /// taken only once if this module is linked again.
    pub(crate) fn make_lazy_to_link(&mut self, suffix: &str) {
        llvm!(LLVMSetModuleInlineAsm2(self.raw, c"".as_ptr(), 0));
        self.erase_globals(|module| {
            let mut appending = Vec::new();
            for (index, global) in module.globals().into_iter().chain(module.aliases()).enumerate()
            {
                match global.linkage() {
                    _ if global.is_declaration() => continue,
                    Some(Linkage::Appending) => {
                        appending.push(global);
                        continue;
                    }
                    Some(Linkage::Internal | Linkage::Private) => {
                        global.rename(&format!("{}{suffix}.{index}", global.name()));
                    }
                    _ => {}
                }
                global.set_linkage(Linkage::LinkOnceOdr);
                llvm!(LLVMSetVisibility(global.raw, LLVMDefaultVisibility));
                if global.kind() != Kind::Alias {
                    llvm!(LLVMSetComdat(global.raw, null_mut()));
                    llvm!(LLVMSetSection(global.raw, c"".as_ptr()));
                }
            }
            appending
        });
    }

    /// Makes each use of an alias a use of its target.
    pub(crate) fn resolve_aliases(&mut self) {
        for alias in self.aliases() {
            let target = alias.parts().next().expect("an alias has a target");
            alias.replace_all_uses_with(target.value());
        }
    }

    /// Redirects the uses of the first global of each pair to the second, through an `addrspacecast`
    /// if they differ in that.
    pub(crate) fn redirect_globals(
        &mut self,
        pairs: impl for<'m> FnOnce(&'m Module<'m>) -> Vec<(Global<'m>, Global<'m>)>,
    ) {
        self.redirect(pairs(self));
    }

    /// Redirects as [`Self::redirect_globals`] does, and erases the first global of each pair.
    pub(crate) fn replace_globals(
        &mut self,
        pairs: impl for<'m> FnOnce(&'m Module<'m>) -> Vec<(Global<'m>, Global<'m>)>,
    ) {
        self.erase_globals(|module| module.redirect(pairs(module)));
    }

    /// Puts a number in the place of each function's address, everywhere but in direct calls of it.
    pub(crate) fn replace_addresses(
        &mut self,
        pairs: impl for<'m> FnOnce(&'m Module<'m>) -> Vec<(Function<'m>, u64)>,
    ) {
        for (function, number) in pairs(self) {
            let (calls, number) =
                (function.call_sites(), self.integer(self.context.integer_type(64), number));
            let address = llvm!(LLVMConstIntToPtr(number.raw, function.ty().raw_in(self.context)));
            function.replace_all_uses_with(Value::new(address, self));
            calls.into_iter().for_each(|call| call.set_callee(function));
        }
    }

    /// Returns the globals that are no longer used. The caller's `&mut` shows that no handle to a
    /// constant is left, as LLVM frees each constant that held one of them.
    fn redirect<'m>(&'m self, pairs: Vec<(Global<'m>, Global<'m>)>) -> Vec<Global<'m>> {
        let redirect = |(old, new): (Global<'m>, Global<'m>)| {
            let cast = llvm!(LLVMConstPointerCast(new.raw_in(self), old.ty().raw_in(self.context)));
            old.replace_all_uses_with(Value::new(cast, self));
            old
        };
        pairs.into_iter().map(redirect).collect()
    }

    /// Erases functions and variables. A use that is left becomes `undef`.
    pub(crate) fn erase_globals(
        &mut self,
        globals: impl for<'m> FnOnce(&'m Module<'m>) -> Vec<Global<'m>>,
    ) {
        let mut doomed: Vec<_> = globals(self).into_iter().map(|it| it.raw_in(self)).collect();
        doomed.sort_unstable();
        doomed.dedup();
        self.free_erased();
        for raw in doomed {
            let global = Value::new(raw, self);
            self.drop_uses(global);
            match global.kind() {
                Kind::Function => llvm!(LLVMDeleteFunction(raw)),
                Kind::Variable => llvm!(LLVMDeleteGlobal(raw)),
                _ => panic!("the C API cannot erase an alias"),
            }
        }
    }

    /// Runs a pipeline in `opt`'s syntax. With no machine, it assumes nothing of the target.
    pub(crate) fn run(&mut self, pipeline: &str, machine: Option<&Machine>) -> Result<(), Error> {
        self.run_passes(None, pipeline, machine)
    }

    /// Runs a pipeline of function passes on some functions.
    pub(crate) fn run_on(
        &mut self,
        pipeline: &str,
        machine: Option<&Machine>,
        functions: impl for<'m> FnOnce(&'m Module<'m>) -> Vec<Function<'m>>,
    ) -> Result<(), Error> {
        let bodies = functions(self).into_iter().filter(|function| !function.is_declaration());
        let bodies: Vec<_> = bodies.map(|function| function.raw_in(self)).collect();
        // A function pass never erases a function that has a body.
        bodies.into_iter().try_for_each(|raw| self.run_passes(Some(raw), pipeline, machine))
    }

    fn run_passes(
        &mut self,
        function: Option<LLVMValueRef>,
        pipeline: &str,
        machine: Option<&Machine>,
    ) -> Result<(), Error> {
        self.free_erased();
        let module = self.with_bodies();
        let (text, machine) = (c_string(pipeline), machine.map_or(null_mut(), |it| it.raw));
        let options = llvm!(LLVMCreatePassBuilderOptions());
        // A GPU thread gains nothing from SIMD. Its wide loads come from the back end.
        llvm!(LLVMPassBuilderOptionsSetLoopVectorization(options, 0));
        llvm!(LLVMPassBuilderOptionsSetLoopInterleaving(options, 0));
        llvm!(LLVMPassBuilderOptionsSetSLPVectorization(options, 0));
        let result = self.context.guarded(&format!("run {pipeline}"), || {
            let error = present(match function {
                Some(raw) => llvm!(LLVMRunPassesOnFunction(raw, text.as_ptr(), machine, options)),
                None => llvm!(LLVMRunPasses(module, text.as_ptr(), machine, options)),
            })?;
            let message = llvm!(LLVMGetErrorMessage(error));
            let text = copy_c_string(message);
            llvm!(LLVMDisposeErrorMessage(message));
            Some(text)
        });
        llvm!(LLVMDisposePassBuilderOptions(options));
        result
    }

    pub(crate) fn emit_ptx(&mut self, machine: &Machine) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.emit(machine, "write PTX", LLVMAssemblyFile)?)
            .into_owned())
    }

    pub(crate) fn emit_object(&mut self, machine: &Machine) -> Result<Vec<u8>, Error> {
        self.emit(machine, "write an object", LLVMObjectFile)
    }

    fn emit(
        &mut self,
        machine: &Machine,
        step: &str,
        kind: LLVMCodeGenFileType,
    ) -> Result<Vec<u8>, Error> {
        self.free_erased();
        let (module, mut message, mut buffer) = (self.with_bodies(), null_mut(), null_mut());
        self.context.guarded(step, || {
            let failed = llvm!(LLVMTargetMachineEmitToMemoryBuffer(
                machine.raw,
                module,
                kind,
                &mut message,
                &mut buffer
            ));
            (failed != 0).then(|| take_message(message))
        })?;
        Ok(take_buffer(buffer))
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        if !self.context.is_broken.get() {
            self.free_erased();
            llvm!(LLVMDisposeModule(self.raw));
        }
    }
}
