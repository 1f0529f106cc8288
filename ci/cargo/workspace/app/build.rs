fn main() {
    let generated = std::path::Path::new(&std::env::var("OUT_DIR").unwrap()).join("step.rs");
    std::fs::write(generated, "const STEP: u32 = 7;").unwrap();
    println!("cargo::rustc-check-cfg=cfg(generated)");
    println!("cargo::rustc-cfg=generated");
}
