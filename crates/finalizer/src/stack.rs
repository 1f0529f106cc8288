//! Sizes the stack of each Rust kernel that recurses or calls through a pointer.
//!
//! Frame sizes come from the log of `ptxas -v`. They cannot be read from a whole-program cubin,
//! which records the kernel's own frame for every function that the kernel calls.

use std::collections::BTreeMap;

use cukiln_formats::manifest::ImageKind;
use cukiln_formats::stage::{Calls, Loading};

use crate::{Error, Link};

/// How many nested recursive calls the stack has room for by default. It is small because the driver
/// reserves the stack for every resident thread: on an H100, each KiB costs 256 MiB.
const RECURSION_DEPTH: u64 = 16;
/// Counting down from that depth to 0 takes one frame more, and another is spare.
const SPARE_FRAMES: u64 = 2;
/// Room for functions that the driver links in, such as `vprintf`, whose frames are in no log.
const DRIVER_BYTES: u64 = 256;
/// In a PTX image a frame counts as twice its size plus this margin, because the driver assembles it
/// again with another ptxas, and perhaps for another GPU.
const PTX_MARGIN_BYTES: u64 = 64;

const FUNCTION_HEADING: &str = "Function properties for ";
const FRAME_SUFFIX: &str = " bytes stack frame";

/// Whether the assembler must be verbose.
pub fn needs_frames(link: &Link) -> bool {
    link.lowered.as_ref().is_some_and(|lowered| !lowered.loading.calls.is_empty())
}

/// `log` without the lines that are there only because the assembler was verbose.
pub fn without_statistics(log: &str) -> String {
    let marks =
        [FUNCTION_HEADING, FRAME_SUFFIX, "Compiling entry function", "Compile time", " bytes gmem"];
    let is_statistic = |line: &str| {
        marks.iter().any(|mark| line.contains(mark))
            || line.contains(": Used ")
            || line.contains(": Overriding ")
    };
    log.lines().filter(|line| !is_statistic(line)).collect::<Vec<_>>().join("\n")
}

/// The stack sizes and globals of the image that `link` produced, given the assembler's log.
pub fn loading(link: &Link, log: &str) -> Result<Loading, Error> {
    let Some(lowered) = &link.lowered else { return Ok(Loading::default()) };
    let (mut frames, output) = (frames(log), ImageKind::of(link.arch));
    if let Some(entry) = lowered.loading.calls.keys().find(|it| !frames.contains_key(it.as_str())) {
        return Err(Error::NoStackFrame(output, entry.clone()));
    }
    if output == ImageKind::Ptx {
        frames.values_mut().for_each(|bytes| *bytes = 2 * *bytes + PTX_MARGIN_BYTES);
    }
    // Kernels are never called, so drop the frames of those whose stack is not being sized.
    frames.retain(|name, _| {
        lowered.loading.calls.contains_key(*name)
            || lowered.kernels.iter().all(|kernel| kernel.entry != *name)
    });
    Ok(sized(lowered.loading.clone(), &frames))
}

/// Each function's frame in bytes, spills included. ptxas assembles a function again for each
/// kernel that calls it, so this is the largest.
fn frames(log: &str) -> BTreeMap<&str, u64> {
    let mut frames = BTreeMap::new();
    for (heading, line) in log.lines().zip(log.lines().skip(1)) {
        let name = heading.split_once(FUNCTION_HEADING).map(|(_, name)| name.trim());
        let number = line.split_once(FRAME_SUFFIX).and_then(|(text, _)| text.rsplit(' ').next());
        if let Some((name, Ok(bytes))) = name.zip(number.map(str::parse::<u64>)) {
            let known = frames.entry(name).or_default();
            *known = bytes.max(*known);
        }
    }
    frames
}

