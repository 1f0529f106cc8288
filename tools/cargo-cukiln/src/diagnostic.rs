//! Messages in rustc's JSON form.
//!
//! Cargo shows these as it does rustc's own, and repeats a warning while its crate is fresh. It
//! would bury an error in any other form under rustc's whole command line.

use serde_json::json;

/// `level` is `error` or `warning`.
pub fn emit(level: &str, message: &str) {
    let diagnostic = json!({
        "$message_type": "diagnostic", "level": level, "rendered": format!("{level}: {message}\n\n"),
        "message": message, "code": null, "spans": [], "children": [],
    });
    eprintln!("{diagnostic}");
}
