//! What the environment tells the executor.

use std::str::FromStr;

use crate::Error;
use crate::environment::setting;

pub(super) const SCHEDULE: &str = "CUKILN_CPU_SCHEDULE";
pub(super) const TIMEOUT: &str = "CUKILN_CPU_TIMEOUT";
pub(super) const RACES: &str = "CUKILN_CPU_RACES";

#[derive(Clone, Copy)]
pub(super) struct Settings {
    /// Set, blocks run one at a time: for 0 in order, and else in an order that follows from it.
    pub(super) schedule: Option<u64>,
    /// How long a launch may go without a thread that reaches a barrier or returns; 0 for no limit.
    pub(super) timeout_seconds: u32,
    pub(super) finds_races: bool,
}

impl Settings {
    pub(super) fn from_env() -> Result<Self, Error> {
        let finds_races = match setting(RACES).as_deref() {
            None | Some("on") => true,
            Some("off") => false,
            Some(other) => {
                return Err(Error::invalid(format!("{RACES} is {other:?}; use on or off")));
            }
        };
        let timeout_seconds = number(TIMEOUT)?.unwrap_or(30);
        Ok(Self { schedule: number(SCHEDULE)?, timeout_seconds, finds_races })
    }
}

fn number<T: FromStr>(name: &str) -> Result<Option<T>, Error> {
    let parse = |text: String| {
        text.parse().map_err(|_| Error::invalid(format!("{name} is {text:?}; use a whole number")))
    };
    setting(name).map(parse).transpose()
}
