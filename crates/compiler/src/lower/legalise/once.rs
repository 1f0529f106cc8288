//! Lets the standard library's `Once` run on a GPU, as it is but for its futex.
//!
//! A wait on a futex may return at any time, so one that returns at once is a spin, and needs no waking.

use crate::error::Error;
use crate::lower::code::Code;
use crate::symbol::{self, ONCE};

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let module = &code.module;
    for function in
        module.definitions().into_iter().filter(|it| symbol::owner(&it.name()).starts_with(ONCE))
    {
        // `lazy_statics` looks for its calls.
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
