//! With `panic = "abort"`, a kernel's panic on the CPU executor ends the process with its message, as
//! the manual says. What the executor itself finds is still an error.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    #[cukiln::kernel]
    pub fn run(value: u32) {
        assert!(value != 7, "not seven");
        if cukiln::block::rank() == value {
            cukiln::thread::sync_threads();
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const SIGABRT: i32 = 6;
    let (module, config) = (kernels::load(&Device::cpu())?, LaunchConfig::linear(3, 2));
    if std::env::args().len() > 1 {
        return Ok(module.run(config, 7)?);
    }
    assert!(
        module.run(config, 0).is_err_and(|error| error.to_string().contains("only some threads"))
    );
    let child = Command::new(std::env::current_exe()?).arg("child").output()?;
    assert!(String::from_utf8(child.stderr)?.contains("not seven"));
    assert_eq!(child.status.signal(), Some(SIGABRT), "build this with panic = \"abort\"");
    Ok(())
}
