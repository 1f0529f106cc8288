//! GPU architectures, and NVIDIA's rules for which image runs on which GPU.
//!
//! Bazel and Nix have the same grammar, so its cases are in `rules/policy/cases.bzl`, and
//! cargo-cukiln's tests run them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Text that is no architecture or compute capability.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// Not of the form `sm_90`, `sm_90a` or `compute_100f`.
    #[error("{0:?} is not an arch; write it like sm_90, sm_90a or compute_80")]
    Arch(String),
    /// Not of the form `7.5`.
    #[error("{0:?} is not a compute capability; write it like 7.5 or 12.0")]
    ComputeCapability(String),
}

/// A GPU's compute capability, such as 8.6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ComputeCapability(u32);

impl ComputeCapability {
    /// From the digits of an arch name: 86 is 8.6.
    pub const fn from_number(number: u32) -> Self {
        Self(number)
    }

    /// The digits of the arch name: 86 for 8.6.
    pub const fn number(self) -> u32 {
        self.0
    }

    /// The 8 of 8.6.
    pub const fn major(self) -> u32 {
        self.0 / 10
    }

    /// The 6 of 8.6.
    pub const fn minor(self) -> u32 {
        self.0 % 10
    }

    /// Tegra parts share a major version with desktop parts, but not their machine code.
    fn is_tegra(self) -> bool {
        matches!(self.0, 53 | 62 | 72 | 87 | 101)
    }

    fn is_same_family_from(self, floor: Self) -> bool {
        let desktop = !self.is_tegra() && !floor.is_tegra();
        self == floor || (desktop && self.major() == floor.major() && self > floor)
    }
}

fn from_digits(digits: &str) -> Option<ComputeCapability> {
    let plain = digits.bytes().all(|byte| byte.is_ascii_digit()) && !digits.starts_with('0');
    let number = digits.parse().ok().filter(|_| plain && (2..=3).contains(&digits.len()))?;
    Some(ComputeCapability(number))
}

impl FromStr for ComputeCapability {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.split_once('.')
            .filter(|(_, minor)| minor.len() == 1)
            .and_then(|(major, minor)| from_digits(&format!("{major}{minor}")))
            .ok_or_else(|| ParseError::ComputeCapability(text.to_owned()))
    }
}

impl fmt::Display for ComputeCapability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{}", self.major(), self.minor()))
    }
}

/// How far an arch's features carry over to other GPUs, from widest to narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variant {
    /// No suffix.
    Portable,
    /// `f`: this GPU and later ones of its family.
    Family,
    /// `a`: this GPU alone.
    Specific,
}

impl Variant {
    /// The text before a name's suffix, and what that suffix means.
    pub(crate) fn split(name: &str) -> (&str, Self) {
        match (name.strip_suffix('a'), name.strip_suffix('f')) {
            (Some(rest), _) => (rest, Self::Specific),
            (_, Some(rest)) => (rest, Self::Family),
            _ => (name, Self::Portable),
        }
    }

    pub(crate) const fn suffix(self) -> &'static str {
        match self {
            Self::Portable => "",
            Self::Family => "f",
            Self::Specific => "a",
        }
    }
}

/// What an image is built for: `sm_90` names machine code, `compute_90` names PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Arch {
    /// The digits.
    pub cc: ComputeCapability,
    /// The suffix.
    pub variant: Variant,
    /// Whether the name starts with `compute_`.
    pub is_virtual: bool,
}

impl Arch {
    /// The `sm_` arch, with no suffix, of a GPU.
    pub const fn real(cc: ComputeCapability) -> Self {
        Self { cc, variant: Variant::Portable, is_virtual: false }
    }

    /// The same digits and suffix after `sm_`.
    pub const fn to_real(self) -> Self {
        Self { is_virtual: false, ..self }
    }

    /// The same digits and suffix after `compute_`.
    pub const fn to_virtual(self) -> Self {
        Self { is_virtual: true, ..self }
    }

    /// Whether a GPU can run an image built for this arch.
    pub fn runs_on(self, gpu: ComputeCapability) -> bool {
        match (self.variant, self.is_virtual) {
            (Variant::Specific, _) => gpu == self.cc,
            (Variant::Portable, true) => gpu >= self.cc,
            (Variant::Family, _) | (Variant::Portable, false) => gpu.is_same_family_from(self.cc),
        }
    }

    /// Sorts the images that run on one GPU, best last: machine code over PTX, then the newer
    /// arch, then the narrower variant.
    pub fn preference(self) -> impl Ord {
        (!self.is_virtual, self.cc, self.variant)
    }
}

impl FromStr for Arch {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let invalid = || ParseError::Arch(text.to_owned());
        let (is_virtual, rest) = match text.split_once('_') {
            Some(("sm", rest)) => (false, rest),
            Some(("compute", rest)) => (true, rest),
            _ => return Err(invalid()),
        };
        let (digits, variant) = Variant::split(rest);
        Ok(Self { cc: from_digits(digits).ok_or_else(invalid)?, variant, is_virtual })
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if self.is_virtual { "compute" } else { "sm" };
        f.pad(&format!("{prefix}_{}{}", self.cc.0, self.variant.suffix()))
    }
}

/// Stores a type in JSON as the text that `Display` writes and `FromStr` reads.
macro_rules! stored_as_text {
    ($type:ty) => {
        impl From<$type> for String {
            fn from(value: $type) -> String {
                value.to_string()
            }
        }

        impl TryFrom<String> for $type {
            type Error = <$type as std::str::FromStr>::Err;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }
    };
}
pub(crate) use stored_as_text;

stored_as_text!(Arch);
stored_as_text!(ComputeCapability);

#[cfg(test)]
mod tests {
    use super::*;

    fn arch(text: &str) -> Arch {
        text.parse().unwrap()
    }

    #[test]
    fn the_narrowest_newest_cubin_is_preferred() {
        let best_last = ["compute_80", "compute_103a", "sm_100", "sm_100f", "sm_103", "sm_103a"];
        assert!(best_last.map(arch).is_sorted_by_key(|arch| arch.preference()));
    }
}
