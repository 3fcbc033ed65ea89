//! Built-in functions, methods and modules as values. Each is defined at its first such use.

use brolga_abi::layout::Shape;
use brolga_mir::{Constant, Field, FuncId, Global, GlobalId, IMPLICIT_PARAMETERS, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::{Builtin, LibraryItem, Member, Method, Module};
use crate::Standard;
use crate::library::*;
use crate::lox::ast::INITIALIZER;
use crate::lox::lower::Lowering;
use crate::lox::lower::classes::INSTANCE_SUFFIX;

pub const NATIVE_TEXT: &str = "<native fn>";

/// The only method whose argument is optional.
const SORT: &str = "sort";

/// The definitions so far, by name. They persist between REPL inputs.
#[derive(Default)]
pub struct LibraryValues {
    functions: FxHashMap<&'static str, FuncId>,
    methods: FxHashMap<&'static str, FuncId>,
    modules: FxHashMap<&'static str, GlobalId>,
    /// The modules whose objects the current script must create.
    new_modules: Vec<&'static Module>,
    /// The shape of a bound `sort`, which takes one argument, and the function that sorts its receiver without one.
    natural_sort: Option<(Shape, FuncId)>,
}

impl LibraryValues {
    pub fn has_optional_parameters(&self) -> bool {
        self.natural_sort.is_some()
    }
}

impl Lowering<'_> {
    pub(in crate::lox::lower) fn load_library_item(&mut self, item: LibraryItem) -> Value {
        match item {
            LibraryItem::Function(builtin) => self.load_builtin(builtin),
            LibraryItem::Module(module) => self.load_module(module),
        }
    }

    fn load_builtin(&mut self, builtin: &'static Builtin) -> Value {
        let function = self.globals.library.functions.get(builtin.name).copied().unwrap_or_else(|| {
            let function = self.declare_library_function(builtin.name, builtin.arity());
            self.program.declare_closure(function, NATIVE_TEXT, Vec::new());
            self.define_library_function(function, |this, parameters| {
                this.emit_builtin(builtin, &parameters[IMPLICIT_PARAMETERS..])
            });
            self.globals.library.functions.insert(builtin.name, function);
            function
        });
        self.builder.constant(Constant::Closure(function))
    }

    /// Creates a closure that calls the built-in method `name` of `receiver`.
    pub(in crate::lox::lower) fn bind_builtin_method(&mut self, receiver: Value, name: &str) -> Value {
        let shape = self.define_bound_method(name);
        self.emit(Op::New(shape), &[receiver])
    }

    fn define_bound_method(&mut self, name: &str) -> Shape {
        let builtin = &Method::find_all(name).next().expect("the method exists").builtin;
        if let Some(&function) = self.globals.library.methods.get(name) {
            return self.program.closure_shape(function);
        }
        let function = self.declare_library_function(name, builtin.arity());
        let shape = self.program.declare_closure(function, NATIVE_TEXT, vec![Type::ANY]);
        self.define_library_function(function, |this, parameters| {
            let receiver = this.builder.load(parameters[0], shape, Field::Capture(0));
            this.emit_method_call(name, &[&[receiver], &parameters[IMPLICIT_PARAMETERS..]].concat(), &[])
        });
        self.globals.library.methods.insert(builtin.member_name, function);
        shape
    }

    /// A closure has one arity. So if the script may take `sort` as a value, each call without arguments tests for it.
    pub(in crate::lox::lower) fn define_optional_parameters(&mut self) {
        let may_bind_sort =
            self.globals.standard == Standard::Extended && self.resolution.read_properties.contains(SORT);
        if may_bind_sort && self.globals.library.natural_sort.is_none() {
            let (shape, function) = (self.define_bound_method(SORT), self.declare_library_function(SORT, 1));
            self.define_library_function(function, |this, parameters| {
                this.emit_method_call(SORT, parameters, &[])
            });
            self.globals.library.natural_sort = Some((shape, function));
        }
    }

    /// Emits a call of `callee` without arguments. `emit_call` emits the call for a callee that requires none.
    pub(in crate::lox::lower) fn dispatch_on_optional_parameters(
        &mut self,
        callee: Value,
        emit_call: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let Some((shape, function)) = self.globals.library.natural_sort else { return emit_call(self) };
        let merge_point = self.create_merge_point();
        self.exit_if_type(callee, Type::from_shape(shape), merge_point, |this| {
            let receiver = this.builder.load(callee, shape, Field::Capture(0));
            this.emit(Op::CallDirect(function), &[receiver])
        });
        let result = emit_call(self);
        self.finish_merge(merge_point, result)
    }

    fn load_module(&mut self, module: &'static Module) -> Value {
        let LibraryValues { modules, new_modules, .. } = &mut self.globals.library;
        let global = *modules.entry(module.name).or_insert_with(|| {
            new_modules.push(module);
            let (name, span) = (module.name.to_owned(), self.builder.location.span);
            self.program.globals.push(Global { name, span, ty: Type::ANY, debug_type: None })
        });
        self.emit(Op::LoadGlobal(global), &[])
    }

    /// Creates the objects of the modules that the script is the first to load. This must run before its code.
    pub(in crate::lox::lower) fn create_modules(&mut self) {
        for module in std::mem::take(&mut self.globals.library.new_modules) {
            let global = self.globals.library.modules[module.name];
            self.locate_initializer(global);
            let object = self.create_module(module);
            self.emit(Op::StoreGlobal(global), &[object]);
        }
    }

    fn create_module(&mut self, module: &Module) -> Value {
        let properties: Vec<_> = module.list_members().map(|(name, _)| self.program.intern(name)).collect();
        let (texts, initializer) =
            ([module.name, &format!("{}{INSTANCE_SUFFIX}", module.name)], self.program.intern(INITIALIZER));
        let shape = self.program.declare_class(texts, Vec::new(), initializer, &properties, true);
        let nil = self.builder.nil();
        let class = self.emit(Op::New(shape), &[nil]);
        let object = self.emit(Op::Call, &[class, nil]);
        for ((_, member), property) in module.list_members().zip(properties) {
            let member = self.load_module_member(member);
            self.emit(Op::SetProperty(property), &[object, member]);
        }
        object
    }

    pub(in crate::lox::lower) fn load_module_member(&mut self, member: Member) -> Value {
        match member {
            Member::Function(builtin) => self.load_builtin(builtin),
            Member::Constant(number) => self.builder.number(number),
        }
    }

    fn declare_library_function(&mut self, name: &str, arity: usize) -> FuncId {
        self.program.declare_function(
            name,
            None,
            self.builder.location.span,
            vec![Type::ANY; arity],
            Type::ANY,
        )
    }

    fn define_library_function(
        &mut self,
        function: FuncId,
        emit_body: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) {
        self.with_function(function, |this| {
            let parameters = this.builder.body.params().to_vec();
            let result = emit_body(this, &parameters);
            this.emit(Op::Return, &[result]);
        });
    }
}
