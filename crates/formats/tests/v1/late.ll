; Stands for NVVM IR.
