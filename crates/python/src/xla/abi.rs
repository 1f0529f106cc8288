//! The layouts of XLA's foreign function interface, version 0.1, as far as a handler needs them. XLA only
//! appends to these.

use std::ffi::{c_char, c_int, c_void};

use dlpark::ffi::{DLDataType, DLDataTypeCode};

pub(super) const VERSION: [c_int; 2] = [0, 1];
pub(super) const METADATA_EXTENSION: c_int = 1;
pub(super) const INVALID_ARGUMENT: c_int = 3;
pub(super) const INTERNAL: c_int = 13;
pub(super) const STRING_ATTRIBUTE: c_int = 4;

/// An error that XLA owns, or null for none.
pub(super) type Status = *mut c_void;

/// Most structs start with their size and a chain of extensions.
#[repr(C)]
pub(super) struct Extensible<T> {
    pub(super) size: usize,
    pub(super) extensions: *mut Extension,
    pub(super) fields: T,
}

impl<T> Extensible<T> {
    pub(super) fn new(fields: T) -> Self {
        Self { size: size_of::<Self>(), extensions: std::ptr::null_mut(), fields }
    }
}

#[repr(C)]
pub(super) struct Extension {
    _size: usize,
    pub(super) kind: c_int,
    _next: *mut Extension,
}

#[repr(C)]
pub(super) struct MetadataExtension {
    _base: Extension,
    pub(super) metadata: *mut Metadata,
}

#[repr(C)]
pub(super) struct Metadata {
    _size: usize,
    pub(super) version: Extensible<[c_int; 2]>,
    pub(super) traits: u32,
}

#[repr(C)]
pub(super) struct Frame {
    pub(super) api: *const Extensible<Api>,
    pub(super) context: *mut c_void,
    _stage: c_int,
    pub(super) inputs: Extensible<Buffers>,
    pub(super) outputs: Extensible<Buffers>,
    pub(super) attributes: Extensible<Attributes>,
}

#[repr(C)]
pub(super) struct Buffers {
    pub(super) len: usize,
    _kinds: *const c_int,
    pub(super) buffers: *const *const Extensible<Buffer>,
}

#[repr(C)]
pub(super) struct Buffer {
    pub(super) dtype: c_int,
    pub(super) data: *mut c_void,
    pub(super) rank: usize,
    pub(super) dims: *const usize,
}

#[repr(C)]
pub(super) struct Attributes {
    pub(super) len: usize,
    pub(super) kinds: *const c_int,
    pub(super) names: *const *const Text,
    pub(super) values: *const *const Text,
}

#[repr(C)]
pub(super) struct Text {
    pub(super) start: *const u8,
    pub(super) len: usize,
}

#[repr(C)]
pub(super) struct NewError {
    pub(super) message: *const c_char,
    pub(super) code: c_int,
}

#[repr(C)]
pub(super) struct Question<T> {
    pub(super) context: *mut c_void,
    pub(super) answer: T,
}

pub(super) type Ask<T> = unsafe extern "C" fn(*mut Extensible<Question<T>>) -> Status;

#[repr(C)]
pub(super) struct Api {
    _version: Extensible<[c_int; 2]>,
    _internal: *const c_void,
    pub(super) new_error: unsafe extern "C" fn(*mut Extensible<NewError>) -> Status,
    _before_stream: [*const c_void; 3],
    pub(super) stream: Ask<usize>,
    _before_ordinal: [*const c_void; 12],
    pub(super) ordinal: Ask<i32>,
}

/// DLPack's name for one of XLA's types.
pub(super) fn dtype(number: c_int) -> Option<DLDataType> {
    let (code, bits) = match number {
        1 => (DLDataTypeCode::BOOL, 8),
        2..=5 => (DLDataTypeCode::INT, 8 << (number - 2)),
        6..=9 => (DLDataTypeCode::UINT, 8 << (number - 6)),
        10..=12 => (DLDataTypeCode::FLOAT, 16 << (number - 10)),
        16 => (DLDataTypeCode::BFLOAT, 16),
        _ => return None,
    };
    Some(DLDataType::scalar(code, bits))
}
