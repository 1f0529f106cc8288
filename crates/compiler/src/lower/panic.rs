//! Connects panics to the library's reporter, in builds with line info.

use std::collections::HashMap;

use cukiln_formats::stage::Kernel;

use crate::Error;
use crate::llvm::{Machine, Module, Value};
use crate::symbol::{PANIC, REPORT_PANIC};

/// Stands for the running kernel's name until inlining has shown which kernel that is.
pub(super) const KERNEL_NAME: &str = "cukiln.kernel_name";

pub(super) fn link(module: &Module<'_>, machine: &Machine) -> Result<(), Error> {
    if module.function(PANIC).is_none() {
        return Ok(());
    }
    // The mailbox is the library's `Mailbox`, which the loader finds by this name.
    let text = format!(
        r#"@cukiln_panic_mailbox = addrspace(1) externally_initialized global [16 x i8] zeroinitializer, align 16
        declare ptr @{KERNEL_NAME}()
        declare void @"{REPORT_PANIC}"(ptr, ptr, ptr)
        define void @{PANIC}(ptr %location) alwaysinline {{
          %kernel = call ptr @{KERNEL_NAME}()
          %mailbox = addrspacecast ptr addrspace(1) @cukiln_panic_mailbox to ptr
          call void @"{REPORT_PANIC}"(ptr %mailbox, ptr %kernel, ptr %location)
          ret void
        }}"#
    );
    module.link_text(&text, machine)
}

/// A function that was not inlined may serve several kernels, so it reports no name.
pub(super) fn name_kernels(module: &Module<'_>, kernels: &[Kernel]) {
    let Some(placeholder) = module.function(KERNEL_NAME) else { return };
    let names: HashMap<_, _> =
        kernels.iter().map(|kernel| (&*kernel.entry, &*kernel.name)).collect();
    for function in module.functions() {
        let calls: Vec<Value> =
            function.instructions().filter(|call| call.callee() == Some(placeholder)).collect();
        if !calls.is_empty() {
            let text = format!("{}\0", names.get(&*function.name()).unwrap_or(&""));
            let name = module.add_constant("kernel_name", module.bytes(text.as_bytes()));
            calls.into_iter().for_each(|call| call.replace_with(name));
        }
    }
}
