//! Finds a project's Python files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cukiln_io::files;

use crate::Result;

/// The folder beside `pyproject.toml` whose contents are installed.
pub const FOLDER: &str = "python";

/// Where each file is, by its name in the wheel.
pub type Sources = BTreeMap<String, PathBuf>;

/// All files under `folder`, but for hidden ones and Python's caches. A folder that is not there has none.
pub fn sources_in(folder: &Path) -> Result<Sources> {
    let mut sources = Sources::new();
    for path in files::if_present(files::list(folder))?.unwrap_or_default() {
        let name = path.file_name().and_then(|name| name.to_str());
        let name =
            name.ok_or_else(|| format!("the name of {} is not UTF-8", path.display()))?.to_owned();
        if name.starts_with('.') || name == "__pycache__" {
            continue;
        }
        if path.is_dir() {
            let inner = sources_in(&path)?.into_iter();
            sources.extend(inner.map(|(below, path)| (format!("{name}/{below}"), path)));
        } else {
            sources.insert(name, path);
        }
    }
    Ok(sources)
}
