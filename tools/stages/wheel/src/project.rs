//! From the `[project]` table of `pyproject.toml` to a wheel's core metadata.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use cukiln_formats::limits;
use cukiln_io::files;
use pep440_rs::{Version, VersionSpecifiers};
use serde::Deserialize;

use crate::Result;
use crate::archive::Files;

#[derive(Deserialize)]
struct Document {
    project: Table,
}

/// A key that is not here would be dropped, so it is refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    name: String,
    version: Version,
    description: Option<String>,
    readme: Option<String>,
    requires_python: Option<VersionSpecifiers>,
    license: Option<String>,
    #[serde(default)]
    license_files: Vec<String>,
    #[serde(default)]
    authors: Vec<Person>,
    #[serde(default)]
    maintainers: Vec<Person>,
    #[serde(default)]
    keywords: Vec<String>,
    #[serde(default)]
    classifiers: Vec<String>,
    #[serde(default)]
    urls: BTreeMap<String, String>,
    #[serde(default)]
    dependencies: Vec<String>,
    #[serde(default)]
    optional_dependencies: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Person {
    name: Option<String>,
    email: Option<String>,
}

pub(crate) struct Project {
    /// What Python imports, and the wheel's name starts with.
    pub(crate) package: String,
    pub(crate) version: Version,
    /// Those of `.dist-info`.
    pub(crate) files: Files,
}

/// Lower case, with one `separator` for each run of punctuation.
fn normalised(name: &str, separator: &str) -> String {
    let words = name.split(['-', '_', '.']).filter(|word| !word.is_empty());
    Vec::from_iter(words).join(separator).to_lowercase()
}

/// The package that a project of this name installs, if it can have one.
pub fn package_name(project: &str) -> Result<String> {
    let is_valid = project.starts_with(|it: char| it.is_ascii_alphabetic())
        && project.ends_with(|it: char| it.is_ascii_alphanumeric())
        && project.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
    let package = normalised(project, "_");
    if !is_valid || cukiln_formats::python::is_keyword(&package) {
        let rule = "ASCII letters, digits, `-`, `_` and `.`, from a letter to a letter or a digit, and no keyword";
        return Err(
            format!("Python cannot import a project named {project:?}; a name is {rule}").into()
        );
    }
    Ok(package)
}

