//! The zip file, with its `RECORD`.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::Result;

/// Contents by name.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

fn csv_field(name: &str) -> String {
    if name.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", name.replace('"', "\"\""))
    } else {
        name.to_owned()
    }
}

/// `info` goes last, into the `.dist-info` folder. Every entry has zip's earliest time and one mode.
pub(crate) fn of(stem: &str, contents: Files, info: Files) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT
        .compression_method(CompressionMethod::Deflated)
        .unix_permissions(0o644);
    let (mut zip, mut record) = (ZipWriter::new(Cursor::new(Vec::new())), String::new());
    let info = info.into_iter().map(|(name, bytes)| (format!("{stem}.dist-info/{name}"), bytes));
    for (name, bytes) in contents.into_iter().chain(info) {
        zip.start_file(&name, options)?;
        zip.write_all(&bytes)?;
        let digest = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&bytes));
        record += &format!("{},sha256={digest},{}\n", csv_field(&name), bytes.len());
    }
    let name = format!("{stem}.dist-info/RECORD");
    zip.start_file(&name, options)?;
    writeln!(zip, "{record}{name},,")?;
    Ok(zip.finish()?.into_inner())
}
