"""The module extension that turns cukiln's lock files into repositories."""

load("//rules/private/repositories:config.bzl", "config_repository")
load("//rules/private/repositories:crates.bzl", "crates_repository")
load("//rules/private/repositories:cuda.bzl", "cuda_repository_name", "local_cuda_repository", "pinned_cuda_repository")
load("//rules/private/repositories:fetch.bzl", "read_lock")
load("//rules/private/repositories:host.bzl", "host_repository")

def _cukiln_impl(module_ctx):
    config_repository(name = "cukiln_config")
    crates_repository(name = "cukiln_crates")
    host_repository(name = "cukiln_host")
    local_cuda_repository(name = cuda_repository_name("local"))
    for version in read_lock(module_ctx)["cuda"]["toolkits"]:
        pinned_cuda_repository(name = cuda_repository_name(version), version = version)
    return module_ctx.extension_metadata(reproducible = True)

cukiln = module_extension(
    doc = "Declares the CUDA toolkits, the crates and the host toolchains. Each is fetched on first use.",
    implementation = _cukiln_impl,
)
