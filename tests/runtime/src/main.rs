//! Prints the device that the environment gives, for the tests that fake a driver.

fn main() -> Result<(), cukiln::Error> {
    println!("{}", cukiln::Device::from_env()?);
    Ok(())
}
