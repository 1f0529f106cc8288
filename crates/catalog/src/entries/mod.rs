//! The entries themselves, a file for each group. `builder` says how one is written.

mod atomics;
mod copies;
mod floats;
mod halves;
mod indices;
mod matrices;
mod support;
pub(crate) mod synchronisation;
mod warp;

use crate::intrinsic::Intrinsic;

pub(crate) fn all() -> Vec<Intrinsic> {
    let groups = [
        indices::entries(),
        synchronisation::entries(),
        warp::entries(),
        atomics::entries(),
        floats::entries(),
        halves::entries(),
        copies::entries(),
        matrices::entries(),
        support::entries(),
    ];
    groups.into_iter().flatten().collect()
}
