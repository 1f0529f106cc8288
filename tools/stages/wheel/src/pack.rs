//! Says which files a wheel holds, and what it is called.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cukiln_io::files;

use crate::project::Project;
use crate::sources::{FOLDER, Sources};
use crate::{Result, archive, pieces, platform};

/// The stable ABI that `cukiln-python` asks PyO3 for.
const ABI: &str = "cp310-abi3";

/// Writes the wheel to `folder`, and returns its path. `sources` are its Python files.
pub fn pack(pyproject: &Path, sources: &Sources, library: &Path, folder: &Path) -> Result<PathBuf> {
    let about = |file: &Path, error| format!("{}: {error}", file.display());
    let project = Project::read(pyproject).map_err(|error| about(pyproject, error))?;
    let package = &project.package;
    if !sources.contains_key(&format!("{package}/__init__.py")) {
        return Err(about(
            pyproject,
            format!("its package needs the file {FOLDER}/{package}/__init__.py").into(),
        )
        .into());
    }
    let bytes = files::read(library)?;
    let platform = platform::tag(&bytes).map_err(|error| about(library, error))?;
    let mut own = pieces::files(&bytes).map_err(|error| about(library, error))?;
    own.insert("_native.abi3.so".to_owned(), bytes);

    let mut contents = BTreeMap::from([(format!("{package}/py.typed"), Vec::new())]);
    for (name, path) in sources {
        contents.insert(name.clone(), files::read(path)?);
    }
    for (name, bytes) in own {
        if contents.insert(format!("{package}/{name}"), bytes).is_some() {
            return Err(format!("cukiln writes {package}/{name} itself; remove yours").into());
        }
    }
    let tag = format!("{ABI}-{platform}");
    let stem = format!("{package}-{}", project.version);
    let mut info = project.files;
    let wheel =
        format!("Wheel-Version: 1.0\nGenerator: cukiln\nRoot-Is-Purelib: false\nTag: {tag}\n");
    info.insert("WHEEL".to_owned(), wheel.into_bytes());

    let (path, bytes) =
        (folder.join(format!("{stem}-{tag}.whl")), archive::of(&stem, contents, info)?);
    files::create_dir(folder)?;
    files::write_atomic(&path, &bytes)?;
    Ok(path)
}
