//! Why a call from Python ends early.

use pyo3::exceptions::{PyException, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::failure::{Exception, Failure};

pub(crate) enum Stop {
    Failed(Failure),
    /// Such as `KeyboardInterrupt`, which must pass as it is.
    Interrupted(PyErr),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Stop {
    /// `explain` gets the first line of Python's error, as PyTorch's go on with a C++ backtrace.
    #[cold]
    pub(crate) fn of(py: Python<'_>, error: PyErr, explain: impl FnOnce(&str) -> Failure) -> Self {
        if !error.is_instance_of::<PyException>(py) {
            return Self::Interrupted(error);
        }
        explain(error.to_string().lines().next().unwrap_or_default()).into()
    }

    pub(crate) fn raise(self, function: &str) -> PyErr {
        let Failure { exception, message } = match self {
            Self::Failed(failure) => failure.in_function(function),
            Self::Interrupted(error) => return error,
        };
        match exception {
            Exception::Type => PyTypeError::new_err(message),
            Exception::Value => PyValueError::new_err(message),
            Exception::Runtime => PyRuntimeError::new_err(message),
        }
    }
}
