//! Finds an entry, before its lowering is inlined or after.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::entries;
use crate::intrinsic::Intrinsic;

/// Every intrinsic.
pub static CATALOG: LazyLock<Vec<Intrinsic>> = LazyLock::new(entries::all);

/// The intrinsic that the Rust function at `path` is, if any.
pub fn find(path: &str) -> Option<&'static Intrinsic> {
    CATALOG.iter().find(|intrinsic| intrinsic.path == path)
}

/// The intrinsic that has this LLVM function, or this template of inline PTX, among its
/// [operations](Intrinsic::operations).
pub fn find_operation(callee: &str) -> Option<&'static Intrinsic> {
    static BY_OPERATION: LazyLock<HashMap<&str, &Intrinsic>> = LazyLock::new(|| {
        let pairs = |intrinsic: &'static Intrinsic| {
            intrinsic.operations().into_iter().map(move |operation| (operation, intrinsic))
        };
        CATALOG.iter().flat_map(pairs).collect()
    });
    BY_OPERATION.get(callee).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_path_has_one_entry() {
        for intrinsic in CATALOG.iter() {
            assert!(std::ptr::eq(find(&intrinsic.path).unwrap(), intrinsic), "{}", intrinsic.path);
        }
    }

    #[test]
    fn an_operation_leads_back_to_its_facts() {
        for intrinsic in CATALOG.iter() {
            let (path, operations) = (&intrinsic.path, intrinsic.operations());
            assert!(
                !operations.is_empty() || intrinsic.callees().is_empty(),
                "{path}: none of its calls holds `{}`",
                intrinsic.instruction
            );
            for operation in operations {
                assert!(!operation.contains('\\'), "{path}: LLVM would unescape {operation:?}");
                let found = find_operation(operation).unwrap();
                assert_eq!(
                    (found.effects, &found.range),
                    (intrinsic.effects, &intrinsic.range),
                    "{path}"
                );
            }
        }
    }

    /// LLVM's declaration of a special register does not say whether it differs between threads.
    #[test]
    fn each_special_register_that_a_lowering_reads_has_an_entry() {
        let callees = CATALOG.iter().flat_map(Intrinsic::callees);
        let registers: Vec<_> = callees.filter(|callee| callee.contains(".sreg.")).collect();
        assert!(registers.contains(&"llvm.nvvm.read.ptx.sreg.tid.x"));
        for register in registers {
            assert!(find_operation(register).is_some(), "{register}");
        }
    }
}
