//! A whole program: its functions, and the tables that they share. A REPL keeps adding to one.

use std::mem;

use brolga_abi::image::Dialect;
use brolga_abi::layout::{ObjectKind, Shape};
use brolga_abi::message::Hint;
use brolga_abi::native::Native;
use brolga_syntax::Span;
use cranelift_entity::{EntityRef, PrimaryMap};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{
    Body, Constant, DebugType, Enumeration, Field, FuncId, Function, GlobalId, IMPLICIT_PARAMETERS, Linkage,
    Scope, ScopeId,
};
use super::{EnumerationId, LiveState, StringId, Type, Variable, VariableId};

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub dialect: Dialect,
    /// The natives that the linked libraries define.
    pub natives: Vec<Native>,
    /// Whether one of those libraries writes to C's `stdout`.
    pub uses_c_stdout: bool,
    /// Whether debug markers are omitted, which removes a third of the instructions.
    pub is_stripped: bool,
    /// Whether the program is lowered for the checker, and will never run.
    pub is_for_checker: bool,
    /// Whether each write to a collection has a [`Note`](super::Note), which the time-travel debugger replaces.
    pub marks_writes: bool,
    pub functions: PrimaryMap<FuncId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub scopes: PrimaryMap<ScopeId, Scope>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub enumerations: PrimaryMap<EnumerationId, Enumeration>,
    /// The globals that have become variables of the entry function. Their memory is stale.
    pub promoted_globals: Vec<GlobalId>,
    /// The shape of each local function or class whose variable is never assigned, by the span of its name.
    pub declared_shapes: FxHashMap<Span, Shape>,
    /// Whether a debugger may assign to any variable, so that closures must share even those that never change.
    pub is_editable: bool,
    /// The help lines of run-time errors. The last one that applies is shown.
    pub hints: IndexSet<Hint, FxBuildHasher>,
    /// In a REPL whose dictionaries never lose a key: the indices that each constant key has in recent literals, with the
    /// key tables that have it there.
    pub literal_key_indices: FxHashMap<Constant, Vec<(i32, Type)>>,
    /// Set in a REPL's [snapshot](crate::snapshot).
    pub live_state: Option<LiveState>,
    shapes: Vec<ShapeData>,
    texts: IndexSet<Box<str>, FxBuildHasher>,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub span: Span,
    /// If this includes `ABSENT`, the global starts absent. Otherwise a number, int or bool starts as zero
    /// or false, and any other global must be stored before it is loaded.
    pub ty: Type,
    /// None hides it from debuggers.
    pub debug_type: Option<DebugType>,
}

#[derive(Clone, Debug)]
pub struct ShapeData {
    pub shape: Shape,
    /// How such an object prints.
    pub text: StringId,
    /// The fields, in the order in which `New` takes them, with their types.
    pub fields: Vec<(Field, Type)>,
    pub role: Role,
}

#[derive(Clone, Debug)]
pub enum Role {
    Plain,
    /// The list, dictionary or array that natives create.
    Foreign,
    /// An array of whole numbers, each of which is stored with [`Op::AddBias`](super::Op::AddBias).
    Biased,
    Closure {
        function: FuncId,
        arity: u32,
        /// Set for a method: its shape once bound.
        bound: Option<Shape>,
    },
    /// A cell that has the layout of `original`, which is the shape that its variable declares to debuggers.
    CellVariant {
        original: Shape,
    },
    Class(Class),
    Instance {
        class: Shape,
        /// Set by the optimiser if it has found every method, inherited ones too, and none captures anything.
        methods: Option<Vec<(StringId, FuncId)>>,
    },
}

#[derive(Clone, Debug)]
pub struct Class {
    pub instance: Shape,
    /// Its own methods. No name is there twice.
    pub methods: Vec<(StringId, FuncId)>,
    /// The name of the method that a call of the class runs. That method must return its receiver.
    pub initializer: StringId,
    /// Whether the declaration runs at most once, so that its instances all have the same class.
    pub runs_once: bool,
}

impl ShapeData {
    pub fn field(&self, field: Field) -> Option<&Type> {
        self.fields.iter().find_map(|(found, ty)| (*found == field).then_some(ty))
    }
}

impl Program {
    pub fn new(dialect: Dialect) -> Program {
        Program { dialect, ..Program::default() }
    }

