//! Describes an enum with fields as a struct: the name of its `variant`, and then every variant over the same bytes.
//!
//! DWARF has variant parts for these, but cuda-gdb 13.0 reads their tag from the host's memory.
//! `cukiln debug` has gdb print only the variant that is meant.

use super::metadata::Nodes;

/// The new `elements` of a type, if it is such an enum.
pub(super) fn members(ty: &str, nodes: &Nodes<'_>) -> Option<String> {
    let part = *nodes.list(nodes.field(ty, "elements")?).first()?;
    nodes.field(part, "tag").filter(|tag| *tag == "DW_TAG_variant_part")?;
    let variants = nodes.list(nodes.field(part, "elements")?);
    let tag = nodes.field(part, "discriminator").and_then(|tag| tag_member(tag, &variants, nodes));
    Some(format!("!{{{}}}", Vec::from_iter(tag.as_deref().into_iter().chain(variants)).join(", ")))
}

/// Where the tag lies in a niche, the variant that has that field gets no value.
fn tag_member(tag: &str, variants: &[&str], nodes: &Nodes<'_>) -> Option<String> {
    // gdb has no wider integers.
    let bits = nodes.bytes_of(tag).filter(|bytes| (1..=8).contains(bytes))? * 8;
    let enumerator = |variant: &&str| {
        // Such as `i8 -1`.
        let value: i128 = nodes.field(variant, "extraData")?.split_once(' ')?.1.parse().ok()?;
        let (name, value) = (nodes.field(variant, "name")?, value.rem_euclid(1 << bits));
        Some(format!("!DIEnumerator(name: {name}, value: {value}, isUnsigned: true)"))
    };
    Some(format!(
        "!DIDerivedType(tag: DW_TAG_member, name: \"variant\", size: {bits}, offset: {}, \
         baseType: !DICompositeType(tag: DW_TAG_enumeration_type, name: \"{{variant}}\", size: {bits}, \
         baseType: !DIBasicType(name: \"u{bits}\", size: {bits}, encoding: DW_ATE_unsigned), elements: !{{{}}}))",
        nodes.field(tag, "offset").unwrap_or("0"),
        Vec::from_iter(variants.iter().filter_map(enumerator)).join(", ")
    ))
}
