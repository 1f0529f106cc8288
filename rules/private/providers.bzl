"""What cukiln's rules hand each other."""

visibility("//rules/...")

CudaCrateInfo = provider(
    "Marks a target that offers another target's crate, with its device code attached.",
    fields = {},
)

DeviceSourcesInfo = provider(
    "Device code that is linked into the images of whatever depends on it.",
    fields = {
        "defines": "depset[str]: macros for `.cu` modules.",
        "files": "depset[File]: modules and their sidecars.",
        "headers": "depset[File]: headers for `.cu` modules.",
        "includes": "depset[str]: folders to search for headers.",
    },
)

ShardsInfo = provider(
    "A crate's kernels with the user's lines, before they are lowered for any arch.",
    fields = {
        "shards": "list: the `bitcode` and `kernels` file of each traced shard.",
        "srcs": "depset[File]: the sources that those lines are in.",
    },
)

def crate_id(name):
    """Returns the id of a target of the current package: its label, with no machine's path in it.

    Args:
        name: The target's name.

    Returns:
        A string that is unique in a binary.
    """
    label = native.package_relative_label(name)
    return "{}//{}:{}".format("@" + label.repo_name if label.repo_name else "", label.package, label.name)
