fn main() {
    println!("cargo::rustc-env=OUTER_NAME=seven");
}