fn sized(mut loading: Loading, frames: &BTreeMap<&str, u64>) -> Loading {
    let entries = std::mem::take(&mut loading.calls);
    let private = std::mem::take(&mut loading.private_functions);
    // A function that has no frame was inlined.
    let frame = |name: &String| frames.get(name.as_str()).copied().unwrap_or(0);
    // Any entry may call the functions that `lower` did not see, such as those of C++.
    let is_foreign = |name: &str| {
        !private.contains(name) && entries.values().all(|calls| !calls.functions.contains(name))
    };
    let foreign: u64 = frames.iter().filter(|(name, _)| is_foreign(name)).map(|it| it.1).sum();
    // A function that is not recursive is on the stack at most once.
    let once = |calls: &Calls| {
        calls.functions.difference(&calls.recursive).map(frame).sum::<u64>() + foreign
    };
    let largest_recursive = |calls: &Calls| calls.recursive.iter().map(frame).max();

    // The overflow check measures from a point inside the entry's frame to one inside its own, and
    // so misses part of both. Before the next check, the non-recursive functions and one more
    // recursive frame may be pushed. The stack's top may also have been recorded by another kernel,
    // with a larger frame.
    let reserves = entries.values().filter_map(|it| Some(once(it) + 2 * largest_recursive(it)?));
    let largest_entry = entries.keys().map(frame).max().unwrap_or(0);
    loading.stack_reserve = reserves.max().map(|bytes| bytes + largest_entry + DRIVER_BYTES);

    for (entry, calls) in &entries {
        let bytes = match largest_recursive(calls).zip(loading.stack_reserve) {
            Some((largest, reserve)) => {
                // Indirect calls count as recursive, but a chain of distinct ones may be longer than
                // `RECURSION_DEPTH`, so leave room for each of them once.
                let each_once = calls.recursive.iter().map(frame).sum::<u64>();
                each_once.max((RECURSION_DEPTH + SPARE_FRAMES) * largest) + reserve
            }
            None => DRIVER_BYTES,
        };
        loading.stacks.insert(entry.clone(), once(calls) + bytes);
    }
    loading
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "\
ptxas info    : 136 bytes gmem
ptxas info    : Compiling entry function 'walk' for 'sm_90'
ptxas info    : Function properties for walk
    32 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 168 registers, used 0 barriers, 32 bytes cumulative stack size
ptxas info    : Compile time = 530.624 ms
ptxas info    : Function properties for node
    336 bytes stack frame, 332 bytes spill stores, 332 bytes spill loads
ptxas warning : something else
ptxas info    : Function properties for node
ptxas         .     80 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Function properties for leaf
ptxas         .     1000 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Function properties for pick
    8 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";

    fn calls(functions: &[&str], recursive: &[&str]) -> (String, Calls) {
        let set = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
        (functions[0].to_owned(), Calls { functions: set(functions), recursive: set(recursive) })
    }

    #[test]
    fn statistics_are_read_and_are_no_warnings() {
        let expected = [("leaf", 1000), ("node", 336), ("pick", 8), ("walk", 32)];
        assert_eq!(frames(LOG), expected.into());
        assert_eq!(without_statistics(LOG), "ptxas warning : something else");
    }

    #[test]
    fn a_recursion_passes_its_checks_at_the_promised_depth() {
        let calls = [calls(&["walk", "node", "leaf"], &["node"]), calls(&["pick", "leaf"], &[])];
        let loading = sized(Loading { calls: calls.into(), ..Loading::default() }, &frames(LOG));
        let reserve = loading.stack_reserve.unwrap();
        assert!(reserve >= 32 + 2 * 336 + 1000);
        assert!(loading.stacks["walk"] - reserve >= 32 + 18 * 336);
        assert_eq!(loading.stacks["pick"], 8 + 1000 + DRIVER_BYTES);
        assert!(loading.calls.is_empty());
    }

    #[test]
    fn another_kernels_function_takes_no_stack_but_a_foreign_one_does() {
        let size = |leaf: u64, private: &[&str]| {
            let calls = [calls(&["walk", "node"], &["node"])].into();
            let private_functions = private.iter().map(|name| (*name).to_owned()).collect();
            let frames = [("walk", 32), ("node", 16), ("leaf", leaf)].into();
            let loading =
                sized(Loading { calls, private_functions, ..Loading::default() }, &frames);
            assert!(loading.private_functions.is_empty());
            loading.stacks["walk"]
        };
        assert_eq!(size(32 << 10, &["leaf"]), size(0, &[]));
        assert!(size(32 << 10, &[]) >= size(0, &[]) + (32 << 10));
    }
}
