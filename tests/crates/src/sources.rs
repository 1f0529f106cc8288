//! Inputs that several cases share. Each call makes one thread's.

use fastrand::Rng;

/// Random bytes. The length varies, so that threads' inputs start at every alignment.
pub fn noise(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; rng.usize(4608..4672)];
    rng.fill(&mut bytes);
    bytes
}

/// Text that compresses: words from a short list, among numbers and runs.
pub fn prose(rng: &mut Rng) -> Vec<u8> {
    const WORDS: [&str; 8] =
        ["warp", "block", "grid", "shared memory", "barrier", "the", "launches a kernel", "\n"];
    let word = |_| match rng.u8(..10) {
        0 => rng.u32(..).to_string(),
        1 => "=".repeat(rng.usize(1..30)),
        _ => WORDS[rng.usize(..WORDS.len())].to_owned(),
    };
    let mut text = (0..200).map(word).collect::<Vec<_>>().join(" ").into_bytes();
    text.truncate(rng.usize(100..1500));
    text
}

/// Spoils one text in eight, so that a parser's errors are reached too.
pub fn sometimes_damaged(rng: &mut Rng, text: String) -> Vec<u8> {
    let mut bytes = text.into_bytes();
    let at = rng.usize(..bytes.len());
    match rng.u8(..16) {
        0 => bytes.truncate(at),
        1 => bytes[at] = 1,
        _ => {}
    }
    bytes
}
