//! Gives each panic report the name of its kernel, now that inlining has shown which that is.

use std::collections::HashMap;

use crate::error::Error;
use crate::lower::code::Code;
use crate::symbol::KERNEL_NAME;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let module = &code.module;
    let Some(placeholder) = module.function(KERNEL_NAME) else { return Ok(()) };
    let names: HashMap<_, _> =
        code.entries().map(|(kernel, entry)| (entry, &*kernel.name)).collect();
    for function in module.functions() {
        let calls: Vec<_> =
            function.calls().filter(|call| call.called_function() == Some(placeholder)).collect();
        if !calls.is_empty() {
            // A function that was not inlined may serve several kernels, so it reports no name.
            let text = format!("{}\0", names.get(&function).unwrap_or(&""));
            let name = module.add_constant("kernel_name", module.bytes(text.as_bytes()));
            calls.into_iter().for_each(|call| call.replace_with(name.value()));
        }
    }
    Ok(())
}
