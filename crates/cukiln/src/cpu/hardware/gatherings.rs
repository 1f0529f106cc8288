//! The barriers that count threads, other than a block's own.

use std::collections::HashMap;
use std::fmt;

/// Blocks and clusters are numbered within their team.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::cpu) enum Place {
    Named { block: usize, id: u32 },
    Warpgroup { block: usize, index: u32 },
    Cluster(usize),
    Grid,
}

#[derive(Default)]
struct Gathering {
    expected: u32,
    arrived: u32,
    /// The threads that have returned, which a cluster's barrier does not wait for.
    returned: u32,
    /// How often it has been complete.
    round: u64,
}

impl Gathering {
    fn advance(&mut self) {
        if self.arrived > 0 && self.arrived + self.returned >= self.expected {
            (self.arrived, self.round) = (0, self.round + 1);
        }
    }
}

#[derive(Default)]
pub(in crate::cpu) struct Gatherings(HashMap<Place, Gathering>);

impl Gatherings {
    /// Counts `count` of `expected`, and returns the round that they belong to.
    pub(in crate::cpu) fn arrive(
        &mut self,
        place: Place,
        count: u32,
        expected: u32,
    ) -> Result<u64, String> {
        let gathering = self.0.entry(place).or_default();
        if gathering.arrived > 0 && gathering.expected != expected {
            return Err(format!(
                "it counts {expected} threads at {place}, and others {}",
                gathering.expected
            ));
        }
        let round = gathering.round;
        (gathering.arrived, gathering.expected) = (gathering.arrived + count, expected);
        gathering.advance();
        Ok(round)
    }

    /// Notes that a thread has returned, after arriving in `round` if it gives one.
    pub(in crate::cpu) fn leave(&mut self, place: Place, round: Option<u64>) {
        let gathering = self.0.entry(place).or_default();
        gathering.arrived -= u32::from(round == Some(gathering.round));
        gathering.returned += 1;
        gathering.advance();
    }

    pub(in crate::cpu) fn is_over(&self, place: Place, round: u64) -> bool {
        self.0[&place].round > round
    }

    pub(super) fn describe(&self, place: Place) -> String {
        let Gathering { expected, arrived, returned, .. } = &self.0[&place];
        format!("{place}, where {arrived} of {} have arrived", expected - returned)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named { id, .. } => write!(f, "named barrier {id}"),
            Self::Warpgroup { index, .. } => write!(f, "an operation of warpgroup {index}"),
            Self::Cluster(_) => f.write_str("the cluster's barrier"),
            Self::Grid => f.write_str("the grid's barrier"),
        }
    }
}
