//! `cukiln fetch`: a pinned CUDA toolkit, for `CUKILN_CUDA_ROOT`.

use cukiln_toolkit::Cuda;

use crate::Result;

/// The arguments of `cukiln fetch`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A pinned release other than the default, such as 12.9
    #[arg(long, value_name = "RELEASE")]
    cuda: Option<String>,
}

/// Runs the subcommand.
pub fn run(arguments: &Arguments) -> Result {
    println!("{}", Cuda::pinned().pin(arguments.cuda.as_deref())?.fetch()?.display());
    Ok(())
}
