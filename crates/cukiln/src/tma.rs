//! The tensor memory accelerator, Hopper's copy engine. One thread starts a copy of a whole tile.
//!
//! A copy into shared memory signals an [`Mbarrier`](crate::mbarrier::Mbarrier). Copies out of it are
//! put in groups, for which the thread that started them waits. Each launch makes its tensor maps from
//! [`Tensor`]s.

use crate::argument::BoundSlice;
use crate::library::tile::{Element, Layout, SharedTile};
pub use crate::library::tma::*;
use crate::tensor_shape::{MAX_RANK, TensorShape};
use crate::{Device, Error, SliceArg, SliceArgMut, View, ViewArg};

/// What a launcher takes for a kernel's [`TensorMap`], with `&buffer`, or its [`TensorMapMut`], with
/// `&mut buffer`. Each array has the outermost dimension first.
///
/// A launch refuses an empty tensor, one that the buffer cannot hold, and a start or a stride that is
/// no multiple of 16 bytes. To be written, its rows must be such a multiple too: the GPU stores whole
/// 16 bytes, even past a row's end.
#[derive(Debug)]
pub struct Tensor<Buffer, const RANK: usize> {
    buffer: Buffer,
    size: [usize; RANK],
    strides: [usize; RANK],
    window: Option<[usize; RANK]>,
}

impl<Buffer, const RANK: usize> Tensor<Buffer, RANK> {
    /// `buffer` as a dense tensor of `size`.
    pub fn new(buffer: Buffer, size: [usize; RANK]) -> Self {
        const { assert!(RANK >= 1 && RANK <= MAX_RANK, "a tensor has 1 to 5 dimensions") };
        let stride =
            |dimension| size.iter().skip(dimension + 1).fold(1, |all, len| len.saturating_mul(all));
        Self { buffer, size, strides: std::array::from_fn(stride), window: None }
    }

    /// The same, with neighbours along each dimension that many elements apart. The last must be 1.
    pub fn with_strides(self, strides: [usize; RANK]) -> Self {
        Self { strides, ..self }
    }

    /// The same, where a tile holds a window of this size: CUDA's "box". Its last dimension is the tile's
    /// columns, and the others together are its rows. Without this, the rows are along one dimension.
    pub fn with_window(self, window: [usize; RANK]) -> Self {
        Self { window: Some(window), ..self }
    }
}

/// A tensor's size, strides and window.
type Geometry<const RANK: usize> = ([usize; RANK], [usize; RANK], Option<[usize; RANK]>);

fn shape<T: Element, const ROWS: usize, const COLS: usize, L: Layout, const RANK: usize>(
    slice: &BoundSlice<'_>,
    (size, strides, window): Geometry<RANK>,
    is_written: bool,
) -> Result<TensorShape, Error> {
    let panel = const {
        let panel = SharedTile::<T, ROWS, COLS, L>::PANEL;
        assert!(panel <= 256, "the copy engine takes rows of at most 256 elements");
        panel
    };
    let mut window =
        window.unwrap_or(std::array::from_fn(|at| [COLS, ROWS, 1][(RANK - 1 - at).min(2)]));
    let (outer, step) = (..RANK - 1, 16 / size_of::<T>());
    let reach = |(len, stride): (&usize, &usize)| (len - 1).checked_mul(*stride);
    let last = || size.iter().zip(&strides).try_fold(0usize, |sum, it| sum.checked_add(reach(it)?));
    let problem = if size.iter().any(|len| !(1..=i32::MAX as usize).contains(len)) {
        "each dimension has 1 to 2147483647 elements".to_owned()
    } else if strides[RANK - 1] != 1 {
        "the last stride must be 1".to_owned()
    } else if strides[outer].iter().any(|it| it % step != 0 || *it >= (1 << 40) / size_of::<T>()) {
        format!(
            "the other strides must be multiples of {step}, which is 16 bytes, and below 2⁴⁰ bytes; pad the rows"
        )
    } else if is_written && size[RANK - 1] % step != 0 {
        format!(
            "a store writes whole 16 bytes, so a row must be a multiple of {step}; count its padding in"
        )
    } else if last().is_none_or(|last| last >= slice.len) {
        format!("the buffer has {} elements", slice.len)
    } else if !slice.address.is_multiple_of(16) {
        "the buffer must start at a multiple of 16 bytes".to_owned()
    } else if window[outer].iter().any(|len| *len > 256) {
        format!("the copy engine takes at most 256 along a dimension, and the window is {window:?}")
    } else if [window[outer].iter().product(), window[RANK - 1]] != [ROWS, COLS] {
        format!("a window of {window:?} does not fill a tile of {ROWS} × {COLS}")
    } else {
        window[RANK - 1] = panel;
        let inner_first = |values: [usize; RANK]| -> [usize; MAX_RANK] {
            std::array::from_fn(|at| if at < RANK { values[RANK - 1 - at] } else { 1 })
        };
        return Ok(TensorShape {
            address: slice.address,
            number: T::NUMBER,
            rank: RANK,
            size: inner_first(size).map(|len| len as u32),
            strides: inner_first(strides).map(|stride| (stride * size_of::<T>()) as u64),
            window: inner_first(window).map(|len| len as u32),
            swizzle: L::SWIZZLE,
        });
    };
    Err(Error::invalid(format!(
        "cannot map a tensor of {size:?} with strides {strides:?}: {problem}"
    )))
}

/// # Safety
///
/// `map` must be valid for writes.
unsafe fn encode(device: &Device, shape: TensorShape, map: *mut [u64; 16]) -> Result<(), Error> {
    const { assert!(size_of::<TensorShape>() <= size_of::<[u64; 16]>()) };
    let encoded = device.as_gpu().map(|gpu| gpu.encode_tensor_map(&shape)).transpose()?;
    // SAFETY: the same contract. The words of the CPU's map are never read as such.
    unsafe {
        map.write_unaligned(encoded.unwrap_or_default());
        if encoded.is_none() {
            map.cast::<TensorShape>().write_unaligned(shape);
        }
    }
    Ok(())
}

macro_rules! views {
    ($($map:ident from $buffer:ty: $argument:ident, $is_written:literal;)*) => {$(
        // SAFETY: it borrows its buffer for the launch, and holds only `T`s there.
        unsafe impl<T, const ROWS: usize, const COLS: usize, L, const RANK: usize> View<'_>
            for $map<SharedTile<T, ROWS, COLS, L>, RANK>
        {
            type Contents = T;
        }

        // SAFETY: the buffer is borrowed as the map uses it, and holds the whole tensor.
        unsafe impl<T: Element, const ROWS: usize, const COLS: usize, L: Layout, const RANK: usize, Buffer: $argument<T>>
            ViewArg<$map<SharedTile<T, ROWS, COLS, L>, RANK>> for Tensor<$buffer, RANK>
        {
            type Loans<'a> = BoundSlice<'a> where Self: 'a;

            unsafe fn lend<'a>(
                &'a mut self,
                device: &'a Device,
                view: *mut $map<SharedTile<T, ROWS, COLS, L>, RANK>,
            ) -> Result<BoundSlice<'a>, Error> {
                let geometry = (self.size, self.strides, self.window);
                let slice = crate::argument::sealed::Bind::bind(&mut self.buffer, device)?;
                // SAFETY: the caller gives room.
                unsafe { encode(device, shape::<T, ROWS, COLS, L, RANK>(&slice, geometry, $is_written)?, view.cast()) }?;
                Ok(slice)
            }
        }
    )*};
}

views! {
    TensorMap from Buffer: SliceArg, false;
    TensorMapMut from &mut Buffer: SliceArgMut, true;
}
