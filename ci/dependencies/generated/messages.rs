//! Stands for what prost generates.

/// A message.
#[derive(Clone, Copy)]
pub struct Request {
    /// Its one field.
    pub count: u32,
}

impl Request {
    /// Code that only the host has.
    #[inline(never)]
    pub fn checksum(&self) -> u32 {
        self.count ^ 0x5a
    }
}

impl runtime::Message for Request {
    fn encode(&self) -> runtime::Bytes {
        // A kernel loops over a `Range<i16>` too, and must not be given this crate's instance of that code.
        let mut bytes = Vec::new();
        for index in 0..self.count as i16 {
            bytes.push(index as u8);
        }
        runtime::Bytes(bytes)
    }
}
