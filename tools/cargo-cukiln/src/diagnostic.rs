//! Messages in rustc's JSON form.
//!
//! Cargo shows these as it does rustc's own, passes them on under `--message-format=json`, and repeats a
//! warning while its crate is fresh. It would bury an error in any other form under rustc's whole
//! command line.

use cukiln_cli::explain::{Body, Message};
use cukiln_compiler::Excerpt;
use cukiln_formats::stage::Place;
use serde_json::{Value, json};

/// The error of a step that has shown its own messages.
#[derive(Debug, thiserror::Error)]
#[error("the device code has errors")]
pub struct Shown;

pub fn error(text: String) {
    emit(&Message { is_error: true, body: Body::Plain(text) });
}

pub fn warning(text: String) {
    emit(&Message { is_error: false, body: Body::Plain(text) });
}

pub fn emit(message: &Message) {
    let mut diagnostic = match &message.body {
        Body::Plain(text) => bare(message.level(), text),
        Body::Traced(finding) => {
            let mut diagnostic = bare(message.level(), &finding.title());
            let help = Some(&finding.help).filter(|it| !it.is_empty()).map(|it| bare("help", it));
            let note = finding.path().map(|path| bare("note", &path));
            diagnostic["children"] = note.into_iter().chain(help).collect();
            diagnostic["spans"] = finding.place.iter().filter_map(span).collect();
            diagnostic
        }
    };
    diagnostic["$message_type"] = "diagnostic".into();
    diagnostic["rendered"] = format!("{}\n\n", message.render()).into();
    eprintln!("{diagnostic}");
}

fn bare(level: &str, message: &str) -> Value {
    json!({"level": level, "message": message, "code": null, "spans": [], "children": [], "rendered": null})
}

fn span(place: &Place) -> Option<Value> {
    let Excerpt { text, offset, marked } = Excerpt::at(place)?;
    let [start, end] = [marked.start, marked.end].map(|at| text[..at].chars().count() + 1);
    Some(json!({
        "file_name": place.file, "byte_start": offset + marked.start, "byte_end": offset + marked.end,
        "line_start": place.line, "line_end": place.line, "column_start": start, "column_end": end,
        "is_primary": true, "text": [{"text": text, "highlight_start": start, "highlight_end": end}],
        "label": null, "suggested_replacement": null, "suggestion_applicability": null, "expansion": null,
    }))
}
