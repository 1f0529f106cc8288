//! Each launcher gets its own closure's code, though a macro wrote them all at one place.

use cukiln::Error;
use cukiln::prelude::*;
use macro_order_macros::{in_hash_order, in_order_of_pass};

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn apply<const TAG: u32, F: Fn(u32) -> u32 + Copy>(
        function: F,
        mut output: DisjointSlice<u32>,
    ) {
        if let Some(out) = output.get_mut(thread::index_1d()) {
            *out = function(100);
        }
    }
}

trait Addend: 'static {
    const VALUE: u32;
}

fn check<const TAG: u32>(
    device: &Device,
    function: impl Fn(u32) -> u32 + Copy + 'static,
) -> Result<(), Error> {
    let mut output = device.zeros(1)?;
    kernels::load(device)?.apply::<TAG, _>(LaunchConfig::linear(1, 1), function, &mut output)?;
    assert_eq!(output.to_vec()?, [function(100)]);
    Ok(())
}

fn check_type<A: Addend>(device: &Device) -> Result<(), Error> {
    check::<0>(device, |x| x + A::VALUE)
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    in_hash_order! {
        check::<0>(&device, |x| x + NUMBER)?;
        // With the number in the instance, `verify` fails unless both passes had this order.
        check::<NUMBER>(&device, |x| x + NUMBER)?;
        {
            struct Number;
            impl Addend for Number { const VALUE: u32 = NUMBER; }
            check_type::<Number>(&device)?;
        }
    }

    // No kernel depends on this order.
    let mut sum = 0;
    in_order_of_pass! { sum += NUMBER; }
    assert_eq!(sum, 78);

    #[cfg(feature = "from-dependency")]
    {
        struct Checker<'a>(&'a Device);
        impl macro_order_library::Visitor for Checker<'_> {
            fn visit(&self, function: impl Fn(u32) -> u32 + Copy + 'static) {
                check::<0>(self.0, function).expect("the kernel runs");
            }
        }
        macro_order_library::each_closure(&Checker(&device));
    }

    #[cfg(feature = "crossed-closures")]
    in_order_of_pass! { check::<0>(&device, |x| x + NUMBER)?; }
    #[cfg(feature = "crossed-sometimes")]
    macro_order_macros::in_order_of_luck! { check::<0>(&device, |x| x + NUMBER)?; }
    #[cfg(feature = "crossed-types")]
    in_order_of_pass! {{
        struct Crossed;
        impl Addend for Crossed { const VALUE: u32 = NUMBER; }
        check_type::<Crossed>(&device)?;
    }}
    Ok(())
}
