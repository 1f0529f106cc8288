//! The types of generated programs.

use std::fmt;

/// A primitive type, by its name in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar(pub &'static str);

impl Scalar {
    pub const BOOL: Self = Self("bool");
    pub const CHAR: Self = Self("char");
    pub const U32: Self = Self("u32");
    pub const U64: Self = Self("u64");
    pub const USIZE: Self = Self("usize");
    pub const FLOATS: [Self; 2] = [Self("f32"), Self("f64")];
    /// The first four are those that a GPU has no arithmetic for.
    pub const INTEGERS: [Self; 12] = [
        Self("u8"),
        Self("i8"),
        Self("u16"),
        Self("i16"),
        Self("u32"),
        Self("i32"),
        Self("u64"),
        Self("i64"),
        Self("u128"),
        Self("i128"),
        Self("usize"),
        Self("isize"),
    ];

    pub fn is_integer(self) -> bool {
        self.0.starts_with(['i', 'u'])
    }

    pub fn is_signed(self) -> bool {
        self.0.starts_with('i')
    }

    pub fn is_float(self) -> bool {
        self.0.starts_with('f')
    }

    /// The width of an integer or a float.
    pub fn bits(self) -> u32 {
        self.0[1..].parse().unwrap_or(usize::BITS)
    }

    /// One of a thread's inputs, as this type.
    pub fn input(self, number: usize) -> String {
        let integer = format!("input.ints[{}]", number % 6);
        match self {
            _ if self.is_float() => format!("input.{self}s[{}]", number % 4),
            Self::BOOL => format!("{integer} & 1 == 1"),
            Self::CHAR => format!("{integer} as u8 as char"),
            _ => format!("{integer} as {self}"),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Scalar(Scalar),
    Tuple(Vec<Type>),
    Array(Scalar, usize),
    Option(Box<Type>),
    /// `Option<NonZero<T>>`, whose `None` is a niche.
    NonZero(Scalar),
    /// A tuple struct, with its `repr`.
    Struct {
        name: String,
        repr: &'static str,
        fields: Vec<Type>,
    },
    /// It has the variant `Empty`, and `V0`, `V1` and so on with one field each.
    Enum {
        name: String,
        variants: Vec<Type>,
    },
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

/// Items separated by commas.
pub fn commas(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Type {
    /// The name and the items of a type that a program has to define.
    pub fn definition(&self) -> Option<(&str, String)> {
        let (name, item, digest) = match self {
            Self::Struct { name, repr, fields } => {
                let mixed = (0..fields.len()).fold("3".to_owned(), |state, at| {
                    format!("mix({state}, {{ self.{at} }}.digest())")
                });
                (name, format!("#[repr({repr})] struct {name}({});", commas(fields)), mixed)
            }
            Self::Enum { name, variants } => {
                let declared =
                    commas(variants.iter().zip(0..).map(|(ty, at)| format!("V{at}({ty})")));
                let arms = (0..variants.len())
                    .map(|at| format!("Self::V{at}(field) => mix({at}, field.digest())"));
                let digest = format!("match self {{ Self::Empty => 98, {} }}", commas(arms));
                (name, format!("enum {name} {{ Empty, {declared} }}"), digest)
            }
            _ => return None,
        };
        let items = format!(
            "#[derive(Clone, Copy)] {item}\n\
             impl Digest for {name} {{ fn digest(self) -> u64 {{ {digest} }} }}\n"
        );
        Some((name, items))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Tuple(fields) => write!(f, "({})", commas(fields)),
            Self::Array(element, len) => write!(f, "[{element}; {len}]"),
            Self::Option(inner) => write!(f, "Option<{inner}>"),
            Self::NonZero(inner) => write!(f, "Option<NonZero<{inner}>>"),
            Self::Struct { name, .. } | Self::Enum { name, .. } => f.write_str(name),
        }
    }
}
