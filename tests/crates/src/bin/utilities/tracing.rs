//! Events, spans and `#[instrument]`, as in a program that has installed no subscriber.

use crates_test::{Input, Output, case};
use tracing::{Level, debug, enabled, field, info, info_span, instrument, trace_span, warn};

#[instrument(level = "debug", skip(values), fields(len = values.len()), ret)]
fn weighted_sum(values: &[u8], weight: u32) -> u32 {
    let sum = values.iter().map(|value| u32::from(*value) * weight).sum();
    debug!(sum, ?values, "summed");
    sum
}

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (values, weight) = (input.message(40), input.below(1000) as u32);
    let span = info_span!("thread", weight, sum = field::Empty);
    let _entered = span.enter();
    info!(len = values.len(), "starting");
    let sum = trace_span!("inner").in_scope(|| weighted_sum(values, weight));
    span.record("sum", sum);
    if sum > 100_000 {
        warn!(%sum, "{sum} is large");
    }
    out.put(sum);
    out.put([enabled!(Level::ERROR), span.is_disabled()]);
}

case!(run);
