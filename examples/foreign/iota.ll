; NVVM IR, as cuda-oxide writes it: each thread stores its own index.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@llvm.used = appending global [1 x i8*] [i8* bitcast (void (i32*)* @iota to i8*)], section "llvm.metadata"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define void @iota(i32* %out) {
  %index = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = getelementptr i32, i32* %out, i32 %index
  store i32 %index, i32* %slot
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{void (i32*)* @iota, !"kernel", i32 1}
!nvvmir.version = !{!1}
!1 = !{i32 2, i32 0}
