"""Turns what Cargo says of a package into attributes of rules_rust's rules."""

visibility("//rules/...")

def dependency_attributes(deps):
    """Returns `aliases`, `deps` and `proc_macro_deps` for a list of Cargo dependencies."""
    unique = {dep["label"]: dep for dep in deps}.values()
    return {
        "aliases": {dep["label"]: dep["alias"] for dep in unique if dep["alias"]},
        "deps": [dep["label"] for dep in unique if not dep["proc_macro"]],
        "proc_macro_deps": [dep["label"] for dep in unique if dep["proc_macro"]],
    }

def package_attributes(package, env = {}):
    """Returns the attributes that all of a package's crates share."""
    return {
        "crate_features": package["features"],
        "edition": package["edition"],
        "rustc_env": {
            "CARGO_PKG_DESCRIPTION": package["description"].replace("$", "$$"),
            "CARGO_PKG_NAME": package["name"],
        } | env,
        "version": package["version"],
    }
