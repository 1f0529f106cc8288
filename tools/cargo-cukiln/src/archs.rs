//! Lists of archs in rules_cuda's syntax. `rules/policy/cases.bzl` has the cases.

use std::collections::BTreeMap;

use cukiln_formats::arch::{Arch, ParseError};
use cukiln_formats::ptx;

/// Why a list of archs is refused.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Name(#[from] ParseError),
    #[error("{group:?} must start with a virtual arch, such as {}", first.to_virtual())]
    RealSource { group: String, first: Arch },
    #[error("in {group:?}, PTX for {from} cannot become {output}")]
    Unreachable { group: String, from: Arch, output: Arch },
    #[error("{output} is asked for from both {first} and {second}")]
    TwoSources { output: Arch, first: Arch, second: Arch },
    #[error("the list of archs is empty; give at least one, such as sm_80")]
    Empty,
}

/// The virtual arch that each image is made from, by the image's own arch.
pub type Images = BTreeMap<Arch, Arch>;

/// Parses groups such as `compute_80:sm_80,sm_86`. One text may hold several, joined by `;`.
pub fn parse(texts: &[String]) -> Result<Images, Error> {
    let mut images = Images::new();
    let groups = texts.iter().flat_map(|text| text.split(';')).map(str::trim);
    for group in groups.filter(|group| !group.is_empty()) {
        let arch = |name: &str| name.trim().parse::<Arch>();
        let (stated, outputs) = match group.split_once(':') {
            Some((source, outputs)) => (Some(arch(source)?), outputs),
            None => (None, group),
        };
        if let Some(first) = stated.filter(|source| !source.is_virtual) {
            return Err(Error::RealSource { group: group.to_owned(), first });
        }
        let outputs = outputs.split(',').map(arch).collect::<Result<Vec<_>, _>>()?;
        let lowest = outputs.iter().map(|output| output.to_virtual()).min();
        for &output in &outputs {
            let source = stated.or(lowest.filter(|_| !output.is_virtual)).unwrap_or(output);
            if !ptx::can_target(source, output) || (output.is_virtual && source != output) {
                return Err(Error::Unreachable { group: group.to_owned(), from: source, output });
            }
            if let Some(first) = images.insert(output, source).filter(|first| *first != source) {
                return Err(Error::TwoSources { output, first, second: source });
            }
        }
    }
    if images.is_empty() {
        return Err(Error::Empty);
    }
    Ok(images)
}

#[cfg(test)]
mod tests {
    use cukiln_formats::arch::ComputeCapability;

    use super::*;
    use crate::policy::cases;

    #[test]
    fn names_follow_the_shared_cases() {
        for name in cases::<String>("ARCH_NAMES") {
            assert_eq!(name.parse::<Arch>().unwrap().to_string(), name);
        }
        for name in cases::<String>("NOT_ARCH_NAMES") {
            assert_eq!(name.parse::<Arch>(), Err(ParseError::Arch(name)));
        }
        for (text, number) in cases::<(String, u32)>("COMPUTE_CAPABILITIES") {
            assert_eq!(text.parse(), Ok(ComputeCapability::from_number(number)));
        }
        for text in cases::<String>("NOT_COMPUTE_CAPABILITIES") {
            assert!(text.parse::<ComputeCapability>().is_err(), "{text}");
        }
    }

    #[test]
    fn images_run_where_nvidia_says() {
        for (arch, expected) in cases::<(Arch, Vec<u32>)>("RUNS_ON") {
            let mut gpus = cases("GPUS");
            gpus.retain(|&gpu| arch.runs_on(ComputeCapability::from_number(gpu)));
            assert_eq!(gpus, expected, "{arch}");
        }
    }

    #[test]
    fn each_image_has_its_source() {
        for (text, expected) in cases::<(String, Vec<String>)>("GROUPS") {
            let images = parse(&[text]).unwrap().into_iter();
            let mut found: Vec<_> =
                images.map(|(output, from)| format!("{from}>{output}")).collect();
            found.sort();
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, words) in cases::<(String, String)>("REFUSED_GROUPS") {
            let message = parse(&[text]).unwrap_err().to_string();
            assert!(message.contains(&words), "{message}");
        }
    }
}
