//! Lets the standard library's `Once` run on a GPU, as it is but for its futex.
//!
//! A wait on a futex may return at any time, so one that returns at once is a spin, and needs no waking.

use crate::error::Error;
use crate::lower::code::Code;
use crate::symbol::{self, ONCE};

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let module = &code.module;
    // `lazy_statics` looks for calls of the slow path, with a static as their argument.
    for function in module.definitions() {
        let wrappers = ["std::sync::once::Once>::call_once", "std::sync::once_lock::OnceLock<"];
        if wrappers.iter().any(|path| symbol::owner(&function.name()).starts_with(path)) {
            function.remove_attribute("noinline");
            function.add_attribute("alwaysinline");
        }
    }
    for function in
        module.definitions().into_iter().filter(|it| symbol::owner(&it.name()).starts_with(ONCE))
    {
        function.add_attribute("noinline");
        for call in function
            .calls()
            .filter(|it| it.called_function().is_some_and(|it| it.name() == "syscall"))
        {
            call.replace_with(module.integer(call.ty(), 0).value());
        }
    }
    Ok(())
}
