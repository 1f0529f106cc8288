//! Enough kernels for four shards, two of which could pass a function's address between them.

use cukiln::prelude::*;

fn halve(x: u32) -> u32 {
    x / 2
}

macro_rules! adders {
    ($($name:ident $step:literal)*) => {
        #[cuda_module]
        pub mod kernels {
            use super::*;

            $(#[kernel]
            pub fn $name(mut values: DisjointSlice<u32>) {
                if let Some(value) = values.get_mut(thread::index_1d()) {
                    *value += $step;
                }
            })*

            #[kernel]
            pub fn gives(mut addresses: DisjointSlice<usize>) {
                if let Some(address) = addresses.get_mut(thread::index_1d()) {
                    *address = halve as fn(u32) -> u32 as usize;
                }
            }

            #[kernel]
            pub unsafe fn takes(addresses: &[usize], mut values: DisjointSlice<u32>) {
                // SAFETY: the caller passes what `gives` wrote.
                let function: fn(u32) -> u32 = unsafe { std::mem::transmute(addresses[0]) };
                if let Some(value) = values.get_mut(thread::index_1d()) {
                    *value = function(*value);
                }
            }
        }
    };
}

adders! {
    a 101 b 102 c 103 d 104 e 105 f 106 g 107 h 108 i 109 j 110 k 111 l 112 m 113
    n 114 o 115 p 116 q 117 r 118 s 119 t 120 u 121 v 122 w 123 x 124 y 125 z 126
}
