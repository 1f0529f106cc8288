//! A document read into a `Value`, queried, and written again.

use crates_test::sources::sometimes_damaged;
use crates_test::{Input, Output, heap_case};
use serde_json::{Value, json};

fn document(rng: &mut fastrand::Rng) -> Vec<u8> {
    let samples: Vec<_> = (0..rng.u8(..8)).map(|_| rng.f64() * 1e3).collect();
    let document = json!({
        "id": rng.u64(..),
        "name": format!("probe \"{}\"\n{}", rng.alphabetic(), rng.char('α'..='ω')),
        "samples": samples,
        "state": { "offset": rng.i32(..), "valid": rng.bool(), "parent": null },
    });
    sometimes_damaged(rng, format!("{document:#}"))
}

fn run(input: &mut Input<'_>, out: &mut Output) {
    match serde_json::from_slice::<Value>(input.rest()) {
        Ok(value) => {
            out.put(value["id"].as_u64());
            out.put(value["samples"][2].as_f64());
            out.put(value.pointer("/state/offset").and_then(Value::as_i64));
            out.bytes(&serde_json::to_vec(&value).unwrap());
        }
        Err(error) => out.put([error.line(), error.column()]),
    }
}

heap_case!(run, document);
