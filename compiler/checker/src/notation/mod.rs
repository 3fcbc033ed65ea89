//! The syntax tree of signature files.

mod parser;

use std::fmt::{self, Display, Formatter};

use brolga_mir::Field;
use brolga_syntax::Span;
pub use parser::{parse_file, parse_signature};

/// A type expression. `{:#}` formats an optional as a union, for use at the end of a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeExpr {
    Any,
    Never,
    /// Holds the language's name for the nil type.
    Nil(&'static str),
    Bool,
    Number,
    String,
    List(Box<TypeExpr>),
    Dict(Box<TypeExpr>),
    /// The key type and the value type.
    Map(Box<[TypeExpr; 2]>),
    /// None is any callable value.
    Function(Option<Box<FunctionSignature>>),
    /// An instance of the named class or a subclass. None is any instance.
    Instance(Option<String>),
    Class(Option<String>),
    /// A type variable. Only a language's operation table has these.
    Variable(String),
    /// Has at least two members, none of which is a union.
    Union(Vec<TypeExpr>),
}

/// The type of a function, or of one overload.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionSignature {
    pub parameters: Vec<TypeExpr>,
    pub result: TypeExpr,
}

/// A class with one of these names is written `Instance<Name>`.
const RESERVED_TYPE_NAMES: [&str; 10] =
    ["Any", "Never", "Nil", "Undefined", "Bool", "Number", "String", "Function", "Instance", "Class"];

#[derive(Default)]
pub struct SignatureFile {
    pub declarations: Vec<Declaration>,
    pub classes: Vec<ClassBlock>,
    /// Each use of a class as a type.
    pub class_uses: Vec<Name>,
}

#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

pub struct ClassBlock {
    pub name: Name,
    pub superclass: Option<Name>,
    pub closing_brace: Span,
}

/// The name of a declared global, function or class member.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SymbolKey {
    pub class: Option<String>,
    pub name: String,
}

pub struct Declaration {
    pub key: SymbolKey,
    /// The span of the declared name.
    pub span: Span,
    /// None for a global or a field.
    pub parameters: Option<Vec<Annotation>>,
    /// For a function, the result type.
    pub annotation: Annotation,
}

pub struct Annotation {
    pub ty: TypeExpr,
    pub span: Span,
}

impl TypeExpr {
    pub fn union(types: impl IntoIterator<Item = TypeExpr>) -> TypeExpr {
        let mut members = indexmap::IndexSet::new();
        for ty in types {
            members.extend(ty.members().iter().cloned());
        }
        match members.len() {
            0 => TypeExpr::Never,
            _ if members.contains(&TypeExpr::Any) => TypeExpr::Any,
            1 => members[0].clone(),
            _ => TypeExpr::Union(members.into_iter().collect()),
        }
    }

    pub fn members(&self) -> &[TypeExpr] {
        match self {
            TypeExpr::Never => &[],
            TypeExpr::Union(members) => members,
            _ => std::slice::from_ref(self),
        }
    }

    /// Returns the field of each array in a collection of this type, with the type of that array's elements.
    pub fn list_element_types(&self) -> Vec<(Field, &TypeExpr)> {
        match self {
            TypeExpr::List(element) | TypeExpr::Dict(element) => vec![(Field::Items, element)],
            TypeExpr::Map(entry) => vec![(Field::Keys, &entry[0]), (Field::Items, &entry[1])],
            _ => Vec::new(),
        }
    }

    pub fn is_top(&self) -> bool {
        matches!(self, TypeExpr::Any | TypeExpr::Variable(_))
    }
}

impl Declaration {
    /// Returns true if the result type is declared. An omitted one is inferred.
    pub fn has_result(&self) -> bool {
        self.annotation.span != self.span
    }

    pub fn to_signature(&self) -> FunctionSignature {
        let parameters = self.parameters.iter().flatten().map(|parameter| parameter.ty.clone());
        FunctionSignature { parameters: parameters.collect(), result: self.annotation.ty.clone() }
    }
}

impl Display for SymbolKey {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.class {
            Some(class) => write!(f, "{class}.{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

impl Display for TypeExpr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            TypeExpr::Any | TypeExpr::Never | TypeExpr::Bool | TypeExpr::Number | TypeExpr::String => {
                write!(f, "{self:?}")
            }
            TypeExpr::Nil(name) => f.write_str(name),
            TypeExpr::List(element) => write!(f, "List<{element}>"),
            TypeExpr::Dict(element) => write!(f, "Dict<{element}>"),
            TypeExpr::Map(entry) => write!(f, "Map<{}, {}>", entry[0], entry[1]),
            TypeExpr::Function(None) => f.write_str("Function"),
            TypeExpr::Function(Some(signature)) => signature.fmt(f),
            TypeExpr::Instance(None) => f.write_str("Instance"),
            TypeExpr::Instance(Some(name)) if RESERVED_TYPE_NAMES.contains(&name.as_str()) => {
                write!(f, "Instance<{name}>")
            }
            TypeExpr::Instance(Some(name)) | TypeExpr::Variable(name) => f.write_str(name),
            TypeExpr::Class(None) => f.write_str("Class"),
            TypeExpr::Class(Some(name)) => write!(f, "Class<{name}>"),
            TypeExpr::Union(members) => {
                let parenthesize = |member: &TypeExpr| match member {
                    TypeExpr::Function(Some(_)) => format!("({member})"),
                    _ => member.to_string(),
                };
                match &members[..] {
                    [other, TypeExpr::Nil(_)] if !f.alternate() => write!(f, "{}?", parenthesize(other)),
                    _ => f.write_str(&members.iter().map(parenthesize).collect::<Vec<_>>().join(" | ")),
                }
            }
        }
    }
}

impl Display for FunctionSignature {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} -> ", format_tuple(&self.parameters))?;
        self.result.fmt(f)
    }
}

/// Formats `items` as `(first, second)`.
pub fn format_tuple(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("({})", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}
