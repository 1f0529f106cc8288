//! The extension module `_native`, which has a Python function for each export.

use std::collections::BTreeMap;

use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyDict, PyTuple};

use crate::arrays::{self, Loan};
use crate::call::{Kind, Parameter, Value};
use crate::export::Export;
use crate::failure::{Exception, Failure};
use crate::stop::Stop;
use crate::xla;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let mut parameters = BTreeMap::new();
    for export in Export::all() {
        let body = move |positional: &Bound<'_, PyTuple>, named: Option<&Bound<'_, PyDict>>| {
            let result = call(export, positional, named).map(|()| positional.py().None());
            result.map_err(|stop| stop.raise(export.name()))
        };
        let function =
            PyCFunction::new_closure(module.py(), Some(export.name), Some(export.doc), body)?;
        function.setattr("__module__", module.name()?)?;
        module.add(export.name(), function)?;
        let kinds = export.parameters.iter().map(|it| (it.name, format!("{:?}", it.kind)));
        parameters.insert(export.name(), Vec::from_iter(kinds));
    }
    // For `_cukiln.py`. Unlike `add`, this leaves them out of `__all__`.
    module.setattr("_parameters", parameters)?;
    module.setattr("_xla_handlers", xla::handlers())
}

fn call<'py>(
    export: &Export,
    positional: &Bound<'py, PyTuple>,
    named: Option<&Bound<'py, PyDict>>,
) -> Result<(), Stop> {
    let objects = bind(export.parameters, positional, named)?;
    let mut loans = Vec::with_capacity(objects.len());
    let values =
        export.parameters.iter().zip(&objects).map(|(it, object)| value(it, object, &mut loans));
    let (values, order) = (values.collect::<Result<Vec<_>, _>>()?, arrays::order(&loans));
    // A launch may block, and what it waits for may need the interpreter.
    // SAFETY: `loans` keeps the arrays, whose owners have named their streams and what may be written.
    Ok(positional.py().detach(|| unsafe { export.call(&values, order) })?)
}

/// The argument of each parameter.
fn bind<'py>(
    parameters: &[Parameter],
    positional: &Bound<'py, PyTuple>,
    named: Option<&Bound<'py, PyDict>>,
) -> Result<Vec<Bound<'py, PyAny>>, Failure> {
    let (given, taken) = (positional.len(), parameters.len());
    if given > taken {
        return Err(Exception::Type.with(format!("it takes {taken} arguments, but got {given}")));
    }
    let mut objects = Vec::from_iter(positional.iter().map(Some));
    objects.resize(taken, None);
    for (name, object) in named.into_iter().flatten() {
        let name = name.to_string();
        let Some(index) = parameters.iter().position(|it| it.name == name) else {
            return Err(Exception::Type.with(format!("it has no parameter `{name}`")));
        };
        if objects[index].replace(object).is_some() {
            return Err(Exception::Type.with(format!("`{name}` is given twice")));
        }
    }
    let missing = |it: &Parameter| Exception::Type.with(format!("`{}` is missing", it.name));
    objects
        .into_iter()
        .zip(parameters)
        .map(|(object, it)| object.ok_or_else(|| missing(it)))
        .collect()
}

fn value(
    parameter: &Parameter,
    object: &Bound<'_, PyAny>,
    loans: &mut Vec<Loan>,
) -> Result<Value, Stop> {
    let (scalar, wanted) = match parameter.kind {
        Kind::Tensor | Kind::TensorMut => {
            let (array, loan) = arrays::borrow(parameter, object)?;
            loans.push(loan);
            return Ok(Value::Array(array));
        }
        Kind::Float => (object.extract().map(Value::Float), "a float"),
        Kind::Int => (object.extract().map(Value::Int), "an int"),
        Kind::Bool => (object.extract().map(Value::Bool), "a bool"),
    };
    scalar.map_err(|error: PyErr| {
        let is_too_large = error.is_instance_of::<PyOverflowError>(object.py());
        Stop::of(object.py(), error, |cause| match is_too_large {
            true => Exception::Value.with(format!("`{}` is too large", parameter.name)),
            false => {
                Exception::Type.with(format!("`{}` must be {wanted} ({cause})", parameter.name))
            }
        })
    })
}
