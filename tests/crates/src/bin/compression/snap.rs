//! A round trip through raw Snappy, and a block that is cut short. Over 1 KiB, the encoder allocates.

use crates_test::sources::prose;
use crates_test::{Input, Output, heap_case};
use snap::raw::{Decoder, Encoder, decompress_len};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (mut packed, mut unpacked) = ([0; 1800], [0; 1500]);
    let len = Encoder::new().compress(input.rest(), &mut packed).unwrap();
    let packed = &packed[..len];
    out.bytes(packed);
    out.put(decompress_len(packed).ok());
    let len = Decoder::new().decompress(packed, &mut unpacked).unwrap();
    out.bytes(&unpacked[..len]);
    out.put(Decoder::new().decompress(&packed[..packed.len() / 2], &mut unpacked).ok());
}

heap_case!(run, prose);
