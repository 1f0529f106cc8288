//! Lists of archs in rules_cuda's syntax, read as the Bazel rules read them.

use std::collections::BTreeMap;

use cukiln_formats::arch::Arch;
use cukiln_formats::ptx;

use crate::Result;

/// Cubins for sm_80 and sm_90, and PTX for newer GPUs.
pub const DEFAULT: &str = "compute_80:sm_80;compute_90:sm_90,compute_90";

/// The virtual arch that each image is made from, by the image's own arch.
pub type Images = BTreeMap<Arch, Arch>;

/// Parses groups such as `compute_80:sm_80,sm_86`. One text may hold several, joined by `;`.
pub fn parse(texts: &[String]) -> Result<Images> {
    let mut images = Images::new();
    let groups = texts.iter().flat_map(|text| text.split(';')).map(str::trim);
    for group in groups.filter(|group| !group.is_empty()) {
        let arch = |name: &str| name.trim().parse::<Arch>();
        let (stated, outputs) = match group.split_once(':') {
            Some((source, outputs)) => (Some(arch(source)?), outputs),
            None => (None, group),
        };
        if let Some(source) = stated.filter(|source| !source.is_virtual) {
            let example = source.to_virtual();
            return Err(
                format!("{group:?} must start with a virtual arch, such as {example}").into()
            );
        }
        let outputs = outputs.split(',').map(arch).collect::<std::result::Result<Vec<_>, _>>()?;
        let lowest = outputs.iter().map(|output| output.to_virtual()).min();
        for &output in &outputs {
            let source = stated.or(lowest.filter(|_| !output.is_virtual)).unwrap_or(output);
            if !ptx::can_target(source, output) || (output.is_virtual && source != output) {
                return Err(format!("in {group:?}, PTX for {source} cannot become {output}").into());
            }
            if let Some(other) = images.insert(output, source).filter(|other| *other != source) {
                return Err(format!("{output} is asked for from both {other} and {source}").into());
            }
        }
    }
    if images.is_empty() {
        return Err("the list of archs is empty; give at least one, such as sm_80".into());
    }
    Ok(images)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let pair = |(output, source)| format!("{source}>{output}");
        let images =
            parse(&[text.to_owned()]).map(|it| it.into_iter().map(pair).collect::<Vec<_>>());
        images.map_or_else(|error| error.to_string(), |images| images.join(" "))
    }

    #[test]
    fn each_image_has_its_source() {
        assert_eq!(read(DEFAULT), "compute_80>sm_80 compute_90>sm_90 compute_90>compute_90");
        assert_eq!(read(" sm_89 ; sm_75;"), "compute_75>sm_75 compute_89>sm_89");
        assert_eq!(
            read("sm_86, sm_80,compute_90"),
            "compute_80>sm_80 compute_80>sm_86 compute_90>compute_90"
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (text, words) in [
            ("", "is empty"),
            ("sm_80,", "\"\" is not an arch"),
            ("8.6", "\"8.6\" is not an arch"),
            ("sm_80:sm_86", "such as compute_80"),
            ("compute_90:sm_80", "PTX for compute_90 cannot become sm_80"),
            ("compute_80:compute_90", "cannot become compute_90"),
            ("sm_86;compute_80:sm_86", "from both compute_86 and compute_80"),
        ] {
            assert!(read(text).contains(words), "{text}: {}", read(text));
        }
    }
}
