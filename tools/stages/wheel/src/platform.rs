//! The platform tag that a library's own needs allow.

use object::Endianness;
use object::elf::{DT_NEEDED, EM_X86_64};
use object::read::elf::{Dyn, ElfFile64, FileHeader};

use crate::Result;

/// The oldest glibc that cukiln's binaries are tested on is 2.28.
const OLDEST_MINOR: u32 = 28;

/// Those that manylinux promises, and whose symbols' versions this file knows.
const SYSTEM_LIBRARIES: [&str; 9] = [
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libdl.so.2",
    "libgcc_s.so.1",
    "libm.so.6",
    "libpthread.so.0",
    "librt.so.1",
    "libstdc++.so.6",
    "libutil.so.1",
];

/// The latest version of each family of GCC's symbols that manylinux_2_28 has.
const GCC_VERSIONS: [(&str, [u32; 3]); 3] =
    [("CXXABI", [1, 3, 11]), ("GCC", [7, 0, 0]), ("GLIBCXX", [3, 4, 24])];

/// It warns if the wheel is for the machine that built it alone.
pub(crate) fn tag(library: &[u8]) -> Result<String> {
    let elf = ElfFile64::<Endianness>::parse(library)?;
    let (endian, sections) = (elf.endian(), elf.elf_section_table());
    let dynamic = sections
        .dynamic(endian, library)?
        .filter(|_| elf.elf_header().e_machine(endian) == EM_X86_64);
    let (entries, strings) = dynamic.ok_or("it is not a shared library for x86-64")?;
    let strings = sections.strings(endian, library, strings)?;
    let (mut libraries, mut versions) = (Vec::new(), Vec::new());
    for entry in entries.iter().filter(|entry| entry.tag32(endian) == Some(DT_NEEDED)) {
        libraries.push(str::from_utf8(entry.string(endian, strings)?)?);
    }
    if let Some((mut needs, _)) = sections.gnu_verneed(endian, library)? {
        while let Some((_, mut of_library)) = needs.next()? {
            while let Some(version) = of_library.next()? {
                versions.push(str::from_utf8(version.name(endian, strings)?)?);
            }
        }
    }
    Ok(match glibc_minor(&libraries, &versions) {
        Ok(minor) => format!("manylinux_2_{minor}_x86_64"),
        Err(need) => {
            eprintln!("warning: the wheel is not tagged manylinux, as its library needs {need}");
            "linux_x86_64".to_owned()
        }
    })
}

/// The least glibc that will do, or a need that no manylinux is known to meet.
fn glibc_minor<'a>(
    libraries: &[&'a str],
    versions: &[&'a str],
) -> std::result::Result<u32, &'a str> {
    if let Some(other) = libraries.iter().find(|name| !SYSTEM_LIBRARIES.contains(name)) {
        return Err(other);
    }
    versions.iter().try_fold(OLDEST_MINOR, |least, version| {
        let (family, numbers) = version.split_once('_').ok_or(*version)?;
        let numbers: Option<Vec<u32>> = numbers.split('.').map(|it| it.parse().ok()).collect();
        let is_old = |numbers: &[u32]| {
            GCC_VERSIONS.iter().any(|(it, latest)| *it == family && numbers <= latest)
        };
        match (family, numbers.as_deref()) {
            ("GLIBC", Some([2, minor, ..])) => Ok(least.max(*minor)),
            (_, Some(numbers)) if is_old(numbers) => Ok(least),
            _ => Err(*version),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tag_follows_the_greatest_need() {
        let libc = ["libc.so.6", "libgcc_s.so.1"];
        assert_eq!(glibc_minor(&libc, &["GLIBC_2.2.5", "GLIBC_2.9", "GCC_4.2.0"]), Ok(28));
        assert_eq!(glibc_minor(&libc, &["GLIBC_2.34", "GLIBC_2.30", "GLIBCXX_3.4"]), Ok(34));
        for need in ["GLIBCXX_3.4.29", "GCC_12.0.0", "GLIBC_PRIVATE", "GLIBC_ABI_DT_RELR", "OTHER"]
        {
            assert_eq!(glibc_minor(&libc, &[need]), Err(need));
        }
        assert_eq!(glibc_minor(&["libcuda.so.1"], &[]), Err("libcuda.so.1"));
    }
}
