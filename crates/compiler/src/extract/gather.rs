//! Links in, from other crates and the standard library, only what the kernels reach.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use cukiln_formats::files;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol};

use super::{Request, boundary};
use crate::Error;
use crate::llvm::{Context, Linkage, Module};
use crate::symbol::{self, LOCAL_SUFFIX, PANIC, REPORT_PANIC};

/// Its maths would stand in for libdevice's. Any other crate of the standard library may hold the
/// one shared instance of a generic function.
const UNWANTED_STD_CRATE: &str = "libcompiler_builtins-";

struct Source {
    what: String,
    bitcode: Vec<u8>,
    /// What it defines, where an object's symbol table says so without LLVM reading it.
    symbols: Option<Vec<String>>,
}

/// The crate itself comes first.
pub(super) struct Sources(Vec<Source>);

impl Sources {
    pub(super) fn read(request: &Request) -> Result<Self, Error> {
        let mut sources = Vec::new();
        for path in [&request.crate_bitcode].into_iter().chain(&request.dependencies) {
            sources.push(Source {
                what: path.display().to_string(),
                bitcode: files::read(path)?,
                symbols: None,
            });
        }
        let is_wanted = |path: &&std::path::PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.ends_with(".rlib") && !name.starts_with(UNWANTED_STD_CRATE)
        };
        for path in request.std.iter().filter(is_wanted) {
            let bad = |error| {
                Error::BadInput(format!("cannot read {} as an rlib: {error}", path.display()))
            };
            sources.extend(embedded_bitcode(path, &files::read(path)?).map_err(bad)?);
        }
        Ok(Self(sources))
    }

    fn open<'a>(&'a self, context: &'a Context, index: usize) -> Result<Module<'a>, Error> {
        let Source { what, bitcode, .. } = &self.0[index];
        let module = Module::lazy(context, what, bitcode)?;
        module.make_lazy_to_link(&format!("{LOCAL_SUFFIX}{index}"));
        Ok(module)
    }

    pub(super) fn open_root<'a>(&'a self, context: &'a Context) -> Result<Module<'a>, Error> {
        self.open(context, 0)
    }

    /// Which source defines each symbol. The first one wins.
    fn index(&self, context: &Context) -> Result<HashMap<String, usize>, Error> {
        let mut index = HashMap::new();
        for (number, Source { what, bitcode, symbols }) in self.0.iter().enumerate().rev() {
            let symbols = match symbols {
                Some(symbols) => symbols.clone(),
                None => {
                    let module = Module::lazy(context, what, bitcode)?;
                    let all = module.globals().into_iter().chain(module.aliases());
                    all.filter(|global| !global.is_declaration() && global.is_exported())
                        .map(|global| global.name())
                        .collect()
                }
            };
            index.extend(symbols.into_iter().map(|symbol| (symbol, number)));
        }
        Ok(index)
    }

    /// Links until all that is still undefined is a boundary or is defined nowhere.
    pub(super) fn complete(&self, module: &Module<'_>, line_info: bool) -> Result<(), Error> {
        let mut index = None;
        loop {
            if !line_info {
                module.strip_debug_info();
            }
            boundary::cut(module, line_info)?;
            let mut wanted: Vec<_> = module
                .globals()
                .into_iter()
                .filter(|global| global.is_declaration() && boundary::may_be_defined(*global))
                .map(|global| global.name())
                .collect();
            let needs_reporter =
                module.function(PANIC).is_some() && module.function(REPORT_PANIC).is_none();
            if wanted.is_empty() && !needs_reporter {
                return Ok(());
            }
            let index: &mut HashMap<_, _> = match &mut index {
                Some(index) => index,
                None => index.insert(self.index(module.context())?),
            };
            let reporter = needs_reporter.then(|| find_reporter(module, index)).transpose()?;
            wanted.extend(reporter.clone());
            let sources: BTreeSet<usize> =
                wanted.iter().filter_map(|name| index.get(name)).copied().collect();
            if sources.is_empty() {
                return Ok(());
            }
            for number in sources {
                let source = self.open(module.context(), number)?;
                if !line_info {
                    source.strip_debug_info();
                }
                module.link(source)?;
            }
            // What a source listed but did not define must not be asked for again.
            for global in module.globals().into_iter().filter(|global| global.is_declaration()) {
                let name = global.name();
                if wanted.contains(&name) {
                    index.remove(&name);
                }
            }
            if let Some(reporter) = reporter.and_then(|name| module.function(&name)) {
                reporter.set_linkage(Linkage::EXTERNAL);
                reporter.rename(REPORT_PANIC);
            }
        }
    }
}

/// Declares the library's panic reporter, which no Rust code calls, and returns its symbol.
fn find_reporter(module: &Module<'_>, index: &HashMap<String, usize>) -> Result<String, Error> {
    let candidates = index
        .keys()
        .filter(|name| name.ends_with("6report") && symbol::demangle(name) == REPORT_PANIC);
    let name = candidates.min().ok_or_else(|| {
        Error::BadInput("line info needs the bitcode of the cukiln crate".to_owned())
    })?;
    module.declare(name, module.procedure_type(&[module.pointer_type(); 3]));
    Ok(name.clone())
}

/// The bitcode that rustc keeps beside the machine code in each object of an rlib.
fn embedded_bitcode(path: &Path, rlib: &[u8]) -> object::Result<Vec<Source>> {
    let mut sources = Vec::new();
    for member in ArchiveFile::parse(rlib)?.members() {
        let member = member?;
        if !member.name().ends_with(b".o") {
            continue;
        }
        let object = object::File::parse(member.data(rlib)?)?;
        let Some(section) = object.section_by_name(".llvmbc") else { continue };
        let defined =
            object.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
        sources.push(Source {
            what: path.display().to_string(),
            bitcode: section.data()?.to_vec(),
            symbols: Some(
                defined.map(|symbol| symbol.name().map(str::to_owned)).collect::<Result<_, _>>()?,
            ),
        });
    }
    Ok(sources)
}
