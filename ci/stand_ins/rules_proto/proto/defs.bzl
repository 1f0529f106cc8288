"""What rules_rust's prost rules use of rules_proto."""

ProtoInfo = provider("A stand-in's Rust source.", fields = ["direct_descriptor_set"])

def _proto_library_impl(ctx):
    return [ProtoInfo(direct_descriptor_set = ctx.file.generates)]

proto_library = rule(
    implementation = _proto_library_impl,
    attrs = {"deps": attr.label_list(), "generates": attr.label(allow_single_file = [".rs"])},
)

def _unused_program_impl(ctx):
    program = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(program, "#!/bin/sh\nexit 1\n", is_executable = True)
    return [DefaultInfo(executable = program)]

# A program that the toolchains must name, and that nothing runs.
unused_program = rule(implementation = _unused_program_impl, executable = True)

def _compile(actions, proto_info, generated_files, **_kwargs):
    source, package_info = generated_files
    actions.expand_template(template = proto_info.direct_descriptor_set, output = source)
    actions.write(package_info, "")

# buildifier: disable=native-proto-lang-toolchain-info
proto_common = struct(ProtoLangToolchainInfo = struct, compile = _compile)
