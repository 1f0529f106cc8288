use cukiln::prelude::*;

fn main() {
    let mut x = 1u32;
    gpu_printf!("{} and {}", x);
    gpu_printf!("nothing", x);
    gpu_printf!("{:>8}", x);
    gpu_printf!("{}", "text".trim());
    unsafe {
        ptx_asm!("membar.gl;");
        ptx_asm!("mov.u32 %0, %1;", out("=r") x, needs_cc = 7.5);
        ptx_asm!("mov.u32 %1, %0;", in("r") x, out("=r") x, needs_cc = 7.5);
        ptx_asm!("mov.u32 %0, 1;", out("r") x, needs_cc = 7.5);
        ptx_asm!("mov.f32 %0, 1.0;", out("=f") x, needs_cc = 7.5);
    }
}
