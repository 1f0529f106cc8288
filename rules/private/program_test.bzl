"""Runs one program as a test on the CPU executor and on a GPU of each arch."""

load("@cukiln_config//:config.bzl", "GPUS")
load("//rules/policy:policy.bzl", "DEFAULT_ARCHS")
load(":archs.bzl", "parse_arch", "parse_archs", "parse_compute_capability", "runs_on")
load(":launcher.bzl", "launcher")

visibility("//rules/...")

TEST_ATTRIBUTES = ["args", "env", "env_inherit", "exec_properties", "flaky", "local", "shard_count", "size", "timeout"]

ProgramInfo = provider(
    "How to run a test's program, on whichever device.",
    fields = {
        "arguments": "list[str]: its arguments.",
        "environment": "dict[str, str]: its environment.",
        "executable": "File: the program.",
        "gpus": "list[str]: the archs of the GPUs that it can run on, or empty for any.",
        "name": "str: the test's label.",
        "runfiles": "runfiles: the files that it reads, and itself.",
    },
)

def _program_impl(ctx):
    binary = ctx.attr.binary
    inherited = binary[RunEnvironmentInfo].environment if RunEnvironmentInfo in binary else {}
    runfiles = ctx.runfiles(ctx.files.data + [ctx.executable.binary])
    return [ProgramInfo(
        arguments = [ctx.expand_location(argument, ctx.attr.data) for argument in ctx.attr.arguments],
        environment = inherited | {name: ctx.expand_location(value, ctx.attr.data) for name, value in ctx.attr.environment.items()},
        executable = ctx.executable.binary,
        gpus = ctx.attr.gpus,
        name = "//{}:{}".format(ctx.label.package, ctx.label.name.removesuffix(".program")),
        runfiles = runfiles.merge_all([target[DefaultInfo].default_runfiles for target in ctx.attr.data + [binary]]),
    )]

cuda_test_program = rule(
    implementation = _program_impl,
    attrs = {
        "arguments": attr.string_list(),
        "binary": attr.label(allow_files = True, cfg = "target", executable = True, mandatory = True),
        "data": attr.label_list(allow_files = True),
        "environment": attr.string_dict(),
        "gpus": attr.string_list(),
    },
)

def _device_test_impl(ctx):
    program = ctx.attr.program[ProgramInfo]
    device = {"CUKILN_DEVICE": "gpu", "CUKILN_EXPECT_ARCH": ctx.attr.gpu} if ctx.attr.gpu else {"CUKILN_DEVICE": "cpu"}

    # Set by the script, so that no --test_env can move a GPU test to the CPU.
    assignments = ["{}={}".format(*pair) for pair in device.items()]
    return [
        launcher(ctx, ["/usr/bin/env"] + assignments + [program.executable] + program.arguments, runfiles = program.runfiles),
        RunEnvironmentInfo(environment = program.environment, inherited_environment = ctx.attr.env_inherit),
    ]

_device_test = rule(
    implementation = _device_test_impl,
    attrs = {
        "env_inherit": attr.string_list(),
        "gpu": attr.string(),
        "program": attr.label(providers = [ProgramInfo], mandatory = True),
    },
    test = True,
)

def _floor(needs_cc):
    """Returns the PTX arch that runs on just those GPUs on which a claim holds."""
    text = needs_cc or "5.0"
    suffix = text[-1] if text.endswith(("a", "f")) else ""
    floor = parse_arch("compute_{}{}".format(parse_compute_capability(text.removesuffix(suffix)), suffix))
    if floor == None:
        fail("needs_cc must be a compute capability such as \"8.0\" or \"9.0a\", not " + repr(needs_cc))
    return floor

def _usable(numbers, archs, needs_cc):
    """Returns the GPUs that a target can run on. A macro cannot read the `archs` flag, so only `archs` here counts."""
    outputs = [image.output for image in parse_archs(archs)] if archs else []
    floor = _floor(needs_cc)
    return [
        "sm_{}".format(number)
        for number in sorted({number: None for number in numbers})
        if runs_on(floor, number) and (not outputs or [arch for arch in outputs if runs_on(arch, number)])
    ]

def cuda_program_test(name, binary, archs = [], needs_cc = None, cpu = True, args = [], data = [], env = {}, **kwargs):
    """Makes tests of a program that takes its device from `Device::from_env`.

    `NAME.cpu` runs on the CPU executor. `NAME.sm_90` and the like each run on a GPU of that arch,
    and are skipped unless `CUKILN_GPUS` lists it. All of them run the same binary.

    Args:
        name: The name of the suite of those tests.
        binary: The program, which passes by exiting with 0.
        archs: The `archs` that it was built with, if any.
        needs_cc: The lowest compute capability to run it on.
        cpu: Whether the CPU executor can run it.
        args: Its arguments, one word each, subject to `$(location)` expansion.
        data: Files that it reads.
        env: Its environment, subject to `$(location)` expansion.
        **kwargs: Those common to all tests.
    """
    if type(archs) != "list":
        fail("A test's archs decide which targets exist, so they must be a plain list")
    tags = kwargs.pop("tags", [])
    compatible_with = kwargs.pop("target_compatible_with", [])
    exec_properties = kwargs.pop("exec_properties", {})
    cuda_test_program(
        name = name + ".program",
        arguments = args,
        binary = binary,
        data = data,
        environment = env,
        gpus = _usable(range(50, 200), archs, needs_cc) if archs or needs_cc else [],
        tags = ["manual"],
        target_compatible_with = compatible_with,
        testonly = True,
        visibility = kwargs.get("visibility"),
    )

    built = [image.output.number for image in parse_archs(archs or DEFAULT_ARCHS)]
    gpus = _usable(built + [parse_arch(gpu).number for gpu in GPUS] + ([_floor(needs_cc).number] if needs_cc and not archs else []), archs, needs_cc)
    for gpu in gpus:
        _device_test(
            name = "{}.{}".format(name, gpu),
            exec_properties = exec_properties | {"test.gpu-arch": gpu},
            gpu = gpu,
            program = name + ".program",
            tags = tags + ["gpu", gpu],
            target_compatible_with = compatible_with + ([] if gpu in GPUS else [Label("//rules/private:needs_gpu_listed_in_CUKILN_GPUS")]),
            **kwargs
        )
    if cpu:
        _device_test(
            name = name + ".cpu",
            exec_properties = exec_properties,
            program = name + ".program",
            tags = tags,
            target_compatible_with = compatible_with,
            **kwargs
        )

    # An empty suite would stand for every test of the package.
    tests = ["{}.{}".format(name, device) for device in gpus + (["cpu"] if cpu else [])]
    if not tests:
        fail("{} can run nowhere: cpu is False, and needs_cc is above all its archs".format(name))
    native.test_suite(name = name, tests = tests, tags = ["manual"] if "manual" in tags else [], visibility = kwargs.get("visibility"))
