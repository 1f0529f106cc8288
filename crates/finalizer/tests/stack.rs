//! A recursive kernel's stack comes from the frames of NVIDIA's real assemblers, on each route.

use cukiln_finalizer::{Link, Tool, Toolkit, finalize};
use cukiln_formats::json;

/// `node` calls itself, and `LOADS` and `STORES` keep more values across that than fit in registers.
const PTX: &str = ".version 8.1\n.target sm_80\n.address_size 64
.func node(.param .u64 data) {
    .reg .u64 %address, %value<256>;
    .reg .pred %is_leaf;
    ld.param.u64 %address, [data];
    LOADS
    setp.eq.u64 %is_leaf, %value0, 0;
    @%is_leaf bra done;
    { .param .u64 next; st.param.u64 [next], %value0; call node, (next); }
done:
    STORES
    ret;
}
.visible .entry walk() { .param .u64 root; st.param.u64 [root], 8; call node, (root); ret; }
.visible .entry plain() { ret; }";

const LOWERED: &[u8] = br#"{"version":1,"arch":"compute_80","fma":true,"line_info":false,
    "omitted":[],"shard_digest":"","tools":{},
    "kernels":[{"entry":"walk","name":"walk","launch_dims":3,"arguments":[]}],
    "loading":{"calls":{"walk":{"functions":["walk","node"],"recursive":["node"]}}}}"#;

#[test]
fn the_stack_holds_sixteen_frames_of_spills() {
    let each = |line: fn(usize) -> String| (0..256).map(line).collect::<String>();
    let loads = each(|i| format!("ld.volatile.u64 %value{i}, [%address+{}];\n", 8 * i));
    let stores = each(|i| format!("st.volatile.u64 [%address+{}], %value{i};\n", 8 * i));
    let ptx = PTX.replace("LOADS", &loads).replace("STORES", &stores);
    // Every value is on the stack once: spilled by its own call, or saved by the next.
    let least_frame = 256 * 8;

    for release in ["12.9", &cukiln_toolkit::Cuda::pinned().default] {
        let toolkit = Toolkit::from_root(cukiln_toolkit::for_test(release));
        for (tool, arch) in
            [Tool::Ptxas, Tool::NvJitLink].map(|it| [(it, "sm_80"), (it, "compute_80")]).concat()
        {
            let only = Toolkit::from_paths([(tool, toolkit.locate(tool).unwrap())]);
            let lowered = Some(json::parse(LOWERED).unwrap());
            let link = Link { lowered, ..Link::of_ptx(arch.parse().unwrap(), "walk.ptx", &ptx) };
            let finalized = finalize(&only, None, &link).unwrap();
            let (loading, route) = (finalized.image.loading, format!("{release} {tool} {arch}"));
            let room = loading.stacks["walk"] - loading.stack_reserve.unwrap();
            assert!((16 * least_frame..48 * least_frame).contains(&room), "{route}: {loading:?}");
            assert_eq!(loading.stacks.len(), 1, "{route}");
            assert_eq!(finalized.warnings, [""; 0], "{route}");
        }
    }
}
