//! The `main` of each program.

use std::collections::HashSet;

use cukiln::prelude::*;

use crate::{Case, Input, Output};

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

const BLOCKS: u32 = 4;
const BLOCK: u32 = 64;
const THREADS: usize = (BLOCKS * BLOCK) as usize;

fn check(device: &Device, case: &Case) -> Result {
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
    let mut expected = vec![Output::EMPTY; THREADS];
    let mut outputs = device.upload(&expected)?;
    for output in &mut expected {
        let input = (case.source)(&mut rng);
        (case.function)(&mut Input::new(&input), output);
        bytes.extend(input);
        bounds.push(bytes.len());
    }
    if expected.iter().map(Output::exact).collect::<HashSet<_>>().len() < THREADS / 2 {
        return Err("the results hardly depend on the input".into());
    }

    let (bytes, bounds) = (device.upload(&bytes)?, device.upload(&bounds)?);
    (case.launch)(device, LaunchConfig::linear(BLOCKS, BLOCK), &bytes, &bounds, &mut outputs)?;
    let outputs = outputs.to_vec()?;
    let differences: Vec<_> = (0..THREADS)
        .filter_map(|thread| Some((thread, outputs[thread].difference(&expected[thread])?)))
        .collect();
    match differences.first() {
        None => Ok(()),
        Some((thread, difference)) => {
            Err(format!("{} threads differ; in {thread}, {difference}", differences.len()).into())
        }
    }
}

/// Runs the cases that the arguments name, or all if there are none.
pub fn run(cases: &[Case]) -> Result {
    let (names, known): (Vec<_>, Vec<_>) =
        (std::env::args().skip(1).collect(), cases.iter().map(Case::name).collect());
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("no case is named {name}; there are {}", known.join(", ")).into());
    }

    let device = Device::from_env()?;
    // A DEFLATE compressor takes about 300 KiB in each thread.
    device.set_heap_size(256 << 20)?;
    let (mut passed, mut failed) = (0, 0);
    for case in cases {
        if !names.is_empty() && !names.iter().any(|name| name == case.name()) {
            continue;
        }
        match check(&device, case) {
            Ok(()) => {
                println!("ok {}", case.name());
                passed += 1;
            }
            Err(error) => {
                println!("FAILED {}", case.name());
                eprintln!("{}: {error}", case.name());
                failed += 1;
            }
        }
    }
    if failed > 0 || passed == 0 {
        return Err(format!("{failed} cases failed and {passed} passed").into());
    }
    Ok(())
}
