//! The losses of speed that a build warns of, and which of them a kernel allows or denies.

use std::collections::BTreeSet;

use cukiln_symbols::cliff_names;
use serde::{Deserialize, Serialize};

/// What all the registers of a thread hold.
const REGISTER_BYTES: u64 = 255 * 4;

/// How a loop loses speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// It has a constant length but was not unrolled, so what it indexes is in local memory.
    LocalArray {
        /// The size of the largest such array.
        bytes: u64,
    },
    /// It was not unrolled as its hint asks.
    MissedUnroll {
        /// The hint's count; 0 asks for all iterations.
        count: u64,
    },
    /// Its hint is in a closure, from which it cannot reach the loop.
    HintInClosure,
    /// It is hot, and spills registers.
    LoopSpill,
}

impl Loss {
    /// What `#[cliffs]` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::LocalArray { .. } => cliff_names::LOCAL_ARRAY,
            Self::MissedUnroll { .. } | Self::HintInClosure => cliff_names::MISSED_UNROLL,
            Self::LoopSpill => cliff_names::LOOP_SPILL,
        }
    }

    /// What happens, as the end of a sentence that starts with the kernel.
    pub fn problem(self) -> String {
        match self {
            Self::LocalArray { bytes } => format!(
                "keeps an array of {bytes} bytes in local memory, because a loop of constant length was not unrolled"
            ),
            Self::MissedUnroll { count: 0 } => {
                "has a loop whose #[unroll] was not honoured".to_owned()
            }
            Self::MissedUnroll { count } => {
                format!("has a loop whose #[unroll({count})] was not honoured")
            }
            Self::HintInClosure => {
                "has a hint::unroll that was not honoured, as its closure has no loop around it"
                    .to_owned()
            }
            Self::LoopSpill => "spills registers to local memory in a hot loop".to_owned(),
        }
    }

    /// What to do about it.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::LocalArray { bytes: ..=REGISTER_BYTES } => {
                "make it a `for` loop with #[unroll], or with hint::unroll(0) in its body, so that each index is a constant"
            }
            Self::LocalArray { .. } => {
                "no thread has that many registers: work on a smaller part at a time, or use shared memory"
            }
            Self::MissedUnroll { count: 0 } => {
                "give the loop a constant length, or ask for a count, as in #[unroll(4)]"
            }
            Self::MissedUnroll { .. } => {
                "give the loop a constant length that the count divides, or remove the hint"
            }
            Self::HintInClosure => "write the loop with `for`, and put the hint in its body",
            Self::LoopSpill => {
                "keep fewer values alive in the loop, or leave a thread more registers with lower #[launch_bounds]"
            }
        }
    }
}

/// What `#[cliffs]` declares. The names are text, so that a manifest with a later one stays readable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CliffLevels {
    /// The losses that are not reported.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub allow: BTreeSet<String>,
    /// Those that fail the build.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub deny: BTreeSet<String>,
}

impl CliffLevels {
    /// Reads lines such as `deny loop_spill`, with which a kernel's descriptor ends.
    pub(crate) fn from_lines<'a>(lines: impl Iterator<Item = &'a str> + Clone) -> Self {
        let names = |level: &str| {
            lines.clone().filter_map(|line| Some(line.strip_prefix(level)?.to_owned())).collect()
        };
        Self { allow: names("allow "), deny: names("deny ") }
    }

    /// Whether every loss is a warning.
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}
