//! What an instruction needs of the arch that it is built for.

use std::fmt;

use cukiln_formats::arch::{Arch, Variant};
use cukiln_formats::claim::Claim;

/// The features that provide an instruction, and the first PTX version that has it.
///
/// A feature is named as the first arch that has it. `sm_80` is in that and every later arch,
/// `sm_100f` in the `f` and `a` archs of that family, and `sm_90a` in that arch alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Floor {
    /// Any one of these is enough.
    pub features: Vec<Arch>,
    /// The PTX version, times ten.
    pub ptx: u32,
}

impl Floor {
    /// The lowest arch that any supported toolkit has, with the PTX version that it needs.
    pub fn lowest() -> Self {
        Self::of(Claim::from_word(50), 40)
    }

    /// The floor of inline PTX that makes this claim.
    pub fn of(claim: Claim, ptx: u32) -> Self {
        Self { features: vec![claim.arch()], ptx }
    }

    /// Whether code that is built for `arch` may use the instruction.
    pub fn is_met_by(&self, arch: Arch) -> bool {
        self.features.iter().any(|feature| Claim::of(*feature).is_met_by(arch))
    }

    /// The claim to suggest for a kernel that uses the instruction: a portable one, or else the oldest.
    pub fn widest(&self) -> Claim {
        let order = |feature: &&Arch| (feature.variant != Variant::Portable, feature.cc);
        Claim::of(*self.features.iter().min_by_key(order).expect("a floor has a feature"))
    }
}

/// Such as "sm_80 or later", or "sm_90a or the family of sm_100f".
impl fmt::Display for Floor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |feature: &Arch| match feature.variant {
            Variant::Portable => format!("{feature} or later"),
            Variant::Family => format!("the family of {feature}"),
            Variant::Specific => feature.to_string(),
        };
        f.write_str(&self.features.iter().map(describe).collect::<Vec<_>>().join(" or "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_is_in_the_archs_that_nvidia_gives_it() {
        let archs =
            "sm_75 sm_80 sm_90 sm_90a sm_100 sm_100f sm_100a sm_103f sm_103a sm_110f sm_120a";
        for (features, description, expected) in [
            ("sm_110", "sm_110 or later", "sm_110f sm_120a"),
            ("sm_90a", "sm_90a", "sm_90a"),
            ("sm_103f", "the family of sm_103f", "sm_103f sm_103a"),
            (
                "sm_90a sm_100f",
                "sm_90a or the family of sm_100f",
                "sm_90a sm_100f sm_100a sm_103f sm_103a",
            ),
        ] {
            let features = features.split(' ').map(|name| name.parse().unwrap()).collect();
            let floor = Floor { features, ptx: 80 };
            let meeting = archs.split(' ').filter(|arch| floor.is_met_by(arch.parse().unwrap()));
            assert_eq!(meeting.collect::<Vec<_>>().join(" "), expected);
            assert_eq!(floor.to_string(), description);
        }
    }
}
