//! Prints its own path, so that the check can see its device code.

fn main() -> std::io::Result<()> {
    println!("{}", std::env::current_exe()?.display());
    Ok(())
}
