//! What `needs_cc` says: the archs that some code may be built for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::arch::{Arch, ComputeCapability, ParseError, Variant, stored_as_text};

/// `8.0` for that compute capability and every later one, `10.0f` for the `f` and `a` archs of that
/// family, or `9.0a` for that `a` arch alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Claim {
    /// The digits.
    pub cc: ComputeCapability,
    /// The suffix.
    pub variant: Variant,
}

impl Claim {
    /// From the word that the macros write: the digits, and above 16 bits 1 for `f` or 2 for `a`.
    pub const fn from_word(word: u32) -> Self {
        let variant = match word >> 16 {
            0 => Variant::Portable,
            1 => Variant::Family,
            _ => Variant::Specific,
        };
        Self { cc: ComputeCapability::from_number(word & 0xffff), variant }
    }

    /// The claim to need what `arch` is the first to have.
    pub const fn of(arch: Arch) -> Self {
        Self { cc: arch.cc, variant: arch.variant }
    }

    /// The first arch that meets it.
    pub const fn arch(self) -> Arch {
        Arch { cc: self.cc, variant: self.variant, is_virtual: false }
    }

    /// Whether the code may be built for `arch`.
    pub fn is_met_by(self, arch: Arch) -> bool {
        arch.variant >= self.variant && self.holds_on(arch.cc)
    }

    /// Whether some build of the code could run on this GPU.
    pub fn holds_on(self, gpu: ComputeCapability) -> bool {
        self.arch().to_virtual().runs_on(gpu)
    }

    /// The arch to build for, so that the code runs on a GPU on which the claim holds.
    pub const fn arch_for(self, gpu: ComputeCapability) -> Arch {
        Arch { cc: gpu, ..self.arch() }
    }
}

impl FromStr for Claim {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (number, variant) = Variant::split(text);
        let cc = number.parse().map_err(|_| ParseError::ComputeCapability(text.to_owned()))?;
        Ok(Self { cc, variant })
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}{}", self.cc, self.variant.suffix()))
    }
}

stored_as_text!(Claim);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_is_met_by_the_archs_that_have_its_features() {
        let archs = "sm_80 sm_90 compute_90 sm_90a compute_90a sm_100 sm_100f sm_103a sm_120a";
        for (text, word, expected) in [
            ("10.0", 100, "sm_100 sm_100f sm_103a sm_120a"),
            ("10.0f", 100 | 1 << 16, "sm_100f sm_103a"),
            ("9.0a", 90 | 2 << 16, "sm_90a compute_90a"),
        ] {
            let claim: Claim = text.parse().unwrap();
            let meeting = archs.split(' ').filter(|arch| claim.is_met_by(arch.parse().unwrap()));
            assert_eq!(meeting.collect::<Vec<_>>().join(" "), expected);
            assert_eq!((claim.to_string(), Claim::from_word(word)), (text.to_owned(), claim));
        }
        for text in ["90a", "9.0b", "9.0af", "a", ""] {
            assert_eq!(text.parse::<Claim>(), Err(ParseError::ComputeCapability(text.to_owned())));
        }
    }
}
