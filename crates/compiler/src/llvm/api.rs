//! The part of LLVM's C API that cukiln uses, loaded from the library that rustc ships.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::sync::OnceLock;

use libloading::Library;

/// Any of LLVM's opaque handles.
pub(super) type Ref = *mut c_void;
type Text = *const c_char;
type Bool = c_int;

macro_rules! api {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        /// `C-unwind`, as a fatal error leaves LLVM by unwinding; see `Context::guarded`.
        #[allow(non_snake_case)]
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

/// Calls a function of the API.
///
/// This is sound under two rules that the `llvm` module's users keep: a handle is not used after
/// its module is dropped or linked away, or after it is erased, by hand or by a pass; and a method
/// is called only on the kind of value that its name implies.
macro_rules! llvm {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let api = $crate::llvm::api::API.get().expect("an `Llvm` was loaded");
        #[allow(unused_unsafe)]
        // SAFETY: see the macro.
        unsafe { (api.$name)($($argument),*) }
    }};
}
pub(super) use llvm;

api! {
    fn LLVMInitializeNVPTXTargetInfo();
    fn LLVMInitializeNVPTXTarget();
    fn LLVMInitializeNVPTXTargetMC();
    fn LLVMInitializeNVPTXAsmPrinter();
    fn LLVMInitializeX86TargetInfo();
    fn LLVMInitializeX86Target();
    fn LLVMInitializeX86TargetMC();
    fn LLVMInitializeX86AsmPrinter();
    fn LLVMParseCommandLineOptions(c_int, *const Text, Text);
    fn LLVMInstallFatalErrorHandler(extern "C-unwind" fn(Text));
    fn LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    fn LLVMDisposeMessage(*mut c_char);
    fn LLVMGetErrorMessage(Ref) -> *mut c_char;
    fn LLVMDisposeErrorMessage(*mut c_char);

    fn LLVMContextCreate() -> Ref;
    fn LLVMContextDispose(Ref);
    fn LLVMContextSetDiscardValueNames(Ref, Bool);
    fn LLVMContextSetDiagnosticHandler(Ref, extern "C" fn(Ref, Ref), Ref);
    fn LLVMGetDiagInfoSeverity(Ref) -> c_int;
    fn LLVMGetDiagInfoDescription(Ref) -> *mut c_char;
    fn LLVMGetMDKindIDInContext(Ref, Text, c_uint) -> c_uint;
    fn LLVMGetSyncScopeID(Ref, Text, usize) -> c_uint;

    fn LLVMCreateMemoryBufferWithMemoryRange(Text, usize, Text, Bool) -> Ref;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Ref;
    fn LLVMGetBufferStart(Ref) -> Text;
    fn LLVMGetBufferSize(Ref) -> usize;
    fn LLVMDisposeMemoryBuffer(Ref);

    fn LLVMModuleCreateWithNameInContext(Text, Ref) -> Ref;
    fn LLVMGetBitcodeModuleInContext2(Ref, Ref, *mut Ref) -> Bool;
    fn LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut *mut c_char) -> Bool;
    fn LLVMWriteBitcodeToMemoryBuffer(Ref) -> Ref;
    fn LLVMPrintModuleToString(Ref) -> *mut c_char;
    fn LLVMDisposeModule(Ref);
    fn LLVMLinkModules2(Ref, Ref) -> Bool;
    fn LLVMVerifyModule(Ref, c_int, *mut *mut c_char) -> Bool;
    fn LLVMSetTarget(Ref, Text);
    fn LLVMSetModuleDataLayout(Ref, Ref);
    fn LLVMGetModuleDataLayout(Ref) -> Ref;
    fn LLVMSetModuleInlineAsm2(Ref, Text, usize);
    fn LLVMGetSourceFileName(Ref, *mut usize) -> Text;
    fn LLVMStripModuleDebugInfo(Ref) -> Bool;
    fn LLVMGetFirstFunction(Ref) -> Ref;
    fn LLVMGetNextFunction(Ref) -> Ref;
    fn LLVMGetFirstGlobal(Ref) -> Ref;
    fn LLVMGetNextGlobal(Ref) -> Ref;
    fn LLVMGetFirstGlobalAlias(Ref) -> Ref;
    fn LLVMGetNextGlobalAlias(Ref) -> Ref;
    fn LLVMGetNamedFunctionWithLength(Ref, Text, usize) -> Ref;
    fn LLVMAddFunction(Ref, Text, Ref) -> Ref;
    fn LLVMAddGlobalInAddressSpace(Ref, Ref, Text, c_uint) -> Ref;
    fn LLVMABISizeOfType(Ref, Ref) -> u64;

    fn LLVMGetTargetFromTriple(Text, *mut Ref, *mut *mut c_char) -> Bool;
    fn LLVMCreateTargetMachine(Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    fn LLVMDisposeTargetMachine(Ref);
    fn LLVMCreateTargetDataLayout(Ref) -> Ref;
    fn LLVMDisposeTargetData(Ref);
    fn LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, *mut *mut c_char, *mut Ref) -> Bool;
    fn LLVMCreatePassBuilderOptions() -> Ref;
    fn LLVMPassBuilderOptionsSetLoopVectorization(Ref, Bool);
    fn LLVMPassBuilderOptionsSetLoopInterleaving(Ref, Bool);
    fn LLVMPassBuilderOptionsSetSLPVectorization(Ref, Bool);
    fn LLVMDisposePassBuilderOptions(Ref);
    fn LLVMRunPassesOnFunction(Ref, Text, Ref, Ref) -> Ref;
    fn LLVMRunPasses(Ref, Text, Ref, Ref) -> Ref;

    fn LLVMVoidTypeInContext(Ref) -> Ref;
    fn LLVMIntTypeInContext(Ref, c_uint) -> Ref;
    fn LLVMInt8TypeInContext(Ref) -> Ref;
    fn LLVMPointerTypeInContext(Ref, c_uint) -> Ref;
    fn LLVMVectorType(Ref, c_uint) -> Ref;
    fn LLVMArrayType2(Ref, u64) -> Ref;
    fn LLVMFunctionType(Ref, *const Ref, c_uint, Bool) -> Ref;
    fn LLVMGetTypeKind(Ref) -> c_int;
    fn LLVMGetIntTypeWidth(Ref) -> c_uint;
    fn LLVMGetTypeContext(Ref) -> Ref;
    fn LLVMGetPointerAddressSpace(Ref) -> c_uint;
    fn LLVMPrintTypeToString(Ref) -> *mut c_char;

    fn LLVMTypeOf(Ref) -> Ref;
    fn LLVMGetValueKind(Ref) -> c_int;
    fn LLVMGetValueName2(Ref, *mut usize) -> Text;
    fn LLVMSetValueName2(Ref, Text, usize);
    fn LLVMGetNumOperands(Ref) -> c_int;
    fn LLVMGetOperand(Ref, c_uint) -> Ref;
    fn LLVMSetOperand(Ref, c_uint, Ref);
    fn LLVMGetFirstUse(Ref) -> Ref;
    fn LLVMGetNextUse(Ref) -> Ref;
    fn LLVMGetUser(Ref) -> Ref;
    fn LLVMReplaceAllUsesWith(Ref, Ref);

    fn LLVMGetUndef(Ref) -> Ref;
    fn LLVMConstNull(Ref) -> Ref;
    fn LLVMConstNamedStruct(Ref, *const Ref, c_uint) -> Ref;
    fn LLVMConstArray2(Ref, *const Ref, u64) -> Ref;
    fn LLVMConstVector(*const Ref, c_uint) -> Ref;
    fn LLVMConstInt(Ref, u64, Bool) -> Ref;
    fn LLVMInt32TypeInContext(Ref) -> Ref;
    fn LLVMInt64TypeInContext(Ref) -> Ref;
    fn LLVMConstIntGetZExtValue(Ref) -> u64;
    fn LLVMConstStringInContext2(Ref, Text, usize, Bool) -> Ref;
    fn LLVMConstStructInContext(Ref, *const Ref, c_uint, Bool) -> Ref;
    fn LLVMConstAddrSpaceCast(Ref, Ref) -> Ref;
    fn LLVMIsConstantString(Ref) -> Bool;
    fn LLVMGetAsString(Ref, *mut usize) -> Text;

    fn LLVMGlobalGetValueType(Ref) -> Ref;
    fn LLVMIsDeclaration(Ref) -> Bool;
    fn LLVMGetLinkage(Ref) -> c_int;
    fn LLVMSetLinkage(Ref, c_int);
    fn LLVMSetVisibility(Ref, c_int);
    fn LLVMSetSection(Ref, Text);
    fn LLVMSetComdat(Ref, Ref);
    fn LLVMSetAlignment(Ref, c_uint);
    fn LLVMGetAlignment(Ref) -> c_uint;
    fn LLVMGetInitializer(Ref) -> Ref;
    fn LLVMSetInitializer(Ref, Ref);
    fn LLVMIsGlobalConstant(Ref) -> Bool;
    fn LLVMSetGlobalConstant(Ref, Bool);
    fn LLVMIsThreadLocal(Ref) -> Bool;
    fn LLVMSetExternallyInitialized(Ref, Bool);
    fn LLVMIsExternallyInitialized(Ref) -> Bool;
    fn LLVMDeleteGlobal(Ref);
    fn LLVMDeleteFunction(Ref);

    fn LLVMCountParams(Ref) -> c_uint;
    fn LLVMGetParam(Ref, c_uint) -> Ref;
    fn LLVMSetPersonalityFn(Ref, Ref);
    fn LLVMSetFunctionCallConv(Ref, c_uint);
    fn LLVMSetInstructionCallConv(Ref, c_uint);
    fn LLVMGetEnumAttributeKindForName(Text, usize) -> c_uint;
    fn LLVMCreateEnumAttribute(Ref, c_uint, u64) -> Ref;
    fn LLVMCreateStringAttribute(Ref, Text, c_uint, Text, c_uint) -> Ref;
    fn LLVMGetStringAttributeAtIndex(Ref, c_uint, Text, c_uint) -> Ref;
    fn LLVMGetStringAttributeValue(Ref, *mut c_uint) -> Text;
    fn LLVMAddAttributeAtIndex(Ref, c_uint, Ref);
    fn LLVMAddCallSiteAttribute(Ref, c_uint, Ref);
    fn LLVMRemoveCallSiteEnumAttribute(Ref, c_uint, c_uint);
    fn LLVMGetEnumAttributeAtIndex(Ref, c_uint, c_uint) -> Ref;
    fn LLVMGetCallSiteEnumAttribute(Ref, c_uint, c_uint) -> Ref;
    fn LLVMGetTypeAttributeValue(Ref) -> Ref;
    fn LLVMSetTailCall(Ref, Bool);
    fn LLVMGetEnumAttributeValue(Ref) -> u64;
    fn LLVMRemoveEnumAttributeAtIndex(Ref, c_uint, c_uint);
    fn LLVMRemoveStringAttributeAtIndex(Ref, c_uint, Text, c_uint);

    fn LLVMGetFirstBasicBlock(Ref) -> Ref;
    fn LLVMGetNextBasicBlock(Ref) -> Ref;
    fn LLVMGetBasicBlockParent(Ref) -> Ref;
    fn LLVMGetBasicBlockTerminator(Ref) -> Ref;
    fn LLVMAppendBasicBlockInContext(Ref, Ref, Text) -> Ref;
    fn LLVMGetFirstInstruction(Ref) -> Ref;
    fn LLVMGetNextInstruction(Ref) -> Ref;
    fn LLVMGetInstructionParent(Ref) -> Ref;
    fn LLVMGetInstructionOpcode(Ref) -> c_int;
    fn LLVMInstructionEraseFromParent(Ref);
    fn LLVMInstructionRemoveFromParent(Ref);
    fn LLVMInstructionClone(Ref) -> Ref;
    fn LLVMGetICmpPredicate(Ref) -> c_int;
    fn LLVMGetIncomingBlock(Ref, c_uint) -> Ref;
    fn LLVMAddIncoming(Ref, *const Ref, *const Ref, c_uint);
    fn LLVMGetCondition(Ref) -> Ref;
    fn LLVMSetCondition(Ref, Ref);
    fn LLVMGetNumSuccessors(Ref) -> c_uint;
    fn LLVMGetSuccessor(Ref, c_uint) -> Ref;
    fn LLVMGetCalledValue(Ref) -> Ref;
    fn LLVMGetCalledFunctionType(Ref) -> Ref;
    fn LLVMGetInlineAsmAsmString(Ref, *mut usize) -> Text;
    fn LLVMGetFastMathFlags(Ref) -> c_uint;
    fn LLVMSetFastMathFlags(Ref, c_uint);
    fn LLVMGetVolatile(Ref) -> Bool;
    fn LLVMIsAtomic(Ref) -> Bool;
    fn LLVMGetOrdering(Ref) -> c_int;
    fn LLVMSetOrdering(Ref, c_int);
    fn LLVMGetAtomicSyncScopeID(Ref) -> c_uint;
    fn LLVMSetAtomicSyncScopeID(Ref, c_uint);

    fn LLVMCreateBuilderInContext(Ref) -> Ref;
    fn LLVMDisposeBuilder(Ref);
    fn LLVMPositionBuilderBefore(Ref, Ref);
    fn LLVMPositionBuilderAtEnd(Ref, Ref);
    fn LLVMBuildCall2(Ref, Ref, Ref, *const Ref, c_uint, Text) -> Ref;
    fn LLVMBuildFenceSyncScope(Ref, c_int, c_uint, Text) -> Ref;
    fn LLVMBuildLoad2(Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildInBoundsGEP2(Ref, Ref, Ref, *const Ref, c_uint, Text) -> Ref;
    fn LLVMBuildAlloca(Ref, Ref, Text) -> Ref;
    fn LLVMBuildMemCpy(Ref, Ref, c_uint, Ref, c_uint, Ref) -> Ref;
    fn LLVMBuildStore(Ref, Ref, Ref) -> Ref;
    fn LLVMBuildSelect(Ref, Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildPhi(Ref, Ref, Text) -> Ref;
    fn LLVMBuildICmp(Ref, c_int, Ref, Ref, Text) -> Ref;
    fn LLVMBuildTrunc(Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildNot(Ref, Ref, Text) -> Ref;
    fn LLVMInsertIntoBuilder(Ref, Ref);
    fn LLVMBuildUnreachable(Ref) -> Ref;

    fn LLVMSetMetadata(Ref, c_uint, Ref);
    fn LLVMMDStringInContext2(Ref, Text, usize) -> Ref;
    fn LLVMMDNodeInContext2(Ref, *const Ref, usize) -> Ref;
    fn LLVMTemporaryMDNode(Ref, *const Ref, usize) -> Ref;
    fn LLVMMetadataReplaceAllUsesWith(Ref, Ref);
    fn LLVMMetadataAsValue(Ref, Ref) -> Ref;
    fn LLVMValueAsMetadata(Ref) -> Ref;
    fn LLVMGetMetadataKind(Ref) -> c_uint;
    fn LLVMGetMDNodeNumOperands(Ref) -> c_uint;
    fn LLVMGetMDNodeOperands(Ref, *mut Ref);
    fn LLVMGetDebugLocFilename(Ref, *mut c_uint) -> Text;
    fn LLVMGetDebugLocDirectory(Ref, *mut c_uint) -> Text;
    fn LLVMGetDebugLocLine(Ref) -> c_uint;
    fn LLVMGetSubprogram(Ref) -> Ref;
    fn LLVMGetDINodeTag(Ref) -> u16;
    fn LLVMDITypeGetName(Ref, *mut usize) -> Text;
    fn LLVMDITypeGetSizeInBits(Ref) -> u64;
}
