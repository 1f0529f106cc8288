"""Custom alias rules, which forward a crate's providers and run no rustc."""

load("@rules_rust//rust:rust_common.bzl", "COMMON_PROVIDERS")

def _forwarding(attribute):
    return rule(
        implementation = lambda ctx: [getattr(ctx.attr, attribute)[provider] for provider in COMMON_PROVIDERS],
        attrs = {attribute: attr.label()},
    )

forwarding_alias = _forwarding("actual")
_exporting_alias = _forwarding("exports")

# The device pass does not follow this attribute.
hiding_alias = _forwarding("hidden")

def wrapped_alias(name, actual):
    """Two aliases in a row, as a macro over with_cfg's rules declares."""
    _exporting_alias(name = name + ".exported", exports = actual)
    forwarding_alias(name = name, actual = name + ".exported")
