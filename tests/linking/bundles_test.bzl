"""Tests of which bundles a link kept."""

load("@bazel_skylib//rules:native_binary.bzl", "native_test")

def bundles_test(name, binary, kernels, archs = {}):
    """Expects a binary to verify, and to hold exactly some bundles.

    Args:
        name: The test's name.
        binary: The linked file.
        kernels: The number of kernels in each bundle, by its crate id.
        archs: The archs of those bundles that do not follow the flag, joined by commas.
    """
    native_test(
        name = name,
        size = "small",
        src = ":expect_bundles",
        out = name + ".run",
        args = ["$(rootpath //tools/cli:cukiln)", "$(rootpath {})".format(binary)] + [
            word
            for id, count in kernels.items()
            for word in [id, str(count), archs.get(id, "any")]
        ],
        data = ["//tools/cli:cukiln", binary],
    )
