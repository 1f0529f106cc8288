//! Prints a report as text or as JSON.

use std::fmt::{self, Display};
use std::io::{self, Write};

use cukiln_formats::stage::VERSION;
use serde::Serialize;

use crate::Result;

/// Prints `report`. A closed pipe, as after `| head`, is no error.
pub fn print(report: &(impl Serialize + Display), json: bool) -> Result {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        report: T,
    }

    let text = if json {
        serde_json::to_string_pretty(&Versioned { version: VERSION, report })? + "\n"
    } else {
        report.to_string()
    };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Writes rows in aligned columns.
pub fn table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    indent: &str,
    rows: impl IntoIterator<Item = [String; N]>,
) -> fmt::Result {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = |column| rows.iter().map(|row: &[String; N]| String::len(&row[column])).max();
    // Formatting panics on a width past 16 bits, and a damaged file can hold any name.
    let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(100));
    for row in &rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        writeln!(f, "{indent}{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}

/// `1 kernel`, `2 kernels`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
