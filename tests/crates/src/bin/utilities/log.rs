//! Macros at each level, as in a program that has installed no logger.

use crates_test::{Input, Output, case};
use log::{Level, debug, error, info, log_enabled, trace, warn};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let values = input.message(40);
    info!("summing {} values", values.len());
    let mut sum = 0u32;
    for (index, value) in values.iter().enumerate() {
        trace!(target: "sums", "value {index} is {value:#04x}");
        if *value > 200 {
            warn!("{value} is large");
        }
        sum += u32::from(*value);
    }
    if sum == 0 {
        error!("nothing in {values:?}");
    }
    debug!("the sum is {sum}");
    out.put(sum);
    out.put([log_enabled!(Level::Error), log_enabled!(target: "sums", Level::Trace)]);
}

case!(run);