/// The names of those with no address, and the addresses.
fn contacts(people: &[Person]) -> [Option<String>; 2] {
    let names = people.iter().filter(|it| it.email.is_none()).filter_map(|it| it.name.clone());
    let addresses = people.iter().filter_map(|Person { name, email }| {
        let email = email.as_ref()?;
        let quoted = |name: &String| name.replace('\\', r"\\").replace('"', r#"\""#);
        Some(name.as_ref().map_or(email.clone(), |name| format!("\"{}\" <{email}>", quoted(name))))
    });
    [Vec::from_iter(names), Vec::from_iter(addresses)]
        .map(|it| (!it.is_empty()).then(|| it.join(", ")))
}

fn for_extra(requirement: &str, extra: &str) -> String {
    // A URL may hold a semicolon, and so needs a space before that of its marker.
    let has_url = requirement.split(';').next().is_some_and(|it| it.contains('@'));
    match requirement.split_once(if has_url { " ;" } else { ";" }) {
        Some((needed, marker)) => {
            format!("{} ; ({}) and extra == \"{extra}\"", needed.trim(), marker.trim())
        }
        None => format!("{} ; extra == \"{extra}\"", requirement.trim()),
    }
}

impl Table {
    fn fields(&self) -> Vec<(&'static str, String)> {
        let ([author, author_email], [maintainer, maintainer_email]) =
            (contacts(&self.authors), contacts(&self.maintainers));
        let markup = |readme: &String| match readme.to_lowercase().rsplit('.').next() {
            Some("md") => "text/markdown".to_owned(),
            Some("rst") => "text/x-rst".to_owned(),
            _ => "text/plain".to_owned(),
        };
        let single = [
            ("Metadata-Version", Some("2.4".to_owned())),
            ("Name", Some(self.name.clone())),
            ("Version", Some(self.version.to_string())),
            ("Summary", self.description.clone()),
            ("Description-Content-Type", self.readme.as_ref().map(markup)),
            ("Requires-Python", self.requires_python.as_ref().map(ToString::to_string)),
            ("License-Expression", self.license.clone()),
            ("Author", author),
            ("Author-email", author_email),
            ("Maintainer", maintainer),
            ("Maintainer-email", maintainer_email),
            ("Keywords", (!self.keywords.is_empty()).then(|| self.keywords.join(","))),
        ];
        let mut fields =
            Vec::from_iter(single.into_iter().filter_map(|(name, value)| Some((name, value?))));
        let lists = [
            ("License-File", &self.license_files),
            ("Classifier", &self.classifiers),
            ("Requires-Dist", &self.dependencies),
        ];
        fields.extend(
            lists
                .into_iter()
                .flat_map(|(name, list)| list.iter().map(move |it| (name, it.clone()))),
        );
        fields.extend(
            self.urls.iter().map(|(label, url)| ("Project-URL", format!("{label}, {url}"))),
        );
        for (extra, requirements) in &self.optional_dependencies {
            let extra = normalised(extra, "-");
            fields.extend(requirements.iter().map(|it| ("Requires-Dist", for_extra(it, &extra))));
            fields.push(("Provides-Extra", extra));
        }
        fields
    }
}

impl Project {
    pub(crate) fn read(pyproject: &Path) -> Result<Self> {
        let text = files::read_text_within(pyproject, limits::PROJECT)?;
        let Document { project: table } = toml::from_str(&text)?;
        let package = package_name(&table.name)?;
        let beside = |name: &str| -> Result<String> {
            if !Path::new(name).components().all(|it| matches!(it, Component::Normal(_))) {
                return Err(format!("{name:?} must be a plain path below its folder").into());
            }
            Ok(files::read_text_within(pyproject.with_file_name(name), limits::PROJECT)?
                .replace("\r\n", "\n"))
        };
        let mut metadata = String::new();
        for (name, value) in table.fields() {
            if value.trim().contains(['\n', '\r']) {
                return Err(format!("{value:?} must be one line").into());
            }
            metadata += &format!("{name}: {}\n", value.trim());
        }
        if let Some(readme) = &table.readme {
            metadata += &format!("\n{}", beside(readme)?);
        }
        let mut files = Files::from([("METADATA".to_owned(), metadata.into_bytes())]);
        for name in &table.license_files {
            files.insert(format!("licenses/{name}"), beside(name)?.into_bytes());
        }
        Ok(Self { package, version: table.version, files })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: &str = r#"[project]
name = "Fast.-Ops"
version = "1.0-RC1"
description = "Kernels"
readme = "README.md"
requires-python = ">=3.10"
license = "MIT"
license-files = ["LICENSE"]
authors = [{ name = "Team" }, { name = "Team, GPU", email = "gpu@example.invalid" }]
dependencies = ["numpy>=2.1"]
optional-dependencies.With_Torch = ["torch; os_name == 'a' or os_name == 'b'", "x @ file:///a;b"]

[tool.other]
key = 1
"#;

    fn read(text: &str) -> Result<Project> {
        let folder = tempfile::tempdir()?;
        let line_end = if text.contains('\r') { "\r\n" } else { "\n" };
        files::write_atomic(
            folder.path().join("README.md"),
            format!("# Ops{line_end}").as_bytes(),
        )?;
        files::write_atomic(folder.path().join("LICENSE"), b"Terms")?;
        files::write_atomic(folder.path().join("pyproject.toml"), text.as_bytes())?;
        Project::read(&folder.path().join("pyproject.toml"))
    }

    #[test]
    fn the_table_becomes_core_metadata() {
        let project = read(WHOLE).unwrap();
        assert_eq!(format!("{}-{}", project.package, project.version), "fast_ops-1.0rc1");
        assert_eq!(project.files["licenses/LICENSE"], b"Terms");
        let expected = r#"Metadata-Version: 2.4
Name: Fast.-Ops
Version: 1.0rc1
Summary: Kernels
Description-Content-Type: text/markdown
Requires-Python: >=3.10
License-Expression: MIT
Author: Team
Author-email: "Team, GPU" <gpu@example.invalid>
License-File: LICENSE
Requires-Dist: numpy>=2.1
Requires-Dist: torch ; (os_name == 'a' or os_name == 'b') and extra == "with-torch"
Requires-Dist: x @ file:///a;b ; extra == "with-torch"
Provides-Extra: with-torch

# Ops
"#;
        assert_eq!(str::from_utf8(&project.files["METADATA"]).unwrap(), expected);
    }

    #[test]
    fn a_file_from_windows_gives_the_same() {
        let saved = format!("\u{feff}\r\n{}", WHOLE.trim_end().replace('\n', " \r\n"));
        assert_eq!(read(&saved).unwrap().files, read(WHOLE).unwrap().files);
    }

    #[test]
    fn what_a_wheel_could_not_say_is_refused() {
        let cases = [
            ("Fast.-Ops", "2fast", "cannot import"),
            ("Fast.-Ops", "a/b", "cannot import"),
            ("Fast.-Ops", "Lambda", "cannot import"),
            ("1.0-RC1", "one", "version"),
            ("Kernels", r"a\nName: other", "one line"),
            ("README.md", "../README.md", "below its folder"),
            ("README.md", "OTHER.md", "OTHER.md"),
            ("license =", "scripts =", "unknown field `scripts`"),
        ];
        for (old, new, phrase) in cases {
            let message = read(&WHOLE.replace(old, new)).err().unwrap().to_string();
            assert!(message.contains(phrase), "{new}: {message}");
        }
    }
}
