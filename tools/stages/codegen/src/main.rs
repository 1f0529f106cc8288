//! The codegen stage of cukiln: from rustc's bitcode to PTX.

use std::process::ExitCode;

fn main() -> ExitCode {
    cukiln_worker::main(cukiln_codegen::Command::run)
}
