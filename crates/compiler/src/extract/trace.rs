//! What a traced shard keeps for messages: the user's own lines, and the package of each function of a
//! dependency.
//!
//! Code with no line takes that of its caller when it is inlined. So once all other lines are gone,
//! each instruction of an optimised kernel has the user's innermost line.

use super::kernels::Found;
use super::request::Request;
use super::sources::Sources;
use crate::error::Error;
use crate::llvm::Module;
use crate::symbol::{self, BODY_PREFIX, PACKAGE_ATTRIBUTE};

pub(super) fn keep_own_lines(
    module: &Module<'_>,
    sources: &Sources<'_>,
    request: &Request,
    root: &str,
    found: &[Found<'_>],
) -> Result<(), Error> {
    let packages = sources.packages(module.context(), &request.versions)?;
    let mut own: Vec<_> = request.kernel_crates.iter().map(String::as_str).collect();
    own.retain(|name| packages.iter().all(|package| package.name != *name));
    own.extend(found.iter().filter_map(|it| it.kernel.name.split("::").next()).chain([root]));
    for function in module.definitions() {
        let name = function.name();
        let defining = symbol::defining_crate(&name);
        // `#[no_mangle]` code has lines only if it is the user's, but the standard library's legacy
        // symbols have them too.
        let is_own = match &defining {
            Some(defining) => own.contains(&defining.as_str()),
            None => name.starts_with(BODY_PREFIX) || !name.starts_with("_ZN"),
        };
        if !is_own {
            function.drop_debug_info();
        }
        // Only a crate's id tells two of its versions apart.
        let named = packages.iter().filter(|package| Some(&package.name) == defining.as_ref());
        if let Some(package) = named.max_by_key(|it| symbol::mentions(&name, &it.name, it.id)) {
            let label = format!("{} {}", package.name, package.version);
            function.set_string_attribute(PACKAGE_ATTRIBUTE, &label);
        }
    }
    Ok(())
}
