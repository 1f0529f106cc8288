; iota.ll without `@llvm.used`, so that the link drops its kernel.
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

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
