//! The parts of a CUDA toolkit that a link may use.

use std::fmt;

/// One file of a CUDA toolkit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    /// Assembles and links.
    NvJitLink,
    /// Compiles NVVM IR.
    Nvvm,
    /// The maths library that NVVM IR calls.
    Libdevice,
    /// Compiles CUDA C++.
    Nvrtc,
    /// Assembles a module that needs no link. A toolkit may lack it.
    Ptxas,
}

impl Tool {
    /// Every tool.
    pub const ALL: [Self; 5] =
        [Self::NvJitLink, Self::Nvvm, Self::Libdevice, Self::Nvrtc, Self::Ptxas];

    /// The names that its file has in the supported releases, the newest first.
    pub(crate) const fn file_names(self) -> &'static [&'static str] {
        match self {
            Self::NvJitLink => &["libnvJitLink.so.13", "libnvJitLink.so.12"],
            Self::Nvvm => &["libnvvm.so.4", "libnvvm.so"],
            Self::Libdevice => &["libdevice.10.bc"],
            Self::Nvrtc => &["libnvrtc.so.13", "libnvrtc.so.12"],
            Self::Ptxas => &["ptxas"],
        }
    }

    /// Its name in options and in the lock file.
    pub const fn key(self) -> &'static str {
        match self {
            Self::NvJitLink => "nvjitlink",
            Self::Nvvm => "nvvm",
            Self::Libdevice => "libdevice",
            Self::Nvrtc => "nvrtc",
            Self::Ptxas => "ptxas",
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NvJitLink => "nvJitLink",
            Self::Nvvm => "libNVVM",
            Self::Libdevice => "libdevice",
            Self::Nvrtc => "NVRTC",
            Self::Ptxas => "ptxas",
        })
    }
}
