//! The version of the CUDA driver.

use std::fmt;

/// The newest CUDA release that a driver supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DriverVersion {
    /// The 13 of CUDA 13.0.
    pub major: i32,
    /// The 0 of CUDA 13.0.
    pub minor: i32,
}

impl DriverVersion {
    /// The oldest that the run-time loader accepts.
    pub const OLDEST: Self = Self { major: 12, minor: 0 };

    /// Decodes the number that `cuDriverGetVersion` gives, such as 12090 for 12.9.
    pub const fn from_number(number: i32) -> Self {
        Self { major: number / 1000, minor: number % 1000 / 10 }
    }
}

impl fmt::Display for DriverVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
