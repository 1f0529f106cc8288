//! The entries themselves, a file for each group. `builder` says how one is written.

mod atomics;
pub(crate) mod barriers;
mod clusters;
mod conversions;
mod copies;
mod floats;
mod halves;
mod indices;
mod matrices;
mod products;
mod support;
pub(crate) mod synchronisation;
mod tma;
mod warp;
mod warpgroups;

use crate::intrinsic::Intrinsic;

pub(crate) fn all() -> Vec<Intrinsic> {
    let groups = [
        indices::entries(),
        synchronisation::entries(),
        barriers::entries(),
        clusters::entries(),
        warp::entries(),
        atomics::entries(),
        floats::entries(),
        halves::entries(),
        conversions::entries(),
        copies::entries(),
        tma::entries(),
        matrices::entries(),
        products::entries(),
        warpgroups::entries(),
        support::entries(),
    ];
    groups.into_iter().flatten().collect()
}
