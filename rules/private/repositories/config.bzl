"""A small repository with the toolchain declarations and the GPUs that tests can reach."""

load("//rules/private:archs.bzl", "parse_arch")
load(":cuda.bzl", "cuda_repository_name")
load(":fetch.bzl", "call", "read_lock")

visibility("//rules/...")

def _local_gpus(repository_ctx):
    nvidia_smi = repository_ctx.which("nvidia-smi")
    if not nvidia_smi:
        fail("CUKILN_GPUS=local (--config=gpu) needs an NVIDIA driver, and nvidia-smi is not on PATH")
    result = repository_ctx.execute([nvidia_smi, "--query-gpu=compute_cap", "--format=csv,noheader"])
    if result.return_code or not result.stdout.strip():
        fail("nvidia-smi found no GPU: " + result.stdout + result.stderr)

    # Tests run on the first GPU.
    return ["sm_" + result.stdout.splitlines()[0].strip().replace(".", "")]

def _gpus(repository_ctx):
    text = repository_ctx.getenv("CUKILN_GPUS", "").strip()
    if text == "local":
        return _local_gpus(repository_ctx)
    gpus = [gpu.strip() for gpu in text.split(",") if gpu.strip()]
    for gpu in gpus:
        arch = parse_arch(gpu)
        if not arch or arch.virtual or arch.suffix:
            fail("CUKILN_GPUS must be `local` or a list such as `sm_80,sm_90`, but it holds " + repr(gpu))
    return gpus

def _config_repository_impl(repository_ctx):
    cuda = read_lock(repository_ctx)["cuda"]
    versions = list(cuda["toolkits"])
    repository_ctx.file("config.bzl", "".join([
        "{} = {}\n".format(name, repr(value))
        for name, value in {
            "CUDA_VERSIONS": versions,
            "DEFAULT_CUDA_VERSION": cuda["default"],
            "GPUS": _gpus(repository_ctx),
        }.items()
    ]))
    repository_ctx.file("BUILD.bazel", call("exports_files", srcs = ["config.bzl"]) + "".join([
        call(
            "config_setting",
            name = "is_" + version,
            flag_values = {str(Label("//rules:cuda_version")): version},
        ) + call(
            "toolchain",
            name = version,
            exec_compatible_with = ["@platforms//cpu:x86_64", "@platforms//os:linux"],
            target_settings = [":is_" + version],
            toolchain = "@{}//:toolchain".format(cuda_repository_name(version)),
            toolchain_type = str(Label("//rules:toolchain_type")),
        )
        for version in versions + ["local"]
    ]))

config_repository = repository_rule(
    implementation = _config_repository_impl,
    # The GPU may change between two starts of the server.
    local = True,
)
