//! A round trip through zlib's format at varying levels, and a stream that is cut short.

use crates_test::sources::prose;
use crates_test::{Input, Output, heap_case};
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib;

fn run(input: &mut Input<'_>, out: &mut Output) {
    let text = input.rest();
    let packed = compress_to_vec_zlib(text, (text.len() % 10) as u8);
    out.bytes(&packed);
    out.bytes(&decompress_to_vec_zlib(&packed).unwrap());
    out.put(
        decompress_to_vec_zlib(&packed[..packed.len() / 2]).err().map(|error| error.status as i8),
    );
}

heap_case!(run, prose);
