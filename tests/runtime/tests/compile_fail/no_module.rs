#[cukiln::kernel]
fn outside_a_module() {}

fn main() {}
