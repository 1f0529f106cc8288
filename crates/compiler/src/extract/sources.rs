//! The bitcode of the crate, its dependencies and the standard library, each read when first asked.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::path::{Path, PathBuf};

use cukiln_io::files;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol};

use super::request::Request;
use crate::error::Error;
use crate::llvm::{Context, Module};
use crate::symbol::LOCAL_SUFFIX;

/// The one crate of the standard library that is never searched, as its maths functions would be
/// linked in place of libdevice's. Any other may hold the shared instance of a generic function.
const UNWANTED_STD_CRATE: &str = "compiler_builtins";

/// One module: the number of a crate, and of a unit in that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place(usize, usize);

/// A module of a crate. Only an rlib has more than one.
struct Unit {
    bitcode: Vec<u8>,
    /// What it defines, where an object's symbol table says so without LLVM reading it.
    symbols: Option<Vec<String>>,
}

struct Crate<'a> {
    path: &'a Path,
    /// As far as the file's name tells.
    name: String,
    units: OnceCell<Vec<Unit>>,
    /// The unit that defines each symbol.
    index: OnceCell<BTreeMap<String, usize>>,
}

/// A dependency that is not the user's own.
pub(super) struct Package {
    pub(super) name: String,
    pub(super) id: u64,
    pub(super) version: String,
}

/// The crate itself comes first.
pub(super) struct Sources<'a>(Vec<Crate<'a>>);

fn get_or_try<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl<'a> Crate<'a> {
    fn new(path: &'a Path) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.strip_prefix("lib").unwrap_or(&stem).split('-').take(1).collect();
        Self { path, name, units: OnceCell::new(), index: OnceCell::new() }
    }

    fn is_rlib(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "rlib")
    }

    fn units(&self) -> Result<&Vec<Unit>, Error> {
        get_or_try(&self.units, || {
            let bytes = files::read(self.path)?;
            if !self.is_rlib() {
                return Ok(vec![Unit { bitcode: bytes, symbols: None }]);
            }
            embedded_bitcode(&bytes).map_err(|error| {
                Error::BadInput(format!("cannot read {} as an rlib: {error}", self.path.display()))
            })
        })
    }

    fn open<'c>(&'c self, context: &'c Context, unit: usize) -> Result<Module<'c>, Error> {
        Module::lazy(context, &self.path.to_string_lossy(), &self.units()?[unit].bitcode)
    }

    fn index(&self, context: &Context) -> Result<&BTreeMap<String, usize>, Error> {
        get_or_try(&self.index, || {
            let mut index = Vec::new();
            // Backwards, so that the first definition wins.
            for (number, unit) in self.units()?.iter().enumerate().rev() {
                let symbols = match &unit.symbols {
                    Some(symbols) => symbols.clone(),
                    None => exported_symbols(&self.open(context, number)?),
                };
                index.extend(symbols.into_iter().map(|symbol| (symbol, number)));
            }
            Ok(index.into_iter().collect())
        })
    }
}

impl<'a> Sources<'a> {
    pub(super) fn new(request: &'a Request) -> Self {
        let own = [&request.crate_bitcode].into_iter().chain(&request.dependencies);
        let std = request.std.iter().map(|path| Crate::new(path));
        let std = std.filter(|it| it.is_rlib() && it.name != UNWANTED_STD_CRATE);
        Self(own.map(|path| Crate::new(path)).chain(std).collect())
    }

    /// A module from which a link takes only what is referred to.
    pub(super) fn open<'c>(&'c self, context: &'c Context, at: Place) -> Result<Module<'c>, Error> {
        let Place(number, unit) = at;
        let mut module = self.0[number].open(context, unit)?;
        module.make_lazy_to_link(&format!("{LOCAL_SUFFIX}{number}.{unit}"));
        Ok(module)
    }

    pub(super) fn open_root<'c>(&'c self, context: &'c Context) -> Result<Module<'c>, Error> {
        self.open(context, Place(0, 0))
    }

