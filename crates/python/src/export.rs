//! An exported function, and the one way in which Python and XLA call it.

use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::call::{Call, Parameter, Value, check_arrays};
use crate::failure::Failure;
use crate::place::Order;

/// What `#[export]` registers.
#[allow(missing_docs)]
pub struct Export {
    pub name: &'static CStr,
    /// Its signature in CPython's notation, and then its doc comment.
    pub doc: &'static CStr,
    pub parameters: &'static [Parameter],
    pub run: fn(&Call<'_>) -> Result<(), Failure>,
}

inventory::collect!(Export);

impl Export {
    /// Those of all the library's crates.
    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<Self>.into_iter()
    }

    pub(crate) fn name(&self) -> &'static str {
        self.name.to_str().expect("it is an identifier")
    }

    /// # Safety
    ///
    /// Each value must be of its parameter's kind. Each array must be memory that its owner orders as `order`
    /// says, and that may be written if its parameter is mutable. The stream must be alive.
    pub(crate) unsafe fn call(&self, values: &[Value], order: Order) -> Result<(), Failure> {
        let parameters = self.parameters;
        let place = check_arrays(parameters, values)?;
        // The panic is caught inside, so that work which was queued before it is still waited for.
        let run = |device: &_| {
            catch_unwind(AssertUnwindSafe(|| (self.run)(&Call { device, parameters, values })))
                .unwrap_or_else(|payload| Err(Failure::of_panic(&*payload)))
        };
        // SAFETY: the same contract.
        unsafe { place.with_device(order, run) }
    }
}

/// Leaves a piece of one of the wheel's files in the library, as `docs/formats.md` describes.
#[doc(hidden)]
#[macro_export]
macro_rules! __wheel_piece {
    ($file:literal, $key:literal, $text:expr) => {
        const _: () = {
            const PIECE: &str = ::core::concat!("1\n", $file, "\n", $key, "\n", $text, "\0");
            #[used]
            #[unsafe(link_section = "cukiln_wheel")]
            static BYTES: [::core::primitive::u8; PIECE.len()] =
                $crate::__private::text_bytes(PIECE);
        };
    };
}

__wheel_piece!("_cukiln.py", "", include_str!("../files/_cukiln.py"));
__wheel_piece!("_native.pyi", "", include_str!("../files/_native.pyi"));
