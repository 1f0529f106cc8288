//! The part of LLVM's C API that cukiln uses, loaded from the library that rustc ships.
//!
//! Everything here has the name that it has in `llvm-c`. `ci/checks/14-llvm-headers.py` turns this
//! file into C assertions, and compiles them against LLVM's own headers.

#![allow(non_snake_case, non_upper_case_globals)]

use std::ffi::{c_char, c_int, c_uint, c_ulonglong, c_void};
use std::path::Path;
use std::sync::OnceLock;

use libloading::Library;

macro_rules! opaque_pointers {
    ($($name:ident,)*) => {
        mod pointees {
            $(#[repr(C)] pub(in crate::llvm) struct $name([u8; 0]);)*
        }
        $(pub(super) type $name = *mut pointees::$name;)*
    };
}

opaque_pointers! {
    LLVMAttributeRef,
    LLVMBasicBlockRef,
    LLVMBuilderRef,
    LLVMComdatRef,
    LLVMContextRef,
    LLVMDiagnosticInfoRef,
    LLVMErrorRef,
    LLVMMemoryBufferRef,
    LLVMMetadataRef,
    LLVMModuleRef,
    LLVMPassBuilderOptionsRef,
    LLVMTargetDataRef,
    LLVMTargetMachineRef,
    LLVMTargetRef,
    LLVMTypeRef,
    LLVMUseRef,
    LLVMValueRef,
}

#[repr(C)]
pub(super) struct LLVMValueMetadataEntry([u8; 0]);

type LLVMBool = c_int;
type LLVMFatalErrorHandler = extern "C-unwind" fn(*const c_char);
type LLVMDiagnosticHandler = extern "C" fn(LLVMDiagnosticInfoRef, *mut c_void);

/// Plain integers, as a later LLVM may return a value that a Rust enum would lack.
macro_rules! enums {
    ($($name:ident { $($member:ident = $value:expr,)* })*) => {$(
        #[allow(dead_code)]
        pub(super) type $name = c_uint;
        $(pub(super) const $member: c_uint = $value;)*
    )*};
}

enums! {
    LLVMInlineAsmDialect { LLVMInlineAsmDialectIntel = 1, }
    // These two are numbered differently from version to version; see `numbering`.
    LLVMValueKind {}
    LLVMOpcode {}

    LLVMAtomicOrdering {
        LLVMAtomicOrderingMonotonic = 2,
        LLVMAtomicOrderingAcquire = 4,
        LLVMAtomicOrderingRelease = 5,
        LLVMAtomicOrderingAcquireRelease = 6,
        LLVMAtomicOrderingSequentiallyConsistent = 7,
    }
    LLVMAttributeIndex { LLVMAttributeFunctionIndex = 0xffffffff, }
    LLVMCallConv { LLVMCCallConv = 0, }
    LLVMCodeGenFileType { LLVMAssemblyFile = 0, LLVMObjectFile = 1, }
    LLVMCodeGenOptLevel { LLVMCodeGenLevelNone = 0, LLVMCodeGenLevelAggressive = 3, }
    LLVMCodeModel { LLVMCodeModelDefault = 0, }
    LLVMDiagnosticSeverity { LLVMDSError = 0, }
    LLVMFastMathFlags { LLVMFastMathAllowContract = 32, }
    LLVMIntPredicate {
        LLVMIntEQ = 32,
        LLVMIntNE = 33,
        LLVMIntUGT = 34,
        LLVMIntUGE = 35,
        LLVMIntULT = 36,
        LLVMIntULE = 37,
        LLVMIntSGT = 38,
        LLVMIntSGE = 39,
        LLVMIntSLT = 40,
        LLVMIntSLE = 41,
    }
    LLVMLinkage {
        LLVMExternalLinkage = 0,
        LLVMLinkOnceODRLinkage = 3,
        LLVMAppendingLinkage = 7,
        LLVMInternalLinkage = 8,
        LLVMPrivateLinkage = 9,
    }
    LLVMMetadataKind {
        LLVMMDTupleMetadataKind = 4,
        LLVMDIBasicTypeMetadataKind = 11,
        LLVMDIDerivedTypeMetadataKind = 12,
        LLVMDICompositeTypeMetadataKind = 13,
        LLVMDISubroutineTypeMetadataKind = 14,
        LLVMDINamespaceMetadataKind = 20,
    }
    LLVMRelocMode { LLVMRelocDefault = 0, LLVMRelocPIC = 2, }
    LLVMTypeKind {
        LLVMVoidTypeKind = 0,
        LLVMHalfTypeKind = 1,
        LLVMFloatTypeKind = 2,
        LLVMDoubleTypeKind = 3,
        LLVMIntegerTypeKind = 8,
        LLVMPointerTypeKind = 12,
        LLVMVectorTypeKind = 13,
        LLVMBFloatTypeKind = 18,
    }
    LLVMUnnamedAddr { LLVMNoUnnamedAddr = 0, }
    LLVMVerifierFailureAction { LLVMReturnStatusAction = 2, }
    LLVMVisibility { LLVMDefaultVisibility = 0, }
}

macro_rules! functions {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        /// `C-unwind`, as a fatal error leaves LLVM by unwinding; see `Context::guarded`.
        pub(super) struct Api {
            $(pub(super) $name: unsafe extern "C-unwind" fn($($parameter),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            pub(super) fn load(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: the user names this library as LLVM, whose C API has these signatures in
                // every version that has all of these functions. The table keeps it loaded.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Self { $($name: *library.get(stringify!($name))?,)* _library: library })
                }
            }
        }
    };
}

pub(super) static API: OnceLock<Api> = OnceLock::new();

/// Calls a function of the API. Only the `llvm` module may, and only with pointers from handles.
macro_rules! llvm {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let api = $crate::llvm::api::API.get().expect("an `Llvm` was loaded");
        #[allow(unused_unsafe)]
        // SAFETY: a handle's lifetime shows that its object is alive, and its type that the object
        // has the class to which the function casts it. `handles` gives the rules in full.
        unsafe { (api.$name)($($argument),*) }
    }};
}
pub(super) use llvm;

