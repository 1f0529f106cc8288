"""The repository of third-party crates, and of what Cargo knows about cukiln's own."""

load(":fetch.bzl", "call", "load_line", "run_script")

visibility("//rules/...")

_LIBRARY_KINDS = ["lib", "rlib", "proc-macro"]

# This keeps a C compiler out of the tools' build. In Cargo.toml it would slow users' own blake3.
_MORE_FEATURES = {"blake3": ["pure"]}

def _folder(package):
    return package["manifest_path"].rpartition("/")[0]

def _targets(package, kinds):
    return [
        {"name": target["name"], "root": target["src_path"].removeprefix(_folder(package) + "/")}
        for target in package["targets"]
        if [kind for kind in target["kind"] if kind in kinds]
    ]

def _third_party_folder(package):
    return "{}-{}".format(package["name"], package["version"].replace("+", "-"))

def _label(package, workspace_root):
    if package["source"]:
        return "@cukiln_crates//{}:{}".format(_third_party_folder(package), package["name"])
    folder = _folder(package).removeprefix(workspace_root + "/")
    return "//{}:{}".format(folder, folder.rpartition("/")[2])

def _describe(package, node, packages, workspace_root):
    """Returns what the macros in cargo_package.bzl need to know of one package."""
    deps = {"build": [], "dev": [], "normal": []}
    for dep in node["deps"]:
        other = packages[dep["pkg"]]
        for kind in {entry["kind"] or "normal": None for entry in dep["dep_kinds"]}:
            deps[kind].append({
                "alias": dep["name"] if dep["name"] != _targets(other, _LIBRARY_KINDS)[0]["name"] else None,
                "label": _label(other, workspace_root),
                "links": other["links"],
                "package": other["name"],
                "proc_macro": bool(_targets(other, ["proc-macro"])),
            })
    return {
        "bazel": (package["metadata"] or {}).get("bazel", {}),
        "binaries": _targets(package, ["bin"]),
        "build_scripts": _targets(package, ["custom-build"]),
        "deps": deps,
        "description": package["description"] or "",
        "edition": package["edition"],
        "features": node["features"] + _MORE_FEATURES.get(package["name"], []),
        "libraries": _targets(package, _LIBRARY_KINDS),
        "links": package["links"],
        "name": package["name"],
        "proc_macro": bool(_targets(package, ["proc-macro"])),
        "version": package["version"],
    }

def _crates_repository_impl(repository_ctx):
    manifest = repository_ctx.path(Label("//:Cargo.toml"))
    repository_ctx.watch(manifest)
    repository_ctx.watch(manifest.dirname.get_child("Cargo.lock"))

    # This step shows its progress. The next cannot, as it prints the metadata.
    repository_ctx.report_progress("Fetching the pinned Cargo")
    run_script(repository_ctx, "conda.py", "host")
    repository_ctx.report_progress("Fetching the crates of Cargo.lock")
    metadata = json.decode(run_script(repository_ctx, "crates.py", manifest, quiet = True))
    packages = {package["id"]: package for package in metadata["packages"]}
    root = metadata["workspace_root"]

    members = {}
    direct = {}
    for node in metadata["resolve"]["nodes"]:
        package = packages[node["id"]]
        description = _describe(package, node, packages, root)
        if package["source"]:
            folder = _third_party_folder(package)
            vendored = repository_ctx.path(_folder(package))
            repository_ctx.watch(vendored.dirname.get_child(".complete"))
            for path in vendored.readdir(watch = "no"):
                if not path.basename.startswith("BUILD"):
                    repository_ctx.symlink(path, folder + "/" + path.basename)
            repository_ctx.file(
                folder + "/BUILD.bazel",
                load_line("//rules/private:third_party_crate.bzl", "third_party_crate") +
                call("third_party_crate", name = package["name"], package = description),
            )
        else:
            repository_ctx.watch(package["manifest_path"])

            # Cargo finds a new lib.rs or main.rs by itself.
            sources = repository_ctx.path(_folder(package)).get_child("src")
            if sources.exists:
                sources.readdir(watch = "yes")
            members[_folder(package).removeprefix(root + "/")] = description
            for dep in description["deps"]["normal"] + description["deps"]["dev"]:
                if dep["label"].startswith("@"):
                    direct[dep["package"]] = dep["label"]

    repository_ctx.file("members.bzl", "MEMBERS = {}\n".format(repr(members)))
    repository_ctx.file("BUILD.bazel", "".join([
        call("alias", name = name, actual = label, visibility = ["//visibility:public"])
        for name, label in direct.items()
    ]))

crates_repository = repository_rule(implementation = _crates_repository_impl)
