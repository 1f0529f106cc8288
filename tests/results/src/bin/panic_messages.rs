//! A panic's message, block and thread reach the launch's error. A GPU needs line info for that, and the
//! argument `--line-info` says that the build had it. Each case runs in a process of its own, as a trap
//! ends the use of the GPU.

use std::cell::Cell;
use std::fmt;
use std::process::Command;

use cukiln::prelude::*;

thread_local!(static ON_HOST: Cell<u32> = const { Cell::new(5) });

/// Its text needs the host, which must not stop a kernel from building.
struct NeedsHost;

impl fmt::Display for NeedsHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", ON_HOST.get())
    }
}

/// On a GPU, formatting it panics. The host would abort at that.
struct Fails(usize);

impl fmt::Display for Fails {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        assert!(!arch::is_gpu() || self.0 == 0, "again");
        f.write_str("fine")
    }
}

/// The end of each case's message, on a GPU and on the CPU executor where those differ.
const CASES: [&[&str]; 8] = [
    &["index out of bounds: the len is 2 but the index is 5"],
    &["0.250 is not Some(\"é\")"],
    &["assertion `left == right` failed\n  left: [5, 1]\n right: [7, 8]"],
    &["called `Result::unwrap()` on an `Err` value: TryFromIntError(())"],
    &["(no message)"],
    &["before … (cut short)", "before 5"],
    &["before … (cut short)", "before fine"],
    &["---… (cut short)", "---"],
];

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn fail(case: usize, input: &[usize]) {
        let own = thread::threadIdx_x() as usize;
        if (thread::blockIdx_x(), own) != (1, 5) {
            return;
        }
        match case {
            0 => drop(std::hint::black_box(input[own])),
            1 => panic!("{:.3} is not {:?}", own as f32 / 20.0, Some("é")),
            2 => assert_eq!([own, 1], input),
            3 => drop(u8::try_from(own * 100).unwrap()),
            4 => std::panic::panic_any(own),
            5 => panic!("before {NeedsHost}"),
            6 => panic!("before {}", Fails(own)),
            _ => panic!("{:-<3000}", ""),
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let Some(case) = arguments.last().and_then(|it| it.parse::<usize>().ok()) else {
        for case in 0..CASES.len() {
            let mut child = Command::new(std::env::current_exe().unwrap());
            assert!(
                child.args(&arguments).arg(case.to_string()).status().unwrap().success(),
                "case {case}"
            );
        }
        return Ok(());
    };
    let device = Device::from_env()?;
    let input = device.upload(&[7, 8])?;
    let error =
        kernels::load(&device)?.fail(LaunchConfig::linear(2, 32), case, &input).unwrap_err();
    let whole = error.to_string();
    let message = whole.split("\nreplay it").next().unwrap();
    let expected = match (device.is_gpu(), arguments[0] == "--line-info") {
        (false, _) => {
            vec!["block [1, 0, 0]: thread [5, 0, 0] panicked: ", CASES[case][CASES[case].len() - 1]]
        }
        (true, true) => {
            vec!["panic_messages.rs:", ", in block [1, 0, 0], thread [5, 0, 0]: ", CASES[case][0]]
        }
        (true, false) => vec!["panicked or trapped", "shows where and why"],
    };
    let has_all = expected.iter().all(|part| message.contains(part));
    assert!(has_all && message.ends_with(expected[expected.len() - 1]), "{message}");
    assert!(message.contains("`panic_messages::kernels::fail`"), "{message}");
    Ok(())
}
