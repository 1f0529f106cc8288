//! Why a call failed, in terms that both Python and XLA have.

use std::any::Any;
use std::error::Error;

use cukiln::ErrorKind;
use cukiln_plumbing::report::describe;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exception {
    Type,
    Value,
    Runtime,
}

/// A message, and the Python exception that carries it.
#[derive(Debug)]
pub struct Failure {
    pub(crate) exception: Exception,
    pub(crate) message: String,
}

impl Exception {
    #[cold]
    pub(crate) fn with(self, message: impl Into<String>) -> Failure {
        Failure { exception: self, message: message.into() }
    }
}

impl Failure {
    pub(crate) fn of_panic(payload: &(dyn Any + Send)) -> Self {
        let owned = || payload.downcast_ref::<String>().map(String::as_str);
        let message = payload.downcast_ref::<&str>().copied().or_else(owned);
        Exception::Runtime.with(format!("panicked: {}", message.unwrap_or("(no message)")))
    }

    pub(crate) fn in_function(self, name: &str) -> Self {
        self.exception.with(format!("{name}(): {}", self.message))
    }
}

/// An error that is not cukiln's is the function's own check of its arguments.
impl<E: Into<Box<dyn Error>>> From<E> for Failure {
    #[cold]
    fn from(error: E) -> Self {
        let error = error.into();
        let exception = match error.downcast_ref().map(cukiln::Error::kind) {
            None | Some(ErrorKind::InvalidInput) => Exception::Value,
            Some(_) => Exception::Runtime,
        };
        exception.with(describe(&*error))
    }
}
