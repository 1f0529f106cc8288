"""Parses lists of GPU archs in rules_cuda's syntax. rules/policy/cases.bzl has the cases."""

visibility(["//rules/...", "//tests/rules"])

# Tegra GPUs share a major version with desktop GPUs, but not their machine code.
_TEGRA = [53, 62, 72, 87, 101]

# From the suffix whose code runs on the most GPUs to the one whose code runs on the fewest.
_SUFFIXES = ["", "f", "a"]

def parse_arch(name):
    """Parses a name such as `sm_90a` or `compute_80`.

    Args:
        name: The text.

    Returns:
        Its `name`, `number`, `suffix`, `real` (`sm_`) name and whether it is `virtual`; or None.
    """
    kind, _, rest = name.partition("_")
    suffix = rest[-1] if rest.endswith(("a", "f")) else ""
    digits = rest.removesuffix(suffix)
    if kind not in ["sm", "compute"] or not digits.isdigit() or digits.startswith("0") or len(digits) not in [2, 3]:
        return None
    return struct(name = name, number = int(digits), suffix = suffix, real = "sm_" + rest, virtual = kind == "compute")

def parse_compute_capability(text):
    """Returns the number in an arch's name for a text such as `8.6`, or None."""
    major, dot, minor = text.partition(".")
    return int(major + minor) if major.isdigit() and dot and minor.isdigit() and len(minor) == 1 else None

def runs_on(arch, number):
    """Whether an image for `arch` serves a GPU, by NVIDIA's compatibility rules.

    Args:
        arch: A parsed arch.
        number: The GPU's compute capability, as in `sm_<number>`.

    Returns:
        A bool.
    """
    if arch.suffix == "a":
        return number == arch.number
    if arch.virtual and not arch.suffix:
        return number >= arch.number
    is_desktop = number not in _TEGRA and arch.number not in _TEGRA
    return number == arch.number or (is_desktop and number > arch.number and number // 10 == arch.number // 10)

def _parse(name, group):
    return parse_arch(name.strip()) or fail(
        "{} in the archs {} is not an arch such as sm_80, sm_90a or compute_90".format(repr(name.strip()), repr(group)),
    )

def _can_become(source, output):
    if output.virtual:
        return source.name == output.name
    return runs_on(source, output.number) and (source.suffix != "a" or output.suffix == "a")

def parse_archs(groups):
    """Parses groups such as `compute_80:sm_80,sm_86`; a group may hold several, joined by `;`.

    Args:
        groups: A list of strings.

    Returns:
        One struct for each image, in arch order: its `output` arch and the `source` PTX's arch.
    """
    images = {}
    for group in [group.strip() for group in ";".join(groups).split(";") if group.strip()]:
        source_name, colon, output_names = group.rpartition(":")
        outputs = [_parse(name, group) for name in output_names.split(",")]
        if colon:
            source = _parse(source_name, group)
            if not source.virtual:
                fail("The archs {} must start with a virtual arch, such as compute_{}".format(repr(group), source.number))
        else:
            lowest = sorted(outputs, key = lambda arch: (arch.number, _SUFFIXES.index(arch.suffix)))[0]
            source = parse_arch(lowest.real.replace("sm_", "compute_"))
        for output in outputs:
            # In a group with no colon, a `compute_` output is lowered for its own arch and not for the lowest.
            image = struct(source = output if output.virtual and not colon else source, output = output)
            if not _can_become(image.source, output):
                fail("In the archs {}, PTX for {} cannot become {}".format(repr(group), source.name, output.name))
            if images.setdefault(output.name, image) != image:
                fail("The archs ask for {} from both {} and {}".format(output.name, images[output.name].source.name, image.source.name))
    if not images:
        fail("The list of archs is empty; give at least one, such as sm_80")
    return sorted(images.values(), key = lambda image: (image.output.virtual, image.output.number, image.output.suffix))
