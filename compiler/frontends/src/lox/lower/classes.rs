//! Class declarations.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::{Op, StringId, Type, Value};
use brolga_syntax::Span;
use indexmap::{IndexMap, IndexSet};

use super::globals::ClassName;
use super::{Frequency, Lowering};
use crate::library::*;
use crate::lox::ast::{Class, Function, INITIALIZER, Name};
use crate::lox::resolver::BindingId;

/// Without a bound, a long chain of subclasses that each add a property would take quadratic space.
const MAX_LIKELY_PROPERTIES: usize = 256;

/// An instance prints as the name of its class, followed by this.
pub(super) const INSTANCE_SUFFIX: &str = " instance";

impl Lowering<'_> {
    /// Returns the shape of the class, and the class.
    pub(super) fn lower_class(&mut self, class: &Class, span: Span) -> (Shape, Value) {
        self.builder.enter_scope(self.program, span);
        let superclass = match class.superclass {
            Some(name) => self.lower_superclass(name),
            None => self.builder.nil(),
        };
        // Of two methods with the same name, the later replaces the earlier.
        let methods_by_name: IndexMap<&str, &Function> =
            class.methods.iter().map(|method| (method.name.text, method)).collect();
        let (mut methods, mut fields) = (Vec::new(), vec![superclass]);
        for (name, method) in methods_by_name {
            let (function, closure) = self.lower_closure(method, Some(class.name.text));
            methods.push((self.program.intern(name), function));
            fields.push(closure);
        }
        self.builder.leave_scope(self.program);

        let texts = [class.name.text, &format!("{}{INSTANCE_SUFFIX}", class.name.text)];
        let initializer = self.program.intern(INITIALIZER);
        let properties = self.predict_properties(class);
        let runs_once = self.frequency != Frequency::Repeatedly;
        let shape = self.program.declare_class(texts, methods, initializer, &properties, runs_once);
        let name = self.get_class_name(class.name, self.resolution.declarations.get(&class.name.span));
        self.globals.properties.insert(name, properties);
        (shape, self.builder.at(class.name.span).emit(Op::New(shape), &fields))
    }

    /// Evaluates the superclass, and declares `super` if a method uses it.
    fn lower_superclass(&mut self, name: Name) -> Value {
        let superclass = self.load_variable(name);
        self.builder.note("inherit", &[superclass], [name.span]);
        self.builder.at(name.span);
        self.check_type(superclass, Type::from_kind(ObjectKind::Class), "Superclass must be a class.");
        if self.resolution.bindings[self.resolution.declarations[&name.span]].is_captured {
            self.lower_declaration(name, name.span.end, |_| superclass);
        }
        superclass
    }

    /// Returns the properties of the class that was last declared with the superclass's name, then those that the
    /// methods of `class` set.
    fn predict_properties(&mut self, class: &Class) -> Vec<StringId> {
        let superclass =
            class.superclass.map(|name| self.get_class_name(name, self.resolution.uses.get(&name.span)));
        let inherited = superclass.and_then(|name| self.globals.properties.get(&name)).into_iter().flatten();
        let assigned =
            self.resolution.properties[&class.name.span].iter().map(|name| self.program.intern(name));
        let all: IndexSet<StringId> = inherited.copied().chain(assigned).collect();
        all.into_iter().take(MAX_LIKELY_PROPERTIES).collect()
    }

    fn get_class_name(&self, name: Name, binding: Option<&BindingId>) -> ClassName {
        match binding {
            Some(&id) => ClassName::Local(self.resolution.bindings[id].name.span),
            None => ClassName::Global(self.globals.get_id(name.text)),
        }
    }
}
