//! `println!`, `eprintln!` and `dbg!` in kernels. The program runs itself, and reads what it printed.

use std::io::Write;
use std::process::Command;

use cukiln::prelude::*;

/// Their lines go round the ring more than once.
const THREADS: usize = 3000;

#[derive(Debug)]
#[allow(dead_code)]
struct Ray {
    origin: [f32; 2],
    hit: Option<u128>,
}

/// Text of many lengths, with what C's `printf` would misread.
macro_rules! line_of {
    ($print:ident, $index:expr) => {
        $print!(
            "{:05} %s\0 é {:*<width$} {:.3}",
            $index,
            "",
            $index as f64 / 7.0,
            width = $index % 300
        )
    };
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn many() {
        let index = thread::index_1d().get();
        line_of!(println, index);
    }

    #[kernel]
    pub fn each_macro(x: f32) {
        print!("no end, ");
        println!();
        eprintln!("{x} is for errors");
        let doubled = dbg!(x * 2.0);
        println!("{:?}", Ray { origin: [x, doubled], hit: Some(u128::MAX) });
    }

    #[kernel]
    pub fn last_words(x: u32) {
        println!("about to fail with {x}");
        assert!(x == 0);
    }
}

fn child(case: &str) -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let (module, one) = (kernels::load(&device)?, LaunchConfig::linear(1, 1));
    match case {
        "many" => module.many(LaunchConfig::linear(THREADS as u32 / 100, 100))?,
        "each_macro" => module.each_macro(one, 1.5)?,
        _ => drop(module.last_words(one, 7).unwrap_err()),
    }
    // What a kernel printed is out by the time that its launch has returned.
    std::io::stdout().write_all(b"host\n").unwrap();
    Ok(())
}

fn main() -> Result<(), cukiln::Error> {
    if let Some(case) = std::env::args().nth(1) {
        return child(&case);
    }
    let run = |case| {
        let output = Command::new(std::env::current_exe().unwrap()).arg(case).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(output.status.success(), "{errors}");
        (out.strip_suffix("host\n").expect("the host's line is last").to_owned(), errors)
    };

    let (out, _) = run("many");
    let mut lines: Vec<_> = out.lines().collect();
    lines.sort_unstable();
    assert!(
        lines == (0..THREADS).map(|index| line_of!(format, index)).collect::<Vec<_>>(),
        "{out}"
    );

    let (out, errors) = run("each_macro");
    let ray = Ray { origin: [1.5, 3.0], hit: Some(u128::MAX) };
    assert_eq!(out, format!("no end, \n{ray:?}\n"));
    assert!(
        errors.contains("1.5 is for errors\n[") && errors.ends_with("] x * 2.0 = 3.0\n"),
        "{errors}"
    );

    assert_eq!(run("last_words").0, "about to fail with 7\n");
    Ok(())
}
