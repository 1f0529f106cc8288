//! Strings, buffers and linked lists, as the C API passes them.

use std::ffi::{CStr, CString, c_char};

use super::api::{LLVMMemoryBufferRef, llvm};

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text).expect("cukiln's own names hold no NUL")
}

/// Copies a C string that LLVM has just given.
pub(super) fn copy_c_string(text: *const c_char) -> String {
    // SAFETY: each caller passes a C string of LLVM's that has not been disposed of.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// Copies and frees a message from LLVM.
pub(super) fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = copy_c_string(message);
    llvm!(LLVMDisposeMessage(message));
    text
}

/// Copies and frees a buffer from LLVM.
pub(super) fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let bytes = copy_bytes(|len| {
        *len = llvm!(LLVMGetBufferSize(buffer));
        llvm!(LLVMGetBufferStart(buffer))
    });
    llvm!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

/// Copies the bytes that a call returns as a pointer and, through its argument, a length.
pub(super) fn copy_bytes<Len: Default + TryInto<usize>>(
    call: impl FnOnce(&mut Len) -> *const c_char,
) -> Vec<u8> {
    let mut len = Len::default();
    let start = call(&mut len);
    match len.try_into() {
        // SAFETY: LLVM owns that many bytes there, and nothing changes them during the copy.
        Ok(len @ 1..) => unsafe { std::slice::from_raw_parts(start.cast(), len) }.to_vec(),
        _ => Vec::new(),
    }
}

pub(super) fn copy_text<Len: Default + TryInto<usize>>(
    call: impl FnOnce(&mut Len) -> *const c_char,
) -> String {
    String::from_utf8_lossy(&copy_bytes(call)).into_owned()
}

/// `None` for a null pointer.
pub(super) fn present<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

pub(super) fn linked_list<T>(
    first: *mut T,
    next: impl Fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    std::iter::successors(present(first), move |item| present(next(*item)))
}
