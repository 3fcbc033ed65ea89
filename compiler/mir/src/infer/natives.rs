//! The effect of natives. An object *escapes* if C may hold it: C may then call it, or read and write any of its members.
//!
//! C can keep a handle between calls, so all natives share one set of escaped values. Other objects are unaffected.

use brolga_abi::layout::{ObjectKind, Shape};

use super::analyzer::FunctionAnalyzer;
use super::global_types::{AbstractLocation, Dependent};
use super::recovery::RecoveryPolicy;
use super::solver::Solver;
use crate::ir::*;

/// The one call of a native at which the effects of all are analysed.
#[derive(Clone, Copy)]
pub(super) struct NativeSite {
    dependent: Dependent,
    /// No other native is called with fewer globals defined.
    definitions: u32,
    /// The number of fields that the analysis had met when it last visited this call.
    field_count: usize,
}

/// The values that C creates, other than collections.
pub(super) fn get_primitive_type() -> Type {
    &(&Type::NIL | &Type::BOOL) | &(&Type::NUMBER | &Type::STRING)
}

impl<Policy: RecoveryPolicy> Solver<'_, Policy> {
    pub fn call_native(&mut self, args: &[Type], analyzer: &FunctionAnalyzer) -> Type {
        if self.global_types.is_none() {
            return Type::ANY;
        }
        if let Some(is_harmless) = self.policy.judge_native_call(self.program, args) {
            if !is_harmless {
                self.abandon_analysis();
            }
            return Type::ANY;
        }
        if self.native_site.is_none() {
            self.add_foreign_values();
        }
        args.iter().for_each(|arg| self.write_location(AbstractLocation::Escaped, arg));
        let escaped = self.read_location(AbstractLocation::Escaped, analyzer);
        let FunctionAnalyzer { dependent, definitions, .. } = *analyzer;
        if self.native_site.is_none_or(|site| site.dependent == dependent || definitions < site.definitions) {
            self.native_site = Some(NativeSite { dependent, definitions, field_count: self.count_fields() });
            escaped.shapes().iter().for_each(|&shape| self.use_escaped_object(shape, &escaped, analyzer));
            self.use_escaped_fields(&escaped, analyzer);
        }
        escaped
    }

    /// C may set any property that the program mentions. Queues the natives if the analysis has met more fields since.
    pub fn revisit_natives(&mut self) {
        if let Some(site) = self.native_site.filter(|site| site.field_count != self.count_fields()) {
            self.invalidate_dependents([site.dependent]);
        }
    }

    fn count_fields(&self) -> usize {
        self.global_types.as_ref().map_or(0, |types| types.list_field_keys().len())
    }

    fn add_foreign_values(&mut self) {
        self.write_location(AbstractLocation::Escaped, &get_primitive_type());
        for data in self.program.shapes().iter().filter(|data| matches!(data.role, Role::Foreign)) {
            if data.shape.kind() != ObjectKind::Array {
                self.write_location(AbstractLocation::Escaped, &Type::from_shape(data.shape));
                for (field, ty) in &data.fields {
                    self.write_location(AbstractLocation::Field(data.shape, *field), ty);
                }
            }
        }
    }

    fn use_escaped_object(&mut self, shape: Shape, escaped: &Type, analyzer: &FunctionAnalyzer) {
        let object = Type::from_shape(shape);
        match shape.kind() {
            ObjectKind::Instance => {
                let overflow = &Type::NIL | &Type::from_kind(ObjectKind::Array);
                self.write_location(AbstractLocation::Field(shape, Field::Overflow), &overflow);
                for method in self.list_methods(shape, analyzer) {
                    let bound = self.bind_method(method, &object);
                    self.write_location(AbstractLocation::Escaped, &bound);
                }
            }
            ObjectKind::List | ObjectKind::Dict => {
                for field in [Field::Items, Field::Keys] {
                    for &array in self.read_location(AbstractLocation::Field(shape, field), analyzer).shapes()
                    {
                        self.share_location(
                            AbstractLocation::Field(array, Field::Element),
                            escaped,
                            analyzer,
                        );
                    }
                }
            }
            ObjectKind::Closure | ObjectKind::BoundMethod | ObjectKind::Class => {
                for arity in self.list_arities(shape, analyzer) {
                    let result =
                        self.call_value(&object, &Type::NIL, &vec![escaped.clone(); arity], analyzer);
                    self.write_location(AbstractLocation::Escaped, &result);
                }
            }
            ObjectKind::String | ObjectKind::Cell | ObjectKind::Array => {}
        }
    }

    fn use_escaped_fields(&mut self, escaped: &Type, analyzer: &FunctionAnalyzer) {
        let fields = self.global_types.iter().flat_map(|types| types.list_field_keys());
        let is_escaped =
            |&(shape, field): &_| matches!(field, Field::Property(_)) && escaped.has_shape(shape);
        for (shape, field) in fields.filter(is_escaped).collect::<Vec<_>>() {
            self.share_location(AbstractLocation::Field(shape, field), escaped, analyzer);
        }
    }

    /// Lets C read `location`, and store `escaped` in it.
    fn share_location(&mut self, location: AbstractLocation, escaped: &Type, analyzer: &FunctionAnalyzer) {
        let contents = &self.read_location(location, analyzer) - &Type::ABSENT;
        self.write_location(AbstractLocation::Escaped, &contents);
        self.write_location(location, escaped);
    }

    /// Returns the methods of `instance`, inherited ones included.
    fn list_methods(&mut self, instance: Shape, analyzer: &FunctionAnalyzer) -> Vec<FuncId> {
        let mut classes = Type::from_shape(self.program.get_instance_class(instance));
        let mut added = classes.clone();
        while !added.shapes().is_empty() {
            added = &self.load_field(&added, Field::Superclass, analyzer) - &(&classes | &Type::NIL);
            classes.union_with(&added);
        }
        let declared = classes.shapes().iter().flat_map(|&class| &self.program.class(class).methods);
        let names: Vec<StringId> = declared.map(|&(name, _)| name).collect();
        let methods = names.into_iter().flat_map(|name| self.resolve_methods(instance, name, analyzer).0);
        methods.map(|method| method.function).collect()
    }

    /// Returns the numbers of arguments with which a call of `callee` may succeed.
    fn list_arities(&mut self, callee: Shape, analyzer: &FunctionAnalyzer) -> Vec<usize> {
        let Role::Class(Class { instance, initializer, .. }) = self.program.shape(callee).role else {
            return vec![self.program.arity(self.program.get_closure_function(callee))];
        };
        let (initializers, _) = self.resolve_methods(instance, initializer, analyzer);
        initializers.iter().map(|method| self.program.arity(method.function)).chain([0]).collect()
    }
}
