//! Rust's global allocator, on CUDA's device heap.

use super::only_on_gpu;

/// What CUDA's `malloc` guarantees.
const NATURAL_ALIGN: usize = 16;

/// `#[heap]` puts a call of this in a kernel's entry, where codegen looks for it.
#[inline(never)]
pub fn allow() {}

#[inline(never)]
fn malloc(_size: usize) -> *mut u8 {
    only_on_gpu()
}

#[inline(never)]
unsafe fn free(_start: *mut u8) {
    only_on_gpu()
}

/// The standard library calls this before each allocation, only to make a link fail without it.
pub fn is_linked() {}

/// # Safety
///
/// As for `GlobalAlloc::alloc`, with the layout's two numbers.
pub unsafe fn allocate(size: usize, align: usize) -> *mut u8 {
    if align <= NATURAL_ALIGN {
        return malloc(size);
    }
    let start = malloc(size + align);
    if start.is_null() {
        return start;
    }
    // SAFETY: this skips between `NATURAL_ALIGN` and `align` of the extra bytes, so there is room
    // before the block to note where it began.
    unsafe {
        let block = start.add(align - (start.addr() & (align - 1)));
        block.cast::<*mut u8>().sub(1).write(start);
        block
    }
}

/// # Safety
///
/// As for `GlobalAlloc::alloc_zeroed`.
pub unsafe fn allocate_zeroed(size: usize, align: usize) -> *mut u8 {
    // SAFETY: the same contract, and a block that is not null has `size` bytes.
    unsafe {
        let block = allocate(size, align);
        if !block.is_null() {
            block.write_bytes(0, size);
        }
        block
    }
}

/// # Safety
///
/// As for `GlobalAlloc::dealloc`.
pub unsafe fn deallocate(block: *mut u8, _size: usize, align: usize) {
    // SAFETY: `allocate` gave the block for this alignment, and so noted its start if it moved it.
    unsafe {
        free(if align <= NATURAL_ALIGN { block } else { block.cast::<*mut u8>().sub(1).read() })
    }
}

/// # Safety
///
/// As for `GlobalAlloc::realloc`.
pub unsafe fn reallocate(old: *mut u8, old_size: usize, align: usize, size: usize) -> *mut u8 {
    // SAFETY: the same contract, and the two blocks are apart and hold what is copied.
    unsafe {
        let block = allocate(size, align);
        if !block.is_null() {
            block.copy_from_nonoverlapping(old, old_size.min(size));
            deallocate(old, old_size, align);
        }
        block
    }
}
