//! Turns the log of a successful assembly into warnings and errors that name their kernels.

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
}

/// The remarks in `log`, which is about `program`.
pub fn remarks(log: &str, program: &Program<'_>, link: &Link) -> Vec<Remark> {
    let mut remarks: Vec<Remark> = Vec::new();
    let is_harmless = |line: &str| {
        line.contains(DECLARED_EARLY)
            || (line.contains(UNSIZED_STACK) && !link.rust_kernels().is_empty())
    };
    for line in log.lines().filter(|line| !is_harmless(line)) {
        // Such as `ptxas info    : ...` or `ptxas k.ptx, line 5; warning : ...`.
        let (head, message) = line.split_once(" : ").unwrap_or(("", line));
        let place = head.rsplit_once(';').map(|(place, _)| place.trim_start_matches("ptxas "));
        let mut kernels = subjects(message, program);
        if kernels.is_empty()
            && let Some(number) = place.and_then(|it| it.rsplit_once(", line ")?.1.parse().ok())
        {
            kernels = program.kernels_reaching_line(number);
        }
        let kernels: Vec<_> =
            kernels.iter().map(|entry| link.kernel_name(entry).to_owned()).collect();
        let message = message.trim().to_owned();
        let is_repeat = remarks.iter().any(|it| it.message == message && it.kernels == kernels);
        if !message.is_empty() && !is_repeat {
            remarks.push(Remark { kernels, message, place: place.map(str::to_owned) });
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
    /// The warning's text, or an error if the assembler dropped an instruction that the code relies
    /// on.
    pub fn into_warning(
        self,
        is_relocatable: bool,
        is_for_debugging: bool,
    ) -> Result<String, Error> {
        let Self { kernels, mut message, place } = self;
        let help = if is_for_debugging || message.contains(SERIALISED_WGMMA) {
            None
        } else if is_relocatable && is_relocatable_loss(&message) {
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
        };
        message.extend(place.map(|place| format!(" ({place})")));
        let text =
            if kernels.is_empty() { message } else { format!("{}: {message}", list(kernels)) };
        match help {
            Some(help) => Err(Error::LostInstruction { remark: text, help }),
            None => Ok(text),
        }
    }
}
