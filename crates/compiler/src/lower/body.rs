//! Writes the text IR of a function that takes a call's place, for lowerings too varied for a snippet.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::error::Error;
use crate::llvm::{Builder, Call, Module, Value};

/// A type as LLVM writes it: an integer, a float, a pointer or a vector.
#[derive(Clone, PartialEq)]
pub(super) struct Shape(String);

impl Shape {
    pub(super) fn integer(bits: u32) -> Self {
        Self(format!("i{bits}"))
    }

    pub(super) fn float(bits: u32) -> Self {
        Self(if bits == 32 { "float" } else { "double" }.to_owned())
    }

    pub(super) fn pointer() -> Self {
        Self("ptr".to_owned())
    }

    pub(super) fn times(&self, lanes: u32) -> Self {
        Self(format!("<{lanes} x {self}>"))
    }

    /// How many lanes it has, and of what type. A scalar is one lane.
    pub(super) fn lanes(&self) -> (u32, Self) {
        let vector = self.0.trim_matches(['<', '>']).split_once(" x ");
        let lanes = vector.and_then(|(count, lane)| Some((count.parse().ok()?, lane)));
        lanes.map_or((1, self.clone()), |(count, lane)| (count, Self(lane.to_owned())))
    }

    pub(super) fn bits(&self) -> u32 {
        let (count, lane) = self.lanes();
        count
            * match &*lane.0 {
                "half" | "bfloat" => 16,
                "float" => 32,
                "double" | "ptr" => 64,
                "fp128" => 128,
                integer => integer[1..].parse().expect("a register holds no other type"),
            }
    }

    /// A constant of this integer type, with the low bits of `number`.
    pub(super) fn constant(&self, number: impl Into<i128>) -> Term {
        let spare = 128u32.saturating_sub(self.bits());
        Term { shape: self.clone(), name: (number.into() << spare >> spare).to_string() }
    }

    pub(super) fn zero(&self) -> Term {
        Term { shape: self.clone(), name: "zeroinitializer".to_owned() }
    }
}

impl Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A value in a body. It is displayed with its type.
#[derive(Clone)]
pub(super) struct Term {
    pub(super) shape: Shape,
    name: String,
}

impl Term {
    pub(super) fn bits(&self) -> u32 {
        self.shape.bits()
    }

    /// A constant of its type.
    pub(super) fn like(&self, number: impl Into<i128>) -> Self {
        self.shape.constant(number)
    }
}

impl Display for Term {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.shape, self.name)
    }
}

/// The instructions so far. Its methods take `&self`, so that their calls can nest.
pub(super) struct Body {
    pub(super) arguments: Vec<Term>,
    result: Shape,
    text: RefCell<String>,
    names: Cell<usize>,
}

impl Body {
    fn for_call(call: Call<'_>) -> Self {
        let argument = |(index, value): (usize, Value<'_>)| Term {
            shape: Shape(value.ty().to_string()),
            name: format!("%argument{index}"),
        };
        let arguments = call.arguments().enumerate().map(argument).collect();
        let result = Shape(call.ty().to_string());
        Self { arguments, result, text: RefCell::default(), names: Cell::default() }
    }

    /// The type of what the call returns, or those of its fields if that is a struct.
    pub(super) fn result_shapes(&self) -> Vec<Shape> {
        let fields = self.result.0.trim_matches(['{', '}', ' ']).split(", ");
        fields.filter(|it| *it != "void").map(|it| Shape(it.to_owned())).collect()
    }

    fn fresh_name(&self) -> String {
        format!("n{}", self.names.replace(self.names.get() + 1))
    }

    /// Adds an instruction that has no result.
    pub(super) fn run(&self, instruction: impl Display) {
        self.text.borrow_mut().push_str(&format!("{instruction}\n"));
    }

    /// Adds an instruction whose result has this type.
    pub(super) fn compute(&self, shape: &Shape, instruction: impl Display) -> Term {
        let name = format!("%{}", self.fresh_name());
        self.run(format!("{name} = {instruction}"));
        Term { shape: shape.clone(), name }
    }

    /// Adds an instruction with no result, which runs only if `condition` holds.
    pub(super) fn run_if(&self, condition: &Term, instruction: impl Display) {
        let (then, next) = (self.fresh_name(), self.fresh_name());
        self.run(format!("br {condition}, label %{then}, label %{next}"));
        self.run(format!("{then}:\n{instruction}\nbr label %{next}\n{next}:"));
    }

    pub(super) fn binary(&self, opcode: &str, a: &Term, b: &Term) -> Term {
        self.compute(&a.shape, format!("{opcode} {a}, {}", b.name))
    }

    /// An operation on an integer and a constant.
    pub(super) fn with(&self, opcode: &str, a: &Term, number: impl Into<i128>) -> Term {
        self.binary(opcode, a, &a.like(number))
    }

