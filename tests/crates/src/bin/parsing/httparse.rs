//! Requests that are whole, partial, malformed, or have too many headers.

use crates_test::sources::sometimes_damaged;
use crates_test::{Input, Output, case};
use httparse::{EMPTY_HEADER, Request, Status};

fn request(rng: &mut fastrand::Rng) -> Vec<u8> {
    let (method, headers) = (["GET", "POST", "DELETE"][rng.usize(..3)], rng.u8(..10));
    let mut word = |limit| (0..rng.u8(1..limit)).map(|_| rng.alphanumeric()).collect::<String>();
    let mut text = format!("{method} /{}?q={} HTTP/1.1\r\n", word(60), word(10));
    for _ in 0..headers {
        text += &format!("X-{}: {}\r\n", word(12), word(80));
    }
    sometimes_damaged(rng, text + "\r\n")
}

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut headers = [EMPTY_HEADER; 8];
    let mut request = Request::new(&mut headers);
    match request.parse(input.rest()) {
        Ok(Status::Complete(len)) => {
            out.put(len);
            request
                .headers
                .iter()
                .for_each(|header| out.put([header.name.as_bytes(), header.value]));
        }
        Ok(Status::Partial) => out.put(false),
        Err(error) => out.put(error as u32),
    }
    out.put([request.method, request.path].map(|part| part.map(str::as_bytes)));
    out.put(request.version);
}

case!(run, request);
