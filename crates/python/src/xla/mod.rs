//! The handlers through which a program that JAX has compiled calls an export.
//!
//! Tensors to read are the call's operands, mutable ones its results, and scalars its attributes.
//! Those are text, as JAX cannot pass every `u64` as a number.

mod abi;

use std::collections::BTreeMap;
use std::ffi::CString;

use self::abi::{Api, Extensible, Frame, Question, Status};
use crate::call::{Array, Kind, Parameter, Value};
use crate::export::Export;
use crate::failure::{Exception, Failure};
use crate::place::{Order, Place};

/// The attribute that names the export. No parameter can have this name.
const FUNCTION: &str = "cukiln.function";

/// The address of the handler for each of JAX's platforms.
pub(crate) fn handlers() -> BTreeMap<&'static str, usize> {
    let address = |handler: unsafe extern "C" fn(_) -> _| handler as usize;
    BTreeMap::from([("cpu", address(handle::<false>)), ("CUDA", address(handle::<true>))])
}

/// # Safety
///
/// Only XLA may call it, with a frame that is valid throughout.
unsafe extern "C" fn handle<const ON_GPU: bool>(frame: *mut Extensible<Frame>) -> Status {
    // SAFETY: the frame and all that it points to are valid, and an extension is of the kind that it says.
    unsafe {
        let extension = (*frame).extensions;
        if extension.as_ref().is_some_and(|it| it.kind == abi::METADATA_EXTENSION) {
            let metadata = &mut *(*extension.cast::<abi::MetadataExtension>()).metadata;
            (metadata.version, metadata.traits) = (Extensible::new(abi::VERSION), 0);
            return std::ptr::null_mut();
        }
        let frame = Valid(&(*frame).fields);
        match if ON_GPU { frame.gpu() } else { Ok((Place::Cpu, Order::Waits)) } {
            Ok((place, order)) => {
                frame.call(place, order).err().map_or(std::ptr::null_mut(), |it| frame.status(it))
            }
            Err(status) => status,
        }
    }
}

/// # Safety
///
/// Unless `len` is 0, `start` must point to that many values that outlive `'a`.
unsafe fn items<'a, T>(start: *const T, len: usize) -> &'a [T] {
    // SAFETY: the same contract.
    if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, len) } }
}

/// A frame whose pointers are all valid.
struct Valid<'a>(&'a Frame);

impl<'a> Valid<'a> {
    fn status(&self, Failure { exception, message }: Failure) -> Status {
        let message = CString::new(message.replace('\0', "\\0")).expect("it has no NUL");
        let code =
            if exception == Exception::Runtime { abi::INTERNAL } else { abi::INVALID_ARGUMENT };
        let mut error = Extensible::new(abi::NewError { message: message.as_ptr(), code });
        // SAFETY: every version's table has this function, which copies the message.
        unsafe { ((*self.0.api).fields.new_error)(&mut error) }
    }

    fn ask<T: Default>(&self, function: abi::Ask<T>) -> Result<T, Status> {
        let mut question =
            Extensible::new(Question { context: self.0.context, answer: T::default() });
        // SAFETY: it is XLA's function for that question, and the context is this call's.
        let status = unsafe { function(&mut question) };
        if status.is_null() { Ok(question.fields.answer) } else { Err(status) }
    }

    fn gpu(&self) -> Result<(Place, Order), Status> {
        // SAFETY: every version's table starts with its size.
        if unsafe { (*self.0.api).size } < size_of::<Extensible<Api>>() {
            return Err(self.status(Exception::Runtime.with("this JAX is too old for cukiln")));
        }
        // SAFETY: the table is that large.
        let api = unsafe { &(*self.0.api).fields };
        Ok((Place::Gpu(self.ask(api.ordinal)? as usize), Order::Stream(self.ask(api.stream)?)))
    }

    /// The attribute of that name, if it is text.
    fn text(&self, name: &str) -> Option<&'a str> {
        let abi::Attributes { len, kinds, names, values } = self.0.attributes.fields;
        // SAFETY: the three arrays have that length. Each name is a text, and so is a value of that kind.
        unsafe {
            let bytes = |text: &*const abi::Text| items((**text).start, (**text).len);
            let index = items(names, len).iter().position(|it| bytes(it) == name.as_bytes())?;
            let is_text = items(kinds, len)[index] == abi::STRING_ATTRIBUTE;
            str::from_utf8(is_text.then(|| bytes(&items(values, len)[index]))?).ok()
        }
    }

    fn export(&self) -> Option<&'static Export> {
        let name = self.text(FUNCTION)?;
        Export::all().find(|export| export.name() == name)
    }

    fn scalar(&self, Parameter { name, kind }: &Parameter) -> Option<Value> {
        let text = self.text(name)?;
        match kind {
            Kind::Float => text.parse().ok().map(Value::Float),
            Kind::Int => text.parse().ok().map(Value::Int),
            _ => text.parse().ok().map(Value::Bool),
        }
    }

    /// Each buffer, or `None` for one of a type that no export takes.
    fn arrays(&self, list: &'a abi::Buffers, place: Place) -> impl Iterator<Item = Option<Value>> {
        // SAFETY: the list has that length.
        unsafe { items(list.buffers, list.len) }.iter().map(move |buffer| {
            // SAFETY: it is a buffer, with as many dimensions as its rank.
            let (buffer, shape) = unsafe {
                let buffer = &(**buffer).fields;
                (buffer, items(buffer.dims, buffer.rank).to_vec())
            };
            let (address, dtype) = (buffer.data.expose_provenance(), abi::dtype(buffer.dtype)?);
            Some(Value::Array(Array { place, address, dtype, shape }))
        })
    }

    fn call(&self, place: Place, order: Order) -> Result<(), Failure> {
        let unknown = || Exception::Value.with("this wheel exports no such function");
        let export = self.export().ok_or_else(unknown)?;
        let mut inputs = self.arrays(&self.0.inputs.fields, place);
        let mut outputs = self.arrays(&self.0.outputs.fields, place);
        let values = export.parameters.iter().map(|parameter| {
            let value = match parameter.kind {
                Kind::Tensor => inputs.next().flatten(),
                Kind::TensorMut => outputs.next().flatten(),
                _ => self.scalar(parameter),
            };
            let name = parameter.name;
            value.ok_or_else(|| {
                Exception::Type.with(format!("`{name}` has a type that it cannot take"))
            })
        });
        // SAFETY: XLA orders its buffers on its stream, and lends the results to be written.
        let call = |values: Vec<_>| unsafe { export.call(&values, order) };
        values.collect::<Result<_, _>>().and_then(call).map_err(|it| it.in_function(export.name()))
    }
}
