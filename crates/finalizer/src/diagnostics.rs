//! Turns the assembler's log into warnings and errors that name their kernels.

use cukiln_formats::ptx::Program;
use cukiln_plumbing::report::list;

use crate::{Error, Link};

/// The codes of ptxas's info messages for what it drops in relocatable code: `setmaxnreg`, and the
/// overlap of `wgmma` instructions.
const RELOCATABLE_LOSSES: [&str; 2] = ["(C7504)", SERIALISED_WGMMA];

/// Serialised `wgmma` instructions are slower but still correct, so this is only a warning.
const SERIALISED_WGMMA: &str = "(C7509)";

/// ptxas says this of a recursive kernel's stack. It is harmless for a Rust kernel, whose stack the
/// loader sizes.
const UNSIZED_STACK: &str = "cannot be statically determined";

/// ptxas 12.9 says this of a variable that is declared `.extern` before its definition. It is
/// harmless, because a module with a truly undefined variable goes to nvJitLink instead.
const DECLARED_EARLY: &str = "in whole program compilation, ignoring extern qualifier";

/// One line of a log, and the kernels that it is about.
pub struct Remark {
    kernels: Vec<String>,
    message: String,
    /// A file and line of PTX.
    place: Option<String>,
    is_error: bool,
}

/// What the assembler says of one kernel.
pub struct KernelRemark {
    /// The kernel's Rust name.
    pub kernel: String,
    /// The assembler's words.
    pub message: String,
    /// The line of PTX, counted from 1, that it names or that has the instruction which it quotes.
    pub line: Option<usize>,
    /// Whether it fails a build.
    pub is_error: bool,
    /// What to do, if the assembler dropped an instruction.
    pub help: Option<&'static str>,
}

fn line_number(place: &str) -> Option<usize> {
    place.rsplit_once(", line ")?.1.parse().ok()
}

/// The remarks in `log`, which is about `program`.
pub fn remarks(log: &str, program: &Program<'_>, link: &Link) -> Vec<Remark> {
    let mut remarks: Vec<Remark> = Vec::new();
    let is_harmless = |line: &str| {
        line.contains(DECLARED_EARLY) || line.contains(UNSIZED_STACK) && link.has_rust()
    };
    for line in log.lines().filter(|line| !is_harmless(line)) {
        // Such as `ptxas info    : ...` or `ptxas k.ptx, line 5; warning : ...`.
        let (head, message) = line.split_once(" : ").unwrap_or(("", line));
        let place = head.rsplit_once(';').map(|(place, _)| place.trim_start_matches("ptxas "));
        let at_line =
            place.and_then(line_number).map(|number| program.kernels_reaching_line(number));
        let kernels =
            at_line.filter(|it| !it.is_empty()).unwrap_or_else(|| subjects(message, program));
        let kernels: Vec<_> =
            kernels.iter().map(|entry| link.kernel_name(entry).to_owned()).collect();
        let message = message.trim().to_owned();
        let is_repeat = remarks.iter().any(|it| it.message == message && it.kernels == kernels);
        if !message.is_empty() && !is_repeat {
            let is_error = ["error", "fatal"].iter().any(|it| head.trim_end().ends_with(it));
            remarks.push(Remark { kernels, message, place: place.map(str::to_owned), is_error });
        }
    }
    remarks
}

/// The kernels that a message is about. It may quote an instruction and then a function, or name a
/// kernel after the word "entry".
fn subjects(message: &str, program: &Program<'_>) -> Vec<String> {
    let quoted = message.split('\'').skip(1).step_by(2);
    let bare = message.split("entry ").skip(1).filter_map(|rest| rest.split(' ').next());
    let words: Vec<_> = bare.chain(quoted).filter_map(|word| word.split('.').next()).collect();
    let mut candidates = words.iter().rev().map(|word| program.kernels_reaching(word));
    candidates.find(|kernels| !kernels.is_empty()).unwrap_or_default()
}

/// Whether this line of nvJitLink's log reports a loss that whole-program assembly would not have.
pub fn is_relocatable_loss(line: &str) -> bool {
    RELOCATABLE_LOSSES.iter().any(|code| line.contains(code))
}

impl Remark {
    /// The remark once for each of its kernels. `ptx` is the link's one module.
    pub fn for_each_kernel(
        &self,
        ptx: &str,
        program: &Program<'_>,
        link: &Link,
        is_relocatable: bool,
    ) -> Vec<KernelRemark> {
        let quoted = self
            .message
            .split('\'')
            .nth(1)
            .filter(|word| !word.is_empty() && !word.starts_with("_Z"));
        let (message, help) = (&self.message, self.help(is_relocatable));
        let remark = |kernel: &String| {
            let is_own = |line: &usize| {
                program.kernels_reaching_line(*line).iter().any(|it| link.kernel_name(it) == kernel)
            };
            let quoting = (1..)
                .zip(ptx.lines())
                .filter(|(_, it)| quoted.is_some_and(|word| it.contains(word)));
            let named = self.place.as_deref().and_then(line_number);
            let line = named.or_else(|| quoting.map(|(line, _)| line).find(is_own));
            let is_error = self.is_error || help.is_some();
            KernelRemark { kernel: kernel.clone(), message: message.clone(), line, is_error, help }
        };
        self.kernels.iter().map(remark).collect()
    }

    /// Whether it says that `wgmma` or `setmaxnreg` is slower than it could be, or that C++ has no DWARF.
    pub fn is_usual_for_debug_builds(&self) -> bool {
        !self.is_error && ["(C75", ".debug_"].iter().any(|it| self.message.starts_with(it))
    }

    /// What to do, if the assembler dropped an instruction that the code relies on.
    fn help(&self, is_relocatable: bool) -> Option<&'static str> {
        let message = &self.message;
        if message.contains(SERIALISED_WGMMA) {
            None
        } else if is_relocatable && is_relocatable_loss(message) {
            Some(
                "nvJitLink assembles relocatable code; finalize this kernel at build time, with a \
                 toolkit that has ptxas and with no IR, cubin or undefined symbol in the link",
            )
        } else if message.contains("'setmaxnreg' ignored") {
            Some(
                "`setmaxnreg` needs launch bounds with both numbers, as in \
                 `#[launch_bounds(384, 1)]`, and a kernel that calls no `printf`",
            )
        } else {
            None
        }
    }

    /// The warning's text, or an error if the assembler dropped an instruction that the code relies
    /// on.
    pub fn into_warning(
        self,
        is_relocatable: bool,
        is_for_debugging: bool,
    ) -> Result<String, Error> {
        let help = self.help(is_relocatable).filter(|_| !is_for_debugging);
        let Self { kernels, mut message, place, .. } = self;
        message.extend(place.map(|place| format!(" ({place})")));
        let text =
            if kernels.is_empty() { message } else { format!("{}: {message}", list(kernels)) };
        match help {
            Some(help) => Err(Error::LostInstruction { remark: text, help }),
            None => Ok(text),
        }
    }
}
