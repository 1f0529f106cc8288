//! Key schedules, and single and batched blocks in both directions.

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes256, Block};
use crates_test::{Input, Output, case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let cipher = Aes128::new(&input.array::<16>().into());
    let mut block = Block::from(input.array::<16>());
    cipher.encrypt_block(&mut block);
    out.bytes(&block);

    let cipher = Aes256::new(&input.array::<32>().into());
    cipher.decrypt_block(&mut block);
    out.bytes(&block);
    let mut blocks: [Block; 12] = std::array::from_fn(|_| input.array::<16>().into());
    cipher.encrypt_blocks(&mut blocks[..input.below(13)]);
    blocks.iter().for_each(|block| out.bytes(block));
}

case!(run);
