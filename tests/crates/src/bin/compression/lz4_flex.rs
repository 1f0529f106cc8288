//! A round trip through the block format, and a block that is cut short.

use crates_test::sources::prose;
use crates_test::{Input, Output, heap_case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let text = input.rest();
    let packed = lz4_flex::block::compress_prepend_size(text);
    out.bytes(&packed);
    out.bytes(&lz4_flex::block::decompress_size_prepended(&packed).unwrap());
    let mut unpacked = [0; 1500];
    out.put(lz4_flex::block::decompress_into(&packed[4..packed.len() / 2], &mut unpacked).ok());
}

heap_case!(run, prose);
