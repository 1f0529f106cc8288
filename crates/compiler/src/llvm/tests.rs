//! Each misuse that the types cannot rule out must panic before LLVM sees it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::builder::Builder;
use super::context::panic_message;
use super::enums::Ordering;
use super::handles::{Context, Instruction, Llvm, Module};

const SAMPLE: &[u8] = b"
    @table = global { ptr } { ptr @old }
    @old = global i32 1
    @new = global i32 2
    define i32 @f(i32 %x, ptr %p) {
      %unused = add i32 %x, 1
      %loaded = load i32, ptr %p
      ret i32 %loaded
    }";

fn context() -> Context {
    Context::new(&Llvm::load(&cukiln_toolkit::Rust::from_env().unwrap().llvm).unwrap())
}

fn sample(context: &Context) -> Module<'_> {
    Module::parse(context, "a sample", SAMPLE).unwrap()
}

fn instructions<'m>(module: &'m Module<'m>) -> [Instruction<'m>; 3] {
    module.instructions().try_into().ok().unwrap()
}

#[track_caller]
fn assert_panics<T>(expected: &str, misuse: impl FnOnce() -> T) {
    let payload = catch_unwind(AssertUnwindSafe(misuse)).err().expect("it did not panic");
    let message = panic_message(&*payload);
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_cast_to_another_kind_gives_nothing() {
    let context = context();
    let module = sample(&context);
    let ([add, load, _], function) = (instructions(&module), module.function("f").unwrap());
    assert!(add.as_call().is_none() && add.as_access().is_none() && add.as_phi().is_none());
    assert!(add.as_function().is_none() && add.as_constant().is_none());
    assert!(function.as_instruction().is_none() && function.as_variable().is_none());
    assert!(add.predicate().is_none() && add.block().branch().is_none());
    assert!(load.as_access().unwrap().ordering().is_none());
}

#[test]
fn a_wrong_argument_panics_and_changes_nothing() {
    let (context, other_context) = (context(), context());
    let (module, other) = (sample(&context), sample(&context));
    let ([add, load, ret], function) = (instructions(&module), module.function("f").unwrap());
    let (before, builder) = (module.to_text(), Builder::before(ret));
    assert_panics("no operand 2", || add.operand(2));
    assert_panics("another module", || add.set_operand(0, instructions(&other)[0].value()));
    assert_panics("another context", || module.undef(other_context.pointer_type()));
    assert_panics("another context", || builder.fence(Ordering::SeqCst, other_context.scope("")));
    assert_panics("no integer of 0", || context.integer_type(0));
    assert_panics("cannot replace", || load.redirect_uses(load.operand(0)));
    assert_panics("still in use", || load.erase());
    assert_panics("terminator", || ret.erase());
    assert_panics("no float operation", || add.allow_contraction());
    assert_panics("no integer type", || module.integer(context.pointer_type(), 0));
    assert_panics("has no size", || module.size_of(function.value_type()));
    assert_panics("no pointer", || builder.load(add.ty(), add.value(), 4));
    assert_panics("`f` is a `i32 (i32, ptr)`", || builder.call(function, &[]));
    assert_panics("not in the list", || function.add_attribute("byval"));
    assert_eq!(module.to_text(), before);
}

#[test]
fn an_erased_instruction_is_no_position_and_never_dangles() {
    let context = context();
    let mut module = sample(&context);
    let [add, _, ret] = instructions(&module);
    let parameter = add.operand(0).as_argument().unwrap();
    add.erase();
    assert!(parameter.users().is_empty());
    assert_panics("erased", || add.next());
    assert_panics("erased", || add.operand(0));
    assert_panics("erased", || add.erase());
    assert_panics("erased", || Builder::before(add).not(parameter.value()));
    ret.set_operand(0, add.value());
    module.run("verify", None).unwrap();
    assert!(module.to_text().contains("ret i32 undef"));
}

#[test]
fn no_pass_runs_on_a_lazy_module() {
    let context = context();
    let bitcode = sample(&context).to_bitcode();
    let mut module = Module::lazy(&context, "a sample", &bitcode).unwrap();
    assert_panics("lazy", || module.run("verify", None));
}

#[test]
fn a_replaced_global_is_gone_from_constants_too() {
    let context = context();
    let mut module = sample(&context);
    module.replace_globals(|module| {
        let variables = module.variables();
        vec![(variables[1].global(), variables[2].global())]
    });
    let text = module.to_text();
    assert!(text.contains("{ ptr @new }") && !text.contains("@old"), "{text}");
}
