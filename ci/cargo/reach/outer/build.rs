fn main() {
    // Cargo does not run this again when the variable changes, so the device pass must not read it anew.
    let name = std::env::var("OUTER_NAME").unwrap_or_default();
    println!("cargo::rustc-env=OUTER_NAME={name}");
    println!("cargo::rerun-if-changed=build.rs");
}
