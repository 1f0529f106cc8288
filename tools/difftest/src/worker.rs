//! The process that runs kernels. Wrong code can crash it, hang it or end its GPU context, so the
//! tester starts another as need be.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use cukiln::{Arg, Device, LaunchConfig, Module};
use cukiln_compiler::Llvm;
use cukiln_finalizer::{Finalized, Link, Tool, Toolkit, finalize};
use cukiln_formats::arch::Arch;
use cukiln_formats::stage::Lowered;
use cukiln_io::files;
use cukiln_io::files::sha256_file;
use cukiln_plumbing::report::describe;
use cukiln_simulator::Simulated;
use serde::{Deserialize, Serialize};

use crate::pack::{Digests, Pack, digests};
use crate::result::Result;
use crate::support::{BLOCK, Data, Output, STEPS, THREADS};

/// Far longer than any generated kernel takes.
const PATIENCE: Duration = Duration::from_secs(20);
const CONFIG: LaunchConfig = LaunchConfig::linear((THREADS / BLOCK) as u32, BLOCK as u32);

/// How a module comes to run.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Route {
    /// Its IR, compiled for the host by this libLLVM.
    Simulator(PathBuf),
    /// Its PTX, assembled for a real arch or left to the driver for a virtual one.
    Gpu { assembler: PathBuf, arch: Arch, optimise: bool },
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub route: Route,
    pub batch: String,
    pub entry: String,
    /// Whether to send back every thread's output.
    pub in_full: bool,
}

/// A kernel's results, or why there are none.
pub type Reply = std::result::Result<(Digests, Vec<Output>), String>;

/// Assembles a batch as a build would.
pub fn assemble(
    pack: &Pack,
    batch: &str,
    assembler: &Assembler,
    arch: Arch,
    optimise: bool,
) -> Result<Finalized> {
    let lowered: Lowered = files::read_json(pack.file(batch, "lowered.json"))?;
    let link = Link {
        lowered: Some(lowered),
        tool_digests: [(Tool::Ptxas, assembler.digest.clone())].into(),
        optimise,
        ..Link::of_ptx(arch, batch, &files::read_text(pack.file(batch, "ptx"))?)
    };
    Ok(finalize(&Toolkit::from_paths([(Tool::Ptxas, assembler.path.clone())]), None, &link)?)
}

/// A ptxas, hashed once for all its batches.
pub struct Assembler {
    path: PathBuf,
    digest: String,
}

impl Assembler {
    pub fn new(path: PathBuf) -> Result<Self> {
        Ok(Self { digest: sha256_file(&path)?, path })
    }
}

enum Loaded {
    Simulated(Simulated),
    Gpu(Device, Module),
}

impl Loaded {
    fn new(pack: &Pack, request: &Request, known: &mut Option<Assembler>) -> Result<Self> {
        match &request.route {
            Route::Simulator(llvm) => {
                let ir = files::read_text(pack.file(&request.batch, "ll"))?;
                Ok(Self::Simulated(Simulated::new(&Llvm::load(llvm)?, &ir)?))
            }
            Route::Gpu { assembler, arch, optimise } => {
                let same = known.take().filter(|known| known.path == *assembler);
                let assembler =
                    known.insert(same.map_or_else(|| Assembler::new(assembler.clone()), Ok)?);
                let Finalized { bytes, image, .. } =
                    assemble(pack, &request.batch, assembler, *arch, *optimise)?;
                let device = Device::gpu(0)?;
                let module = cukiln::__private::load_image(&device, &bytes, &image)?;
                Ok(Self::Gpu(device, module))
            }
        }
    }

