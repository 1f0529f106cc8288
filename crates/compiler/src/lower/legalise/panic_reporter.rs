//! Connects panics to the library's reporter, in builds with line info.

use crate::error::Error;
use crate::lower::code::Code;
use crate::symbol::{KERNEL_NAME, PANIC, REPORT_PANIC};

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if code.module.function(PANIC).is_none() {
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
    code.module.link_text(&text).map(drop)
}
