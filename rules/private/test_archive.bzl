"""Packs GPU tests and a runner into one archive, for GPU hosts that have no Bazel."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@bazel_skylib//lib:shell.bzl", "shell")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain", "use_cc_toolchain")
load(":launcher.bzl", "runfile")
load(":program_test.bzl", "ProgramInfo")

visibility("//rules/...")

_ProgramsInfo = provider("The tests of an archive.", fields = {"programs": "dict[str, ProgramInfo]: by name."})

def _test_line(program):
    assignments = ["{}={}".format(*pair) for pair in program.environment.items()]
    words = [program.name, " ".join(program.gpus), str(len(assignments))] + assignments + [runfile(program.executable)] + program.arguments
    return "run_test {}\n".format(" ".join([shell.quote(word) for word in words]))

def _test_archive_impl(ctx):
    programs = {target[ProgramInfo].name: target[ProgramInfo] for target in ctx.attr.programs}
    for archive in ctx.attr.archives:
        programs |= archive[_ProgramsInfo].programs
    if not programs:
        fail("The archive would hold no test")

    test_list = ctx.actions.declare_file(ctx.label.name + ".tests.sh")
    ctx.actions.write(test_list, "".join([_test_line(programs[name]) for name in sorted(programs)]))
    files = depset(transitive = [program.runfiles.files for program in programs.values()])
    layout = {"run": ctx.file._runner, "tests.sh": test_list}
    layout |= {paths.normalize("runfiles/_main/" + file.short_path): file for file in files.to_list()}

    cc = find_cc_toolchain(ctx)
    archive = ctx.actions.declare_file(ctx.label.name + ".tar.xz")
    args = ctx.actions.args().add(archive).add(ctx.label.name).add(cc.strip_executable)
    for place, file in layout.items():
        args.add(file.path).add(place)
    ctx.actions.run(
        executable = ctx.executable._packer,
        arguments = [args],
        inputs = depset(layout.values(), transitive = [cc.all_files]),
        outputs = [archive],
        mnemonic = "CukilnTestArchive",
        progress_message = "Packing the GPU tests of %{label}",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([archive])), _ProgramsInfo(programs = programs)]

_test_archive = rule(
    implementation = _test_archive_impl,
    attrs = {
        "archives": attr.label_list(providers = [_ProgramsInfo]),
        "programs": attr.label_list(providers = [ProgramInfo]),
        "_packer": attr.label(default = "pack_tests.sh", allow_single_file = True, cfg = "exec", executable = True),
        "_runner": attr.label(default = "run_tests.sh", allow_single_file = True),
    },
    fragments = ["cpp"],
    toolchains = use_cc_toolchain(),
)

def cuda_test_archive(name, tests = None, archives = [], **kwargs):
    """Writes `NAME.tar.xz`: stripped test programs, and `NAME/run`, which writes JUnit XML.

    Args:
        name: The target's name.
        tests: `cuda_rust_test` and `cuda_program_test` targets. By default, all that come before
            it in this package.
        archives: Other archives, whose tests are added.
        **kwargs: Those common to all rules.
    """
    if tests == None:
        programs = [rule["name"] for rule in native.existing_rules().values() if rule["kind"] == "cuda_test_program"]
    else:
        labels = [native.package_relative_label(test) for test in tests]
        programs = [label.same_package_label(label.name + ".program") for label in labels]
    tags = (kwargs.pop("tags", None) or []) + ["needs-xz"]
    _test_archive(name = name, archives = archives, programs = programs, tags = tags, testonly = True, **kwargs)
