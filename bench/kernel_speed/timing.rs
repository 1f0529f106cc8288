//! Times work on a stream with events.

use std::sync::Arc;

use cukiln::cudarc::driver::CudaStream;
use cukiln::cudarc::driver::sys::CUevent_flags::CU_EVENT_DEFAULT;

use crate::Result;

const SAMPLES: usize = 21;
/// Launches between two events, so that the gap before the first weighs little.
const BATCH: usize = 5;

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The median milliseconds of each of `N` contenders. They take turns, so that a change of clock
/// speed falls on all alike; the first round warms up.
pub fn medians<const N: usize>(
    stream: &Arc<CudaStream>,
    mut run: impl FnMut(usize) -> Result,
) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for round in 0..=SAMPLES {
        for turn in 0..N {
            let contender = (round + turn) % N;
            run(contender)?;
            let start = stream.record_event(Some(CU_EVENT_DEFAULT))?;
            (0..BATCH).try_for_each(|_| run(contender))?;
            let milliseconds = start.elapsed_ms(&stream.record_event(Some(CU_EVENT_DEFAULT))?)?;
            samples[contender]
                .extend((round > 0).then_some(f64::from(milliseconds) / BATCH as f64));
        }
    }
    Ok(samples.map(median))
}