    /// Whether [`Self::open`] gave this name to a private symbol of the standard library.
    pub(super) fn is_local_to_std(&self, symbol: &str) -> bool {
        let number = symbol.split_once(LOCAL_SUFFIX).and_then(|(_, rest)| rest.split('.').next());
        number.and_then(|it| self.0.get(it.parse::<usize>().ok()?)).is_some_and(Crate::is_rlib)
    }

    /// Where a symbol is defined.
    pub(super) fn find(&self, context: &Context, symbol: &str) -> Result<Option<Place>, Error> {
        // A mangled name has one meaning, and names its crate. Of other names the first one wins.
        let hint = if symbol.starts_with("_R") || symbol.starts_with("_ZN") { symbol } else { "" };
        self.search(context, hint, |number, index| Some(Place(number, *index.get(symbol)?)))
    }

    /// The symbol and the type of a function that `accept` takes, and that the crate `name` is likely
    /// to define.
    pub(super) fn find_function(
        &self,
        context: &Context,
        name: &str,
        accept: impl Fn(&str) -> bool,
    ) -> Result<Option<(String, String)>, Error> {
        let found = self.search(context, name, |number, index| {
            let (symbol, unit) = index.iter().find(|(symbol, _)| accept(symbol))?;
            Some((symbol.clone(), Place(number, *unit)))
        })?;
        let Some((symbol, Place(number, unit))) = found else { return Ok(None) };
        let module = self.0[number].open(context, unit)?;
        Ok(module.function(&symbol).map(|function| (symbol, function.value_type().to_string())))
    }

    /// The crates whose bitcode has a version in `versions`.
    pub(super) fn packages(
        &self,
        context: &Context,
        versions: &BTreeMap<PathBuf, String>,
    ) -> Result<Vec<Package>, Error> {
        let mut packages = Vec::new();
        for (source, version) in self.0.iter().filter_map(|it| Some((it, versions.get(it.path)?))) {
            let module = source.open(context, 0)?;
            let (name, id) = (module.crate_name(), module.crate_id().unwrap_or_default());
            packages.push(Package { name, id, version: version.clone() });
        }
        Ok(packages)
    }

    /// Asks the crates whose names are in `hint` first, so that most are never read.
    fn search<T>(
        &self,
        context: &Context,
        hint: &str,
        ask: impl Fn(usize, &BTreeMap<String, usize>) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        // A v0 symbol ends with the crate that instantiated it, so the last one named comes first.
        let places = self.0.iter().map(|it| hint.rfind(&it.name));
        let mut candidates: BinaryHeap<_> = places.zip((0..).map(Reverse)).collect();
        while let Some((_, Reverse(number))) = candidates.pop() {
            if let Some(answer) = ask(number, self.0[number].index(context)?) {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }
}

fn exported_symbols(module: &Module<'_>) -> Vec<String> {
    let all = module.globals().into_iter().chain(module.aliases());
    let exported = all.filter(|global| !global.is_declaration() && global.is_exported());
    exported.map(|global| global.name()).collect()
}

/// The bitcode that rustc keeps beside the machine code in each object of an rlib.
fn embedded_bitcode(rlib: &[u8]) -> object::Result<Vec<Unit>> {
    let mut units = Vec::new();
    for member in ArchiveFile::parse(rlib)?.members() {
        let member = member?;
        if !member.name().ends_with(b".o") {
            continue;
        }
        let object = object::File::parse(member.data(rlib)?)?;
        let Some(section) = object.section_by_name(".llvmbc") else { continue };
        let defined =
            object.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
        units.push(Unit {
            bitcode: section.data()?.to_vec(),
            symbols: Some(
                defined.map(|symbol| symbol.name().map(str::to_owned)).collect::<Result<_, _>>()?,
            ),
        });
    }
    Ok(units)
}