functions! {
    fn LLVMInitializeNVPTXTargetInfo();
    fn LLVMInitializeNVPTXTarget();
    fn LLVMInitializeNVPTXTargetMC();
    fn LLVMInitializeNVPTXAsmPrinter();
    fn LLVMInitializeX86TargetInfo();
    fn LLVMInitializeX86Target();
    fn LLVMInitializeX86TargetMC();
    fn LLVMInitializeX86AsmPrinter();
    fn LLVMParseCommandLineOptions(c_int, *const *const c_char, *const c_char);
    fn LLVMInstallFatalErrorHandler(LLVMFatalErrorHandler);
    fn LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    fn LLVMDisposeMessage(*mut c_char);
    fn LLVMGetErrorMessage(LLVMErrorRef) -> *mut c_char;
    fn LLVMDisposeErrorMessage(*mut c_char);

    fn LLVMContextCreate() -> LLVMContextRef;
    fn LLVMContextDispose(LLVMContextRef);
    fn LLVMContextSetDiscardValueNames(LLVMContextRef, LLVMBool);
    fn LLVMContextSetDiagnosticHandler(LLVMContextRef, LLVMDiagnosticHandler, *mut c_void);
    fn LLVMGetDiagInfoSeverity(LLVMDiagnosticInfoRef) -> LLVMDiagnosticSeverity;
    fn LLVMGetDiagInfoDescription(LLVMDiagnosticInfoRef) -> *mut c_char;
    fn LLVMGetMDKindIDInContext(LLVMContextRef, *const c_char, c_uint) -> c_uint;
    fn LLVMGetSyncScopeID(LLVMContextRef, *const c_char, usize) -> c_uint;

    fn LLVMCreateMemoryBufferWithMemoryRange(*const c_char, usize, *const c_char, LLVMBool) -> LLVMMemoryBufferRef;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(*const c_char, usize, *const c_char) -> LLVMMemoryBufferRef;
    fn LLVMGetBufferStart(LLVMMemoryBufferRef) -> *const c_char;
    fn LLVMGetBufferSize(LLVMMemoryBufferRef) -> usize;
    fn LLVMDisposeMemoryBuffer(LLVMMemoryBufferRef);

    fn LLVMModuleCreateWithNameInContext(*const c_char, LLVMContextRef) -> LLVMModuleRef;
    fn LLVMGetBitcodeModuleInContext2(LLVMContextRef, LLVMMemoryBufferRef, *mut LLVMModuleRef) -> LLVMBool;
    fn LLVMParseIRInContext(LLVMContextRef, LLVMMemoryBufferRef, *mut LLVMModuleRef, *mut *mut c_char) -> LLVMBool;
    fn LLVMWriteBitcodeToMemoryBuffer(LLVMModuleRef) -> LLVMMemoryBufferRef;
    fn LLVMPrintModuleToString(LLVMModuleRef) -> *mut c_char;
    fn LLVMDisposeModule(LLVMModuleRef);
    fn LLVMLinkModules2(LLVMModuleRef, LLVMModuleRef) -> LLVMBool;
    fn LLVMVerifyModule(LLVMModuleRef, LLVMVerifierFailureAction, *mut *mut c_char) -> LLVMBool;
    fn LLVMGetTarget(LLVMModuleRef) -> *const c_char;
    fn LLVMSetTarget(LLVMModuleRef, *const c_char);
    fn LLVMSetModuleDataLayout(LLVMModuleRef, LLVMTargetDataRef);
    fn LLVMGetModuleDataLayout(LLVMModuleRef) -> LLVMTargetDataRef;
    fn LLVMSetModuleInlineAsm2(LLVMModuleRef, *const c_char, usize);
    fn LLVMGetSourceFileName(LLVMModuleRef, *mut usize) -> *const c_char;
    fn LLVMStripModuleDebugInfo(LLVMModuleRef) -> LLVMBool;
    fn LLVMGetFirstFunction(LLVMModuleRef) -> LLVMValueRef;
    fn LLVMGetNextFunction(LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetFirstGlobal(LLVMModuleRef) -> LLVMValueRef;
    fn LLVMGetNextGlobal(LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetFirstGlobalAlias(LLVMModuleRef) -> LLVMValueRef;
    fn LLVMGetNextGlobalAlias(LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetNamedFunctionWithLength(LLVMModuleRef, *const c_char, usize) -> LLVMValueRef;
    fn LLVMAddFunction(LLVMModuleRef, *const c_char, LLVMTypeRef) -> LLVMValueRef;
    fn LLVMAddGlobalInAddressSpace(LLVMModuleRef, LLVMTypeRef, *const c_char, c_uint) -> LLVMValueRef;
    fn LLVMABISizeOfType(LLVMTargetDataRef, LLVMTypeRef) -> c_ulonglong;

    fn LLVMGetTargetFromTriple(*const c_char, *mut LLVMTargetRef, *mut *mut c_char) -> LLVMBool;
    fn LLVMCreateTargetMachine(LLVMTargetRef, *const c_char, *const c_char, *const c_char, LLVMCodeGenOptLevel, LLVMRelocMode, LLVMCodeModel) -> LLVMTargetMachineRef;
    fn LLVMDisposeTargetMachine(LLVMTargetMachineRef);
    fn LLVMCreateTargetDataLayout(LLVMTargetMachineRef) -> LLVMTargetDataRef;
    fn LLVMDisposeTargetData(LLVMTargetDataRef);
    fn LLVMTargetMachineEmitToMemoryBuffer(LLVMTargetMachineRef, LLVMModuleRef, LLVMCodeGenFileType, *mut *mut c_char, *mut LLVMMemoryBufferRef) -> LLVMBool;
    fn LLVMCreatePassBuilderOptions() -> LLVMPassBuilderOptionsRef;
    fn LLVMPassBuilderOptionsSetLoopVectorization(LLVMPassBuilderOptionsRef, LLVMBool);
    fn LLVMPassBuilderOptionsSetLoopInterleaving(LLVMPassBuilderOptionsRef, LLVMBool);
    fn LLVMPassBuilderOptionsSetSLPVectorization(LLVMPassBuilderOptionsRef, LLVMBool);
    fn LLVMDisposePassBuilderOptions(LLVMPassBuilderOptionsRef);
    fn LLVMRunPassesOnFunction(LLVMValueRef, *const c_char, LLVMTargetMachineRef, LLVMPassBuilderOptionsRef) -> LLVMErrorRef;
    fn LLVMRunPasses(LLVMModuleRef, *const c_char, LLVMTargetMachineRef, LLVMPassBuilderOptionsRef) -> LLVMErrorRef;

    fn LLVMVoidTypeInContext(LLVMContextRef) -> LLVMTypeRef;
    fn LLVMIntTypeInContext(LLVMContextRef, c_uint) -> LLVMTypeRef;
    fn LLVMPointerTypeInContext(LLVMContextRef, c_uint) -> LLVMTypeRef;
    fn LLVMVectorType(LLVMTypeRef, c_uint) -> LLVMTypeRef;
    fn LLVMArrayType2(LLVMTypeRef, u64) -> LLVMTypeRef;
    fn LLVMFunctionType(LLVMTypeRef, *mut LLVMTypeRef, c_uint, LLVMBool) -> LLVMTypeRef;
    fn LLVMGetReturnType(LLVMTypeRef) -> LLVMTypeRef;
    fn LLVMGetTypeKind(LLVMTypeRef) -> LLVMTypeKind;
    fn LLVMTypeIsSized(LLVMTypeRef) -> LLVMBool;
    fn LLVMGetElementType(LLVMTypeRef) -> LLVMTypeRef;
    fn LLVMGetVectorSize(LLVMTypeRef) -> c_uint;
    fn LLVMGetIntTypeWidth(LLVMTypeRef) -> c_uint;
    fn LLVMGetPointerAddressSpace(LLVMTypeRef) -> c_uint;
    fn LLVMPrintTypeToString(LLVMTypeRef) -> *mut c_char;

    fn LLVMTypeOf(LLVMValueRef) -> LLVMTypeRef;
    fn LLVMGetValueKind(LLVMValueRef) -> LLVMValueKind;
    fn LLVMGetValueName2(LLVMValueRef, *mut usize) -> *const c_char;
    fn LLVMSetValueName2(LLVMValueRef, *const c_char, usize);
    fn LLVMGetNumOperands(LLVMValueRef) -> c_int;
    fn LLVMGetOperand(LLVMValueRef, c_uint) -> LLVMValueRef;
    fn LLVMSetOperand(LLVMValueRef, c_uint, LLVMValueRef);
    fn LLVMGetFirstUse(LLVMValueRef) -> LLVMUseRef;
    fn LLVMGetNextUse(LLVMUseRef) -> LLVMUseRef;
    fn LLVMGetUser(LLVMUseRef) -> LLVMValueRef;
    fn LLVMReplaceAllUsesWith(LLVMValueRef, LLVMValueRef);

    fn LLVMGetUndef(LLVMTypeRef) -> LLVMValueRef;
    fn LLVMConstNull(LLVMTypeRef) -> LLVMValueRef;
    fn LLVMConstNamedStruct(LLVMTypeRef, *mut LLVMValueRef, c_uint) -> LLVMValueRef;
    fn LLVMConstArray2(LLVMTypeRef, *mut LLVMValueRef, u64) -> LLVMValueRef;
    fn LLVMConstVector(*mut LLVMValueRef, c_uint) -> LLVMValueRef;
    fn LLVMConstInt(LLVMTypeRef, c_ulonglong, LLVMBool) -> LLVMValueRef;
    fn LLVMConstIntGetZExtValue(LLVMValueRef) -> c_ulonglong;
    fn LLVMConstStringInContext2(LLVMContextRef, *const c_char, usize, LLVMBool) -> LLVMValueRef;
    fn LLVMConstStructInContext(LLVMContextRef, *mut LLVMValueRef, c_uint, LLVMBool) -> LLVMValueRef;
    fn LLVMConstPointerCast(LLVMValueRef, LLVMTypeRef) -> LLVMValueRef;
    fn LLVMConstIntToPtr(LLVMValueRef, LLVMTypeRef) -> LLVMValueRef;
    fn LLVMIsConstant(LLVMValueRef) -> LLVMBool;
    fn LLVMIsConstantString(LLVMValueRef) -> LLVMBool;
    fn LLVMGetAsString(LLVMValueRef, *mut usize) -> *const c_char;

    fn LLVMGlobalGetValueType(LLVMValueRef) -> LLVMTypeRef;
    fn LLVMIsDeclaration(LLVMValueRef) -> LLVMBool;
    fn LLVMGetLinkage(LLVMValueRef) -> LLVMLinkage;
    fn LLVMSetLinkage(LLVMValueRef, LLVMLinkage);
    fn LLVMSetVisibility(LLVMValueRef, LLVMVisibility);
    fn LLVMSetSection(LLVMValueRef, *const c_char);
    fn LLVMSetComdat(LLVMValueRef, LLVMComdatRef);
    fn LLVMSetAlignment(LLVMValueRef, c_uint);
    fn LLVMGetAlignment(LLVMValueRef) -> c_uint;
    fn LLVMGetInitializer(LLVMValueRef) -> LLVMValueRef;
    fn LLVMSetInitializer(LLVMValueRef, LLVMValueRef);
    fn LLVMIsGlobalConstant(LLVMValueRef) -> LLVMBool;
    fn LLVMGetUnnamedAddress(LLVMValueRef) -> LLVMUnnamedAddr;
    fn LLVMSetUnnamedAddress(LLVMValueRef, LLVMUnnamedAddr);
    fn LLVMSetGlobalConstant(LLVMValueRef, LLVMBool);
    fn LLVMIsThreadLocal(LLVMValueRef) -> LLVMBool;
    fn LLVMSetExternallyInitialized(LLVMValueRef, LLVMBool);
    fn LLVMIsExternallyInitialized(LLVMValueRef) -> LLVMBool;
    fn LLVMDeleteGlobal(LLVMValueRef);
    fn LLVMDeleteFunction(LLVMValueRef);

    fn LLVMCountParams(LLVMValueRef) -> c_uint;
    fn LLVMGetParam(LLVMValueRef, c_uint) -> LLVMValueRef;
    fn LLVMGetParamParent(LLVMValueRef) -> LLVMValueRef;
    fn LLVMSetPersonalityFn(LLVMValueRef, LLVMValueRef);
    fn LLVMSetFunctionCallConv(LLVMValueRef, c_uint);
    fn LLVMSetInstructionCallConv(LLVMValueRef, c_uint);
    fn LLVMGetEnumAttributeKindForName(*const c_char, usize) -> c_uint;
    fn LLVMCreateEnumAttribute(LLVMContextRef, c_uint, u64) -> LLVMAttributeRef;
    fn LLVMCreateStringAttribute(LLVMContextRef, *const c_char, c_uint, *const c_char, c_uint) -> LLVMAttributeRef;
    fn LLVMGetStringAttributeAtIndex(LLVMValueRef, LLVMAttributeIndex, *const c_char, c_uint) -> LLVMAttributeRef;
    fn LLVMGetStringAttributeValue(LLVMAttributeRef, *mut c_uint) -> *const c_char;
    fn LLVMAddAttributeAtIndex(LLVMValueRef, LLVMAttributeIndex, LLVMAttributeRef);
    fn LLVMAddCallSiteAttribute(LLVMValueRef, LLVMAttributeIndex, LLVMAttributeRef);
    fn LLVMRemoveCallSiteEnumAttribute(LLVMValueRef, LLVMAttributeIndex, c_uint);
    fn LLVMGetEnumAttributeAtIndex(LLVMValueRef, LLVMAttributeIndex, c_uint) -> LLVMAttributeRef;
    fn LLVMGetCallSiteEnumAttribute(LLVMValueRef, LLVMAttributeIndex, c_uint) -> LLVMAttributeRef;
    fn LLVMGetTypeAttributeValue(LLVMAttributeRef) -> LLVMTypeRef;
    fn LLVMSetTailCall(LLVMValueRef, LLVMBool);
    fn LLVMGetEnumAttributeValue(LLVMAttributeRef) -> u64;
    fn LLVMRemoveEnumAttributeAtIndex(LLVMValueRef, LLVMAttributeIndex, c_uint);
    fn LLVMRemoveStringAttributeAtIndex(LLVMValueRef, LLVMAttributeIndex, *const c_char, c_uint);

    fn LLVMGetFirstBasicBlock(LLVMValueRef) -> LLVMBasicBlockRef;
    fn LLVMGetNextBasicBlock(LLVMBasicBlockRef) -> LLVMBasicBlockRef;
    fn LLVMGetBasicBlockParent(LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMGetBasicBlockTerminator(LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMAppendBasicBlockInContext(LLVMContextRef, LLVMValueRef, *const c_char) -> LLVMBasicBlockRef;
    fn LLVMMoveBasicBlockBefore(LLVMBasicBlockRef, LLVMBasicBlockRef);
    fn LLVMGetFirstInstruction(LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMGetNextInstruction(LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetInstructionParent(LLVMValueRef) -> LLVMBasicBlockRef;
    fn LLVMGetInstructionOpcode(LLVMValueRef) -> LLVMOpcode;
    fn LLVMInstructionRemoveFromParent(LLVMValueRef);
    fn LLVMDeleteInstruction(LLVMValueRef);
    fn LLVMInstructionClone(LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetICmpPredicate(LLVMValueRef) -> LLVMIntPredicate;
    fn LLVMGetIsDisjoint(LLVMValueRef) -> LLVMBool;
    fn LLVMIsInBounds(LLVMValueRef) -> LLVMBool;
    fn LLVMGetExact(LLVMValueRef) -> LLVMBool;
    fn LLVMGetNUW(LLVMValueRef) -> LLVMBool;
    fn LLVMGetGEPSourceElementType(LLVMValueRef) -> LLVMTypeRef;
    fn LLVMGetIncomingBlock(LLVMValueRef, c_uint) -> LLVMBasicBlockRef;
    fn LLVMAddIncoming(LLVMValueRef, *mut LLVMValueRef, *mut LLVMBasicBlockRef, c_uint);
    fn LLVMGetCondition(LLVMValueRef) -> LLVMValueRef;
    fn LLVMSetCondition(LLVMValueRef, LLVMValueRef);
    fn LLVMGetNumSuccessors(LLVMValueRef) -> c_uint;
    fn LLVMGetSuccessor(LLVMValueRef, c_uint) -> LLVMBasicBlockRef;
    fn LLVMSetSuccessor(LLVMValueRef, c_uint, LLVMBasicBlockRef);
    fn LLVMGetCalledValue(LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetCalledFunctionType(LLVMValueRef) -> LLVMTypeRef;
    fn LLVMGetNumArgOperands(LLVMValueRef) -> c_uint;
    fn LLVMGetInlineAsmAsmString(LLVMValueRef, *mut usize) -> *const c_char;
    fn LLVMGetInlineAsmConstraintString(LLVMValueRef, *mut usize) -> *const c_char;
    fn LLVMGetInlineAsmDialect(LLVMValueRef) -> LLVMInlineAsmDialect;
    fn LLVMGetInlineAsmHasSideEffects(LLVMValueRef) -> LLVMBool;
    fn LLVMCanValueUseFastMathFlags(LLVMValueRef) -> LLVMBool;
    fn LLVMGetFastMathFlags(LLVMValueRef) -> LLVMFastMathFlags;
    fn LLVMSetFastMathFlags(LLVMValueRef, LLVMFastMathFlags);
    fn LLVMGetAllocatedType(LLVMValueRef) -> LLVMTypeRef;
    fn LLVMGetVolatile(LLVMValueRef) -> LLVMBool;
    fn LLVMIsAtomic(LLVMValueRef) -> LLVMBool;
    fn LLVMGetOrdering(LLVMValueRef) -> LLVMAtomicOrdering;
    fn LLVMSetOrdering(LLVMValueRef, LLVMAtomicOrdering);
    fn LLVMGetAtomicSyncScopeID(LLVMValueRef) -> c_uint;
    fn LLVMSetAtomicSyncScopeID(LLVMValueRef, c_uint);

    fn LLVMCreateBuilderInContext(LLVMContextRef) -> LLVMBuilderRef;
    fn LLVMDisposeBuilder(LLVMBuilderRef);
    fn LLVMPositionBuilderBefore(LLVMBuilderRef, LLVMValueRef);
    fn LLVMPositionBuilderAtEnd(LLVMBuilderRef, LLVMBasicBlockRef);
    fn LLVMBuildCall2(LLVMBuilderRef, LLVMTypeRef, LLVMValueRef, *mut LLVMValueRef, c_uint, *const c_char) -> LLVMValueRef;
    fn LLVMBuildFenceSyncScope(LLVMBuilderRef, LLVMAtomicOrdering, c_uint, *const c_char) -> LLVMValueRef;
    fn LLVMBuildLoad2(LLVMBuilderRef, LLVMTypeRef, LLVMValueRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildPtrToInt(LLVMBuilderRef, LLVMValueRef, LLVMTypeRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildAnd(LLVMBuilderRef, LLVMValueRef, LLVMValueRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildInBoundsGEP2(LLVMBuilderRef, LLVMTypeRef, LLVMValueRef, *mut LLVMValueRef, c_uint, *const c_char) -> LLVMValueRef;
    fn LLVMBuildAlloca(LLVMBuilderRef, LLVMTypeRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildMemCpy(LLVMBuilderRef, LLVMValueRef, c_uint, LLVMValueRef, c_uint, LLVMValueRef) -> LLVMValueRef;
    fn LLVMBuildStore(LLVMBuilderRef, LLVMValueRef, LLVMValueRef) -> LLVMValueRef;
    fn LLVMBuildSelect(LLVMBuilderRef, LLVMValueRef, LLVMValueRef, LLVMValueRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildPhi(LLVMBuilderRef, LLVMTypeRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildICmp(LLVMBuilderRef, LLVMIntPredicate, LLVMValueRef, LLVMValueRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildTrunc(LLVMBuilderRef, LLVMValueRef, LLVMTypeRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildZExt(LLVMBuilderRef, LLVMValueRef, LLVMTypeRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildSExt(LLVMBuilderRef, LLVMValueRef, LLVMTypeRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildOr(LLVMBuilderRef, LLVMValueRef, LLVMValueRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildNot(LLVMBuilderRef, LLVMValueRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildFreeze(LLVMBuilderRef, LLVMValueRef, *const c_char) -> LLVMValueRef;
    fn LLVMBuildBr(LLVMBuilderRef, LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMBuildCondBr(LLVMBuilderRef, LLVMValueRef, LLVMBasicBlockRef, LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMInsertIntoBuilder(LLVMBuilderRef, LLVMValueRef);
    fn LLVMBuildUnreachable(LLVMBuilderRef) -> LLVMValueRef;

    fn LLVMGetMetadata(LLVMValueRef, c_uint) -> LLVMValueRef;
    fn LLVMSetMetadata(LLVMValueRef, c_uint, LLVMValueRef);
    fn LLVMGlobalSetMetadata(LLVMValueRef, c_uint, LLVMMetadataRef);
    fn LLVMGlobalCopyAllMetadata(LLVMValueRef, *mut usize) -> *mut LLVMValueMetadataEntry;
    fn LLVMValueMetadataEntriesGetKind(*mut LLVMValueMetadataEntry, c_uint) -> c_uint;
    fn LLVMValueMetadataEntriesGetMetadata(*mut LLVMValueMetadataEntry, c_uint) -> LLVMMetadataRef;
    fn LLVMDisposeValueMetadataEntries(*mut LLVMValueMetadataEntry);
    fn LLVMMDStringInContext2(LLVMContextRef, *const c_char, usize) -> LLVMMetadataRef;
    fn LLVMMDNodeInContext2(LLVMContextRef, *mut LLVMMetadataRef, usize) -> LLVMMetadataRef;
    fn LLVMTemporaryMDNode(LLVMContextRef, *mut LLVMMetadataRef, usize) -> LLVMMetadataRef;
    fn LLVMMetadataReplaceAllUsesWith(LLVMMetadataRef, LLVMMetadataRef);
    fn LLVMMetadataAsValue(LLVMContextRef, LLVMMetadataRef) -> LLVMValueRef;
    fn LLVMValueAsMetadata(LLVMValueRef) -> LLVMMetadataRef;
    fn LLVMGetMetadataKind(LLVMMetadataRef) -> LLVMMetadataKind;
    fn LLVMGetMDString(LLVMValueRef, *mut c_uint) -> *const c_char;
    fn LLVMGetMDNodeNumOperands(LLVMValueRef) -> c_uint;
    fn LLVMGetMDNodeOperands(LLVMValueRef, *mut LLVMValueRef);
    fn LLVMGetDebugLocFilename(LLVMValueRef, *mut c_uint) -> *const c_char;
    fn LLVMGetDebugLocDirectory(LLVMValueRef, *mut c_uint) -> *const c_char;
    fn LLVMGetDebugLocLine(LLVMValueRef) -> c_uint;
    fn LLVMGetDebugLocColumn(LLVMValueRef) -> c_uint;
    fn LLVMInstructionSetDebugLoc(LLVMValueRef, LLVMMetadataRef);
    fn LLVMInstructionGetDebugLoc(LLVMValueRef) -> LLVMMetadataRef;
    fn LLVMDIBuilderCreateDebugLocation(LLVMContextRef, c_uint, c_uint, LLVMMetadataRef, LLVMMetadataRef) -> LLVMMetadataRef;
    fn LLVMDILocationGetLine(LLVMMetadataRef) -> c_uint;
    fn LLVMDILocationGetColumn(LLVMMetadataRef) -> c_uint;
    fn LLVMDILocationGetScope(LLVMMetadataRef) -> LLVMMetadataRef;
    fn LLVMDILocationGetInlinedAt(LLVMMetadataRef) -> LLVMMetadataRef;
    fn LLVMDIScopeGetFile(LLVMMetadataRef) -> LLVMMetadataRef;
    fn LLVMDIFileGetDirectory(LLVMMetadataRef, *mut c_uint) -> *const c_char;
    fn LLVMDIFileGetFilename(LLVMMetadataRef, *mut c_uint) -> *const c_char;
    fn LLVMSetSubprogram(LLVMValueRef, LLVMMetadataRef);
    fn LLVMGetSubprogram(LLVMValueRef) -> LLVMMetadataRef;
    fn LLVMGetDINodeTag(LLVMMetadataRef) -> u16;
    fn LLVMDITypeGetName(LLVMMetadataRef, *mut usize) -> *const c_char;
    fn LLVMDITypeGetSizeInBits(LLVMMetadataRef) -> u64;
}
