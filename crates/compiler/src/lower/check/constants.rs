//! Checks that the `#[constant]` statics of an image fit its constant memory together.

use cukiln_plumbing::report::list;

use crate::analysis::references::References;
use crate::error::Error;
use crate::finding::Finding;
use crate::llvm::Variable;
use crate::lower::code::Code;
use crate::symbol::{self, address_space};
use crate::target::CONSTANT_BYTES;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let size = |variable: &Variable<'_>| code.module.size_of(variable.value_type());
    let mut constants = code.module.variables();
    constants.retain(|it| it.address_space() == address_space::CONSTANT);
    let total = constants
        .iter()
        .fold(0u64, |end, it| end.next_multiple_of(it.alignment().max(1).into()) + size(it));
    if total <= CONSTANT_BYTES || code.job.claim.is_some() {
        return Ok(());
    }
    constants.sort_by_key(|it| std::cmp::Reverse(size(it)));
    let name = |it: &Variable<'_>| symbol::demangle(&it.name());
    let all = list(constants.iter().map(|it| format!("`{}` ({} bytes)", name(it), size(it))));
    let problem = format!(
        "is in an image whose constant memory would be {total} bytes, of {CONSTANT_BYTES} at most: {all}"
    );
    let help = "make one a #[device] DeviceGlobal or a plain `static`, which have no such limit, or move \
                its kernels to another crate";
    // The largest that a kernel uses is the first to move, so the finding is at its use.
    let references = References::of(&code.module);
    let reaches: Vec<_> =
        code.entries().map(|(it, entry)| (it, references.reach(entry.global()))).collect();
    let user = constants.iter().find_map(|constant| {
        let (kernel, reach) =
            reaches.iter().find(|(_, reach)| reach.contains(constant.global()))?;
        Some((*kernel, reach.place_of(constant.global())))
    });
    let finding = user.or(code.job.kernels.first().map(|kernel| (kernel, None)));
    code.findings.extend(
        finding
            .map(|(kernel, place)| Finding { place, ..Finding::new(&kernel.name, problem, help) }),
    );
    Ok(())
}
