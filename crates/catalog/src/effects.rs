//! What an intrinsic's operation does besides computing its result.

/// Which threads must run an operation together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convergence {
    /// Each thread runs it alone.
    Independent,
    /// The threads of a warp do, so the optimiser may not copy it into the arms of a branch.
    Convergent,
    /// Convergent, and every thread of the block waits at it for all the others.
    Barrier,
}

/// Whether the threads of a block get the same result from the same operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniformity {
    /// They do, or there is no result.
    Uniform,
    /// They need not.
    Divergent,
}

/// What an operation does to memory that a kernel can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Nothing, so it may be moved, merged with an equal one, or removed if its result is unused.
    Untouched,
    /// It only reads.
    Reads,
    /// It may write, or orders other accesses.
    Writes,
}

/// Every entry must state all three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    /// Which threads must run it together.
    pub convergence: Convergence,
    /// Whether its result differs between threads.
    pub uniformity: Uniformity,
    /// What it does to memory.
    pub memory: Memory,
}

impl Effects {
    /// Only computes a result from its operands.
    pub(crate) const PURE: Self = Self {
        convergence: Convergence::Independent,
        uniformity: Uniformity::Uniform,
        memory: Memory::Untouched,
    };
    /// Reads what each thread has its own of, such as its index.
    pub(crate) const PER_THREAD: Self = Self { uniformity: Uniformity::Divergent, ..Self::PURE };
    /// Exchanges registers among the lanes of a warp.
    pub const WARP: Self = Self { convergence: Convergence::Convergent, ..Self::PER_THREAD };
    /// Writes memory or orders accesses, and has no result.
    pub(crate) const WRITES: Self = Self { memory: Memory::Writes, ..Self::PURE };
    /// The same, for the lanes of a warp together.
    pub(crate) const WARP_WRITES: Self =
        Self { convergence: Convergence::Convergent, ..Self::WRITES };
    /// Orders memory among all the threads of a block, which wait for each other.
    pub const BARRIER: Self = Self { convergence: Convergence::Barrier, ..Self::WRITES };
    /// Writes memory, and has a result that depends on the other threads.
    pub(crate) const ATOMIC: Self = Self { memory: Memory::Writes, ..Self::PER_THREAD };

    /// A call of inline PTX as text IR, from `asm` on, that tells LLVM of these effects.
    pub fn inline_ptx(self, template: &str, constraints: &str, arguments: &str) -> String {
        let (keyword, clobber, memory) = match self.memory {
            Memory::Untouched => ("", "", " willreturn memory(none)"),
            Memory::Reads => ("", "", " willreturn memory(read)"),
            Memory::Writes => (" sideeffect", "~{memory}", ""),
        };
        let constraints: Vec<_> =
            [constraints, clobber].into_iter().filter(|it| !it.is_empty()).collect();
        let constraints = constraints.join(",");
        let convergent =
            if self.convergence == Convergence::Independent { "" } else { " convergent" };
        format!(
            r#"asm{keyword} "{template}", "{constraints}"({arguments}){convergent} nounwind{memory}"#
        )
    }
}
