//! The CPU executor's workers: spinning threads, cores and replays.

use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use cukiln::Error;
use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn run<F: Fn(u32, &AtomicU32) + Copy>(function: F, flag: &[AtomicU32]) {
        function(thread::index_1d().get() as u32, &flag[0]);
    }
}

fn run(
    blocks: u32,
    threads: u32,
    function: impl Fn(u32, &AtomicU32) + Copy + 'static,
) -> Result<u32, Error> {
    let device = Device::cpu();
    let mut flag = device.zeros(1)?;
    kernels::load(&device)?.run(LaunchConfig::linear(blocks, threads), function, &mut flag)?;
    Ok(flag.to_vec()?[0])
}

/// What the ignored test `name` prints, in a process with these settings.
fn child(name: &str, settings: &[(&str, &str)]) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command
        .args(["--ignored", "--exact", "--nocapture", name])
        .env_clear()
        .envs(settings.iter().copied());
    let output = output.output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}");
    text.split_once("<<").unwrap().1.split_once(">>").unwrap().0.to_owned()
}

#[test]
fn threads_that_spin_on_the_last_one_go_on() {
    let count = run(1, 40, |i, flag| {
        while i < 39 && flag.load(Acquire) == 0 {}
        flag.fetch_add(1, AcqRel);
        thread::sync_threads();
    });
    assert_eq!(count.unwrap(), 40);
}

#[test]
fn blocks_can_wait_for_each_other() {
    let blocks = std::thread::available_parallelism().unwrap().get() as u32 + 3;
    let spinning = run(blocks, 4, move |i, arrived| {
        if i % 4 == 0 {
            arrived.fetch_add(1, AcqRel);
            while arrived.load(Acquire) < blocks {}
        }
        thread::sync_threads();
    });
    assert_eq!(spinning.unwrap(), blocks);
    let with_barriers = run(blocks, 4, move |i, flag| {
        if i == 4 * blocks - 1 {
            flag.store(1, Release);
        }
        while block::broadcast(flag.load(Acquire), 0) == 0 {}
    });
    assert_eq!(with_barriers.unwrap(), 1);
}

#[test]
fn a_panic_ends_a_launch_in_which_others_spin() {
    let error = run(1, 2, |i, flag| {
        assert!(i == 0, "the writer fails");
        while flag.load(Acquire) == 0 {}
    });
    assert!(error.unwrap_err().to_string().contains("thread [1, 0, 0] panicked: the writer fails"));
    assert_eq!(run(1, 1, |_, flag| flag.store(5, Release)).unwrap(), 5);
}

#[test]
#[ignore = "a_spin_that_nothing_ends_is_reported runs it"]
fn endless() {
    let result = run(1, 3, |i, flag| while i == 1 && flag.load(Acquire) == 0 {});
    println!("<<{}; then {:?}>>", result.unwrap_err(), run(1, 1, |_, _| ()));
}

#[test]
fn a_spin_that_nothing_ends_is_reported() {
    let text = child("endless", &[("CUKILN_CPU_TIMEOUT", "1")]);
    assert!(
        text.contains("block [0, 0, 0]: thread [1, 0, 0] has run for 1 s")
            && text.ends_with("then Ok(0)"),
        "{text}"
    );
    assert!(
        child("endless", &[("CUKILN_CPU_TIMEOUT", "soon")])
            .contains("CUKILN_CPU_TIMEOUT is \"soon\"")
    );
}

#[test]
fn every_core_gets_blocks() {
    static WORKERS: Mutex<Vec<std::thread::ThreadId>> = Mutex::new(Vec::new());
    let cores = std::thread::available_parallelism().unwrap().get();
    // Each block holds its worker for less long than the executor waits before it sends help.
    run(4 * cores as u32, 1, |_, _| {
        WORKERS.lock().unwrap().push(std::thread::current().id());
        std::thread::sleep(std::time::Duration::from_millis(100));
    })
    .unwrap();
    assert!(
        WORKERS.lock().unwrap().iter().collect::<std::collections::HashSet<_>>().len() >= cores
    );
}

#[test]
#[ignore = "a_failure_replays_under_its_schedule runs it"]
fn depends_on_the_order() {
    let result = run(5, 8, |i, count| assert!(count.fetch_add(1, AcqRel) != 20, "{i} came 21st"));
    println!("<<{}>>", result.unwrap_err());
}

#[test]
fn a_failure_replays_under_its_schedule() {
    let under = |seed: &str| child("depends_on_the_order", &[("CUKILN_CPU_SCHEDULE", seed)]);
    assert!(under("0").ends_with("20 came 21st\nreplay it with CUKILN_CPU_SCHEDULE=0"));
    let failures = ["1", "2", "3", " 4\r"].map(|seed| {
        let text = under(seed);
        assert_eq!(text, under(text.rsplit_once('=').unwrap().1));
        text.lines().next().unwrap().to_owned()
    });
    assert!(failures.iter().any(|failure| *failure != failures[0]), "{failures:?}");
}

#[test]
fn the_first_block_that_fails_is_the_one_reported() {
    for _ in 0..20 {
        let error = run(64, 2, |i, _| assert!(i < 21)).unwrap_err();
        assert!(error.to_string().contains("block [10, 0, 0]: thread [1, 0, 0]"), "{error}");
    }
}
