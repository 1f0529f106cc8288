//! How an entry is written: [`entry`], any further facts, and last the lowering.

use std::ops::Range;

use crate::effects::Effects;
use crate::floor::Floor;
use crate::intrinsic::{Body, Intrinsic, LIBRARY_PATH};

pub(crate) type Types = &'static [&'static str];

/// An entry that still lacks its lowering.
pub(crate) struct Entry(Intrinsic);

/// The function at `path` in the device library, which becomes `instruction` on any arch.
pub(crate) fn entry(
    path: &str,
    instruction: &str,
    returns: &'static str,
    parameters: Types,
    effects: Effects,
) -> Entry {
    Entry(Intrinsic {
        path: format!("{LIBRARY_PATH}{path}"),
        public_name: Some(path.to_owned()),
        instruction: instruction.to_owned(),
        floor: Floor::lowest(),
        effects,
        range: None,
        launch_dims: 3,
        returns,
        parameters,
        body: Body::Fixed(String::new()),
    })
}

/// A private function of the library that becomes no instruction of its own.
pub(crate) fn plumbing(path: &str, returns: &'static str, parameters: Types) -> Entry {
    Entry(Intrinsic { public_name: None, ..entry(path, "", returns, parameters, Effects::PURE).0 })
}

/// A function of another crate that would otherwise pick x86 instructions, or slow portable code.
pub(crate) fn foreign(
    path: &str,
    returns: &'static str,
    parameters: Types,
    effects: Effects,
) -> Entry {
    Entry(Intrinsic { path: path.to_owned(), effects, ..plumbing(path, returns, parameters).0 })
}

impl Entry {
    /// It needs one of `features`, such as `sm_80` or `sm_90a`, and this PTX version times ten.
    pub(crate) fn floor(self, features: &[&str], ptx: u32) -> Self {
        let features =
            features.iter().map(|name| name.parse().expect("a feature is named as an arch"));
        Self(Intrinsic { floor: Floor { features: features.collect(), ptx }, ..self.0 })
    }

    /// Passes drop bounds checks on the strength of this, so it must hold on every GPU.
    pub(crate) fn range(self, range: Range<u64>) -> Self {
        Self(Intrinsic { range: Some(range), ..self.0 })
    }

    pub(crate) fn launch_dims(self, launch_dims: u32) -> Self {
        Self(Intrinsic { launch_dims, ..self.0 })
    }

    /// For a private function: the name that users know, for messages and the docs.
    pub(crate) fn reached_through(self, public_name: &str) -> Self {
        Self(Intrinsic { public_name: Some(public_name.to_owned()), ..self.0 })
    }

    /// Lowers it to a whole body of text IR.
    pub(crate) fn ir(self, body: impl Into<String>) -> Intrinsic {
        Intrinsic { body: Body::Fixed(body.into()), ..self.0 }
    }

    /// The same, where the body depends on as many leading constant arguments as each sample has.
    pub(crate) fn of_constants(
        self,
        samples: &'static [&'static [u64]],
        body: impl Fn(&[u64]) -> String + Send + Sync + 'static,
    ) -> Intrinsic {
        Intrinsic { body: Body::OfConstants { samples, body: Box::new(body) }, ..self.0 }
    }

    /// Lowers it to one call. `callee` is given with its arguments.
    pub(crate) fn call(self, callee: &str) -> Intrinsic {
        let body = match (self.0.returns, &self.0.range) {
            ("void", _) => format!("call void {callee}\nret void"),
            (ty, None) => format!("%r = call {ty} {callee}\nret {ty} %r"),
            (ty, Some(Range { start, end })) => {
                format!("%r = call range({ty} {start}, {end}) {ty} {callee}\nret {ty} %r")
            }
        };
        self.ir(body)
    }

    /// Lowers it to inline PTX. `$0` is the result, if there is one, and the parameters follow.
    pub(crate) fn ptx(self, template: &str, constraints: &str) -> Intrinsic {
        let callee = self.0.effects.inline_ptx(template, constraints, &self.0.parameter_list());
        self.call(&callee)
    }
}
