//! An ordinary library, which knows nothing of cukiln, for the examples' kernels to use.

/// Fields of mixed widths, which rustc reorders.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Particle {
    pub charge: i8,
    pub mass: f64,
    pub generation: u16,
    pub speed: f32,
    pub id: u128,
    pub stable: bool,
}

/// An enum with data, and with a niche in its payload.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Event {
    Nothing,
    Kick(f32),
    Decay { lost_mass: f64, flips_charge: bool },
    Relabel(Option<std::num::NonZeroU16>, u8),
}

impl Particle {
    /// The particle after `event`. It is neither generic nor inline, so a kernel gets it from this
    /// crate's bitcode.
    pub fn after(mut self, event: Event) -> Self {
        match event {
            Event::Nothing => {}
            Event::Kick(speed) => self.speed += speed,
            Event::Decay { lost_mass, flips_charge } => {
                self.mass -= lost_mass;
                self.charge = if flips_charge { -self.charge } else { self.charge };
                self.stable = true;
            }
            Event::Relabel(generation, divisor) => {
                self.generation = generation.map_or(0, u16::from);
                self.id /= u128::from(divisor);
            }
        }
        self
    }
}
