//! A dependency whose closures the program launches.

/// Takes closures.
pub trait Visitor {
    /// Takes one.
    fn visit(&self, function: impl Fn(u32) -> u32 + Copy + 'static);
}

/// Gives `visitor` the closures that a macro wrote.
pub fn each_closure(visitor: &impl Visitor) {
    #[cfg(not(feature = "crossed-in-dependency"))]
    macro_order_macros::in_hash_order! { visitor.visit(|x| x + NUMBER); }
    #[cfg(feature = "crossed-in-dependency")]
    macro_order_macros::in_order_of_luck! { visitor.visit(|x| x + NUMBER); }
}