    /// `test` is such as `icmp ult`.
    pub(super) fn compare(&self, test: &str, a: &Term, b: &Term) -> Term {
        self.compute(&Shape::integer(1), format!("{test} {a}, {}", b.name))
    }

    pub(super) fn is_negative(&self, integer: &Term) -> Term {
        self.compare("icmp slt", integer, &integer.like(0))
    }

    pub(super) fn select(&self, condition: &Term, yes: &Term, no: &Term) -> Term {
        self.compute(&yes.shape, format!("select {condition}, {yes}, {no}"))
    }

    /// Calls one of LLVM's intrinsics on scalars of one type, which its result has too.
    pub(super) fn intrinsic(&self, name: &str, operands: &[&Term]) -> Term {
        let shape = &operands[0].shape;
        let kind = if *shape == Shape::integer(shape.bits()) { 'i' } else { 'f' };
        let callee = format!("@llvm.{name}.{kind}{}", shape.bits());
        self.compute(shape, format!("call {shape} {callee}({})", list(operands)))
    }

    pub(super) fn cast(&self, opcode: &str, value: &Term, to: &Shape) -> Term {
        if value.shape == *to {
            return value.clone();
        }
        self.compute(to, format!("{opcode} {value} to {to}"))
    }

    /// The same bits as another type: the low ones if that is narrower, and with zeros if it is wider.
    pub(super) fn reinterpret(&self, value: &Term, to: &Shape) -> Term {
        if value.shape == *to {
            return value.clone();
        }
        let opcode = if value.shape == Shape::pointer() { "ptrtoint" } else { "bitcast" };
        let integer = self.cast(opcode, value, &Shape::integer(value.bits()));
        let opcode = if value.bits() < to.bits() { "zext" } else { "trunc" };
        let resized = self.cast(opcode, &integer, &Shape::integer(to.bits()));
        self.cast(if *to == Shape::pointer() { "inttoptr" } else { "bitcast" }, &resized, to)
    }

    /// Reinterprets a value as an integer of this width.
    pub(super) fn integer(&self, value: &Term, bits: u32) -> Term {
        self.reinterpret(value, &Shape::integer(bits))
    }

    pub(super) fn split(&self, vector: &Term) -> Vec<Term> {
        let (count, lane) = vector.shape.lanes();
        (0..count)
            .map(|at| self.compute(&lane, format!("extractelement {vector}, i32 {at}")))
            .collect()
    }

    /// `vector` with its first lanes replaced.
    pub(super) fn insert(&self, vector: &Term, lanes: impl IntoIterator<Item = Term>) -> Term {
        lanes.into_iter().zip(0..).fold(vector.clone(), |vector, (lane, at)| {
            self.compute(&vector.shape, format!("insertelement {vector}, {lane}, i32 {at}"))
        })
    }

    /// The definition, from its parameters on.
    fn finish(self, results: &[Term]) -> String {
        let returned = match results {
            [] => "void".to_owned(),
            [only] => only.to_string(),
            fields => {
                let add = |whole: Term, (field, at): (&Term, u32)| {
                    self.compute(&self.result, format!("insertvalue {whole}, {field}, {at}"))
                };
                fields.iter().zip(0..).fold(self.result.zero(), add).to_string()
            }
        };
        let (parameters, text) = (list(&self.arguments), self.text.borrow());
        format!("({parameters}) alwaysinline {{\nstart:\n{text}ret {returned}\n}}\n")
    }
}

fn list(terms: &[impl ToString]) -> String {
    terms.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// Replaces each call that `select` accepts and for which `lower` writes a body and gives its results.
/// The functions' names start with `prefix`, and `simplify` inlines them.
pub(super) fn replace_calls<T>(
    module: &mut Module<'_>,
    prefix: &str,
    select: impl Fn(Call<'_>) -> Option<T>,
    lower: impl Fn(&Body, Call<'_>, T) -> Option<Vec<Term>>,
) -> Result<(), Error> {
    let mut names = BTreeMap::new();
    for call in module.calls() {
        let Some(selected) = select(call) else { continue };
        let body = Body::for_call(call);
        let Some(results) = lower(&body, call, selected) else { continue };
        let unused = format!("{prefix}.{}", names.len());
        let name = names.entry((call.ty().to_string(), body.finish(&results))).or_insert(unused);
        // A new call, as the old one's attributes may promise that it returns or touches no memory.
        let (function, arguments) = (module.declare(name, call.called_type()), call.arguments());
        let new =
            Builder::before(call.instruction()).call(function, &arguments.collect::<Vec<_>>());
        call.replace_with(new.value());
    }
    if names.is_empty() {
        return Ok(());
    }
    let define = |((result, rest), name)| format!("define {result} @{name}{rest}");
    module.link_helpers(&names.into_iter().map(define).collect::<String>())
}
