//! A public key, and a signature with its check.

use crates_test::{Input, Output, case};
use ed25519_dalek::{Signer, SigningKey, Verifier, VerifyingKey};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (key, message) = (SigningKey::from_bytes(&input.array()), input.take(150));
    let (public, signature) = (key.verifying_key().to_bytes(), key.sign(message));
    out.bytes(&public);
    out.bytes(&signature.to_bytes());
    let sometimes_cut = &message[input.below(2)..];
    out.put(VerifyingKey::from_bytes(&public).unwrap().verify(sometimes_cut, &signature).is_ok());
}

case!(run);
