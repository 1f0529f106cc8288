"""Names the symbol that ties a crate to its bundle. rules/policy/cases.bzl has the cases."""

visibility(["//rules/...", "//tests/rules"])

# Starlark has no `ord`, so a character's code is 32 more than its index here.
_ASCII = "".join([" !\"#$%&'()*+,-./0123456789:;<=>?@", "ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`", "abcdefghijklmnopqrstuvwxyz{|}~"])

def anchor_symbol(crate_id):
    """Returns the same name as `cukiln_formats::anchor_symbol` gives."""
    if [character for character in crate_id.elems() if character not in _ASCII]:
        fail("The label of a target with device code must be ASCII: " + crate_id)
    return "__cukiln_anchor_" + "".join(["%x" % (32 + _ASCII.index(character)) for character in crate_id.elems()])
