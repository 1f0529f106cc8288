//! The Rust source of a batch: a program that holds its kernels and prints the host's results.

use crate::case::Case;
use crate::program::Family;

const IMPORTS: &str = "#![allow(warnings, unconditional_panic)]
use std::num::NonZero;
use std::sync::atomic::*;
use cukiln::prelude::*;
use support::*;
";

/// Every kernel takes these, and `worker` passes them.
const PARAMETERS: &str = "inputs: &[Input], words: &[u32], bytes: &[u8], quads: &[Quad], \
    steps: usize, mut outputs: DisjointSlice<Output>";

pub fn kernel_name(number: usize) -> String {
    format!("kernel{number}")
}

pub fn of(cases: &[Case]) -> String {
    let (mut modules, mut kernels, mut calls) = (String::new(), String::new(), String::new());
    for (number, case) in cases.iter().enumerate() {
        let (program, kernel) = (case.program(), kernel_name(number));
        modules += &format!("// {case}\nmod case{number} {{ use super::*;\n{program}\n}}\n");
        kernels += &format!(
            "#[kernel] pub fn {kernel}({PARAMETERS}) {{
                let index = thread::index_1d();
                let place = [index.get(), thread::threadIdx_x() as usize, steps];
                let output = outputs.get_mut(index).unwrap();
                case{number}::thread(&inputs[place[0]], words, bytes, quads, place, output)
            }}\n"
        );
        calls += &if program.family == Family::Blocks {
            format!(
                "module.{kernel}(config, &inputs, &words, &bytes, &quads, STEPS, &mut outputs)?;
                 report(&outputs.to_vec()?);
                 outputs = device.zeros(THREADS)?;\n"
            )
        } else {
            format!("report(&data.on_host(case{number}::thread));\n")
        };
    }
    format!(
        "{IMPORTS}{modules}#[cuda_module] mod kernels {{ use super::*;\n{kernels}}}
        fn main() -> Result<(), cukiln::Error> {{
            std::panic::set_hook(Box::new(|_| {{}}));
            let (data, device) = (Data::default(), Device::cpu());
            let (inputs, words) = (device.upload(&data.inputs)?, device.upload(&data.words)?);
            let (bytes, quads) = (device.upload(&data.bytes)?, device.upload(&data.quads)?);
            let (module, mut outputs) = (kernels::load(&device)?, device.zeros::<Output>(THREADS)?);
            let config = LaunchConfig::linear((THREADS / BLOCK) as u32, BLOCK as u32);
            {calls}Ok(())
        }}\n"
    )
}