    fn launch(&self, entry: &str, data: &Data) -> Result<Vec<Output>> {
        let Data { inputs, words, bytes, quads } = data;
        let mut outputs = vec![Output::default(); THREADS];
        match self {
            Self::Simulated(module) => {
                fn carriers<T>(start: *const T, len: usize) -> [usize; 2] {
                    [start.expose_provenance(), len]
                }
                let slices = [
                    carriers(inputs.as_ptr(), inputs.len()),
                    carriers(words.as_ptr(), words.len()),
                    carriers(bytes.as_ptr(), bytes.len()),
                    carriers(quads.as_ptr(), quads.len()),
                ];
                let values =
                    [slices.as_flattened(), &[STEPS], &carriers(outputs.as_mut_ptr(), THREADS)]
                        .concat();
                let parameters: Vec<_> =
                    values.iter().map(|it| std::ptr::from_ref(it).cast()).collect();
                let shape = [CONFIG.grid_dim.into(), CONFIG.block_dim.into()];
                // SAFETY: these are the parameters in `source`, and this process has one launch at
                // a time. Wrong code can harm only this process, which is here to be lost.
                unsafe { module.launch(entry, shape, parameters.as_ptr()) }?;
                Ok(outputs)
            }
            Self::Gpu(device, module) => {
                let (inputs, words) = (device.upload(inputs)?, device.upload(words)?);
                let (bytes, quads) = (device.upload(bytes)?, device.upload(quads)?);
                let mut outputs = device.upload(&outputs)?;
                let slices = [
                    Arg::slice(&inputs),
                    Arg::slice(&words),
                    Arg::slice(&bytes),
                    Arg::slice(&quads),
                ];
                let arguments =
                    slices.into_iter().chain([Arg::value(&STEPS), Arg::slice_mut(&mut outputs)]);
                // SAFETY: these are the parameters in `source`.
                unsafe { module.kernel(entry)?.launch(CONFIG, arguments) }?;
                Ok(outputs.to_vec()?)
            }
        }
    }
}

/// Ends this process if `work` takes too long.
fn impatiently<R>(work: impl FnOnce() -> R) -> R {
    let (_working, done) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if done.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            eprintln!("a kernel has run for {PATIENCE:?}");
            std::process::abort();
        }
    });
    work()
}

/// Answers requests, a line each, until one of them fails at its launch.
pub fn serve(pack: &Pack) -> Result {
    let (data, mut assembler) = (Data::default(), None);
    let mut last: Option<((Route, String), std::result::Result<Loaded, String>)> = None;
    for line in std::io::stdin().lines() {
        let request: Request = serde_json::from_str(&line?)?;
        let key = (request.route.clone(), request.batch.clone());
        let load =
            || Loaded::new(pack, &request, &mut assembler).map_err(|error| describe(&*error));
        let same = last.take().filter(|(known, _)| *known == key);
        let (_, loaded) = last.insert(same.unwrap_or_else(|| (key, { load }())));
        let reply: Reply = loaded.as_ref().map_err(String::clone).and_then(|loaded| {
            let outputs = impatiently(|| loaded.launch(&request.entry, &data));
            let outputs = outputs.map_err(|error| describe(&*error))?;
            Ok((digests(&outputs), if request.in_full { outputs } else { Vec::new() }))
        });
        let is_spent = loaded.is_ok() && reply.is_err();
        println!("{}", serde_json::to_string(&(reply, is_spent))?);
    }
    Ok(())
}

/// The tester's end of a worker, which it starts when it is first asked.
#[derive(Default)]
pub struct Worker(Option<(Child, BufReader<ChildStdout>)>);

impl Worker {
    pub fn ask(&mut self, pack: &Pack, request: &Request) -> Result<Reply> {
        let (child, replies) = match &mut self.0 {
            Some(running) => running,
            none => {
                let mut command = Command::new(std::env::current_exe()?);
                // The driver's own assembler is under test, and not its cache.
                command.arg("serve").arg(&pack.0).env("CUDA_CACHE_DISABLE", "1");
                let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
                let replies = BufReader::new(child.stdout.take().expect("it is piped"));
                none.insert((child, replies))
            }
        };
        let mut line = serde_json::to_string(request)? + "\n";
        child.stdin.as_ref().expect("it is piped").write_all(line.as_bytes())?;
        line.clear();
        let (reply, is_spent) = match replies.read_line(&mut line)? {
            0 => (Err(format!("its process ended with {}", child.wait()?)), true),
            _ => serde_json::from_str(&line)?,
        };
        if is_spent {
            *self = Self::default();
        }
        Ok(reply)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        if let Some((child, _)) = &mut self.0 {
            let _ = child.wait();
        }
    }
}