    /// Lends a session's strings, hints, scopes and variables to its snapshot, or returns them.
    pub fn swap_shared_tables(&mut self, other: &mut Program) {
        mem::swap(&mut self.texts, &mut other.texts);
        mem::swap(&mut self.hints, &mut other.hints);
        mem::swap(&mut self.scopes, &mut other.scopes);
        mem::swap(&mut self.variables, &mut other.variables);
    }

    /// Returns every function that has a body, with that body.
    pub fn bodies(&self) -> impl Iterator<Item = (FuncId, &Body)> {
        self.functions.iter().filter_map(|(id, function)| Some((id, function.as_body()?)))
    }

    pub fn intern(&mut self, text: &str) -> StringId {
        StringId::new(self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0))
    }

    pub fn text(&self, text: StringId) -> &str {
        &self.texts[text.index()]
    }

    /// Returns the name that debuggers give the objects of `shape`, before their numbers.
    pub fn get_object_name(&self, shape: Shape) -> &str {
        match shape.kind() {
            ObjectKind::Dict => self.dialect.dictionary_term(),
            ObjectKind::Instance => self.text(self.shape(self.get_instance_class(shape)).text),
            _ => self.text(self.shape(shape).text),
        }
    }

    pub fn text_count(&self) -> usize {
        self.texts.len()
    }

    pub fn shapes(&self) -> &[ShapeData] {
        &self.shapes
    }

    pub fn shape(&self, shape: Shape) -> &ShapeData {
        &self.shapes[Self::get_shape_index(shape)]
    }

    /// Returns true if the arrays in `ty`, which is the type of an accessed array, are [biased](Role::Biased).
    pub fn is_biased(&self, ty: &Type) -> bool {
        let array = ty.shapes().iter().find(|shape| shape.kind() == ObjectKind::Array);
        array.is_some_and(|&shape| matches!(self.shape(shape).role, Role::Biased))
    }

    pub fn shape_mut(&mut self, shape: Shape) -> &mut ShapeData {
        &mut self.shapes[Self::get_shape_index(shape)]
    }

    /// Returns the index of `shape` in [`Program::shapes`].
    pub fn get_shape_index(shape: Shape) -> usize {
        (shape.index() - Shape::FIRST_DECLARED_INDEX) as usize
    }

    /// Declares the shape of one allocation site. Inference tracks the fields of each shape separately.
    pub fn declare_shape(&mut self, kind: ObjectKind, text: &str, fields: Vec<(Field, Type)>) -> Shape {
        let shape = Shape::new(kind, Shape::FIRST_DECLARED_INDEX + self.shapes.len() as u32);
        let text = self.intern(text);
        self.shapes.push(ShapeData { shape, text, fields, role: Role::Plain });
        shape
    }

    /// `data` must have the next shape index.
    pub(crate) fn push_shape(&mut self, data: ShapeData) {
        assert_eq!(Self::get_shape_index(data.shape), self.shapes.len(), "shapes are added in order");
        self.shapes.push(data);
    }

    pub fn declare_cell(&mut self) -> Shape {
        self.declare_shape(ObjectKind::Cell, "cell", vec![(Field::Contents, Type::ANY)])
    }

    /// Declares a function that is only called directly. A [`Builder`](crate::Builder) defines it.
    pub fn declare_function(
        &mut self,
        name: &str,
        trace_name: Option<&str>,
        span: Span,
        parameters: Vec<Type>,
        result: Type,
    ) -> FuncId {
        let scope = self.scopes.push(Scope { parent: None, span });
        let trace_name = trace_name.map(|name| self.intern(name));
        let function =
            Function { trace_name, ..Function::new(name.to_owned(), span, scope, parameters, result) };
        self.functions.push(function)
    }

    /// Declares the closure shape of `function`, which prints as `text`. This adds the implicit parameters, so it must
    /// precede building the body. `New` takes a value for each of `captures`.
    pub fn declare_closure(&mut self, function: FuncId, text: &str, captures: Vec<Type>) -> Shape {
        let fields = (0..).map(Field::Capture).zip(captures).collect();
        let shape = self.declare_shape(ObjectKind::Closure, text, fields);
        let declared = &mut self.functions[function];
        let arity = declared.parameters.len() as u32;
        declared.parameters.splice(0..0, [Type::from_shape(shape), Type::ANY]);
        declared.shape = Some(shape);
        declared.linkage = Linkage::Dynamic;
        self.shape_mut(shape).role = Role::Closure { function, arity, bound: None };
        shape
    }

    /// Declares a class and its instances, which print as `texts` say. `New` takes the superclass or nil, and
    /// then a closure for each method.
    ///
    /// Each instance has a slot for each of `likely_properties` until inference computes its layout. Other properties
    /// go to the overflow array.
    pub fn declare_class(
        &mut self,
        [class_text, instance_text]: [&str; 2],
        methods: Vec<(StringId, FuncId)>,
        initializer: StringId,
        likely_properties: &[StringId],
        runs_once: bool,
    ) -> Shape {
        let mut fields = vec![(Field::Superclass, &Type::NIL | &Type::from_kind(ObjectKind::Class))];
        for (index, &(_, method)) in (0..).zip(&methods) {
            fields.push((Field::Method(index), Type::from_shape(self.declare_method(method))));
        }
        let class = self.declare_shape(ObjectKind::Class, class_text, fields);

        let overflow = &Type::NIL | &Type::from_kind(ObjectKind::Array);
        let mut fields = vec![(Field::Class, Type::from_shape(class)), (Field::Overflow, overflow)];
        fields.extend(likely_properties.iter().map(|&name| (Field::Property(name), Type::ANY_OR_ABSENT)));
        let instance = self.declare_shape(ObjectKind::Instance, instance_text, fields);

        self.shape_mut(instance).role = Role::Instance { class, methods: None };
        self.shape_mut(class).role = Role::Class(Class { instance, methods, initializer, runs_once });
        class
    }

    fn declare_method(&mut self, method: FuncId) -> Shape {
        let closure = self.closure_shape(method);
        let text = self.text(self.shape(closure).text).to_owned();
        let fields = vec![
            (Field::BoundClosure, Type::from_shape(closure)),
            (Field::Receiver, Type::from_kind(ObjectKind::Instance)),
        ];
        let shape = self.declare_shape(ObjectKind::BoundMethod, &text, fields);
        if let Role::Closure { bound, .. } = &mut self.shape_mut(closure).role {
            *bound = Some(shape);
        }
        closure
    }

    pub fn get_constant_type(&self, constant: Constant) -> Type {
        match constant {
            Constant::Nil => Type::NIL,
            Constant::Absent => Type::ABSENT,
            Constant::Bool(value) => Type::from_bool(value),
            Constant::Number(_) => Type::NUMBER,
            Constant::Int(_) => Type::INT,
            Constant::Int64(_) => Type::INT64,
            Constant::String(_) => Type::STRING,
            Constant::Closure(function) => Type::from_shape(self.closure_shape(function)),
        }
    }

    pub fn closure_shape(&self, function: FuncId) -> Shape {
        self.functions[function].shape.expect("the function was declared as a closure")
    }

    /// Returns the function of a closure or bound method of this shape.
    pub fn get_closure_function(&self, shape: Shape) -> FuncId {
        let data = self.shape(shape);
        match data.role {
            Role::Closure { function, .. } => function,
            _ => self.get_closure_function(data.fields[0].1.shapes()[0]),
        }
    }

    /// Returns the number of explicit arguments of a closure or method.
    pub fn arity(&self, function: FuncId) -> usize {
        self.functions[function].parameters.len() - IMPLICIT_PARAMETERS
    }

    pub fn bound_shape(&self, method: FuncId) -> Option<Shape> {
        match self.shape(self.closure_shape(method)).role {
            Role::Closure { bound, .. } => bound,
            _ => None,
        }
    }

    pub fn has_no_captures(&self, function: FuncId) -> bool {
        self.shape(self.closure_shape(function)).fields.is_empty()
    }

    /// Returns the shape of the class of `instance`.
    pub fn get_instance_class(&self, instance: Shape) -> Shape {
        match self.shape(instance).role {
            Role::Instance { class, .. } => class,
            _ => unreachable!("only instances have classes"),
        }
    }

    /// Returns the methods of `instance`, if the optimiser has resolved them statically.
    pub fn resolved_methods(&self, instance: Shape) -> Option<&[(StringId, FuncId)]> {
        match &self.shape(instance).role {
            Role::Instance { methods, .. } => methods.as_deref(),
            _ => None,
        }
    }

    pub fn class(&self, shape: Shape) -> &Class {
        match &self.shape(shape).role {
            Role::Class(class) => class,
            _ => unreachable!("the shape is not a class's"),
        }
    }
}
