//! secp256k1: a public key, and an ECDSA signature with its check.

use crates_test::{Input, Output, case};
use k256::ecdsa::signature::{Signer, Verifier};
use k256::ecdsa::{Signature, SigningKey};
use k256::elliptic_curve::point::AffineCoordinates;

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (key, message) = (SigningKey::from_slice(input.take(32)).unwrap(), input.take(50));
    out.bytes(&key.verifying_key().as_affine().x());
    let signature: Signature = key.sign(message);
    out.bytes(&signature.to_bytes());
    let sometimes_cut = &message[input.below(2)..];
    out.put(key.verifying_key().verify(sometimes_cut, &signature).is_ok());
}

case!(run);
