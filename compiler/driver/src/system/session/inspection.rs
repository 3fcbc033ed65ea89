//! Reads a session's globals between inputs, without running any code.

use std::collections::BTreeMap;

use brolga_abi::layout::ObjectKind;
use brolga_frontends::GlobalBinding;
use brolga_runtime::is_interrupt_pending;
use brolga_runtime::observe::ValueRef;

use super::Session;
use crate::system::result_format::format_result;

/// One step from a value to its child.
pub enum Selector<'a> {
    Field(&'a str),
    /// A list index or a numeric key.
    Number(f64),
    String(&'a str),
}

impl Session {
    /// Makes later inputs show the fields and elements of their results, and quote strings.
    pub fn enable_result_inspection(&mut self) {
        self.state.jit.set_result_formatter(format_result);
    }

    /// Returns the names of the fields and methods of the value that `path` selects in the global `name`. Returns `None`
    /// if there is no such value.
    pub fn list_members(&self, name: &str, path: &[Selector]) -> Option<Vec<&str>> {
        let paused = self.state.jit.as_paused();
        let mut bindings =
            self.frontend.list_globals().into_iter().filter(|&(candidate, _)| candidate == name);
        let root = bindings.find_map(|(_, binding)| self.read_binding(binding))?;
        let value = path.iter().try_fold(root, |object, selector| match *selector {
            Selector::Field(field) => paused
                .list_fields(object)
                .into_iter()
                .find(|&(name, _)| paused.get_name(name) == field)
                .map(|(_, value)| value),
            Selector::Number(index) if object.kind() == Some(ObjectKind::List) => {
                paused.get_element(object, index as usize).filter(|_| index.fract() == 0.0)
            }
            Selector::Number(key) => paused.find_entry(object, ValueRef::from_number(key)),
            Selector::String(key) => paused.find_string_entry(object, key),
        })?;
        let fields = paused.list_fields(value).into_iter().map(|(name, _)| name);
        let members = fields.chain(paused.list_method_names(value)).map(|name| paused.get_name(name));
        let builtin_methods = value.kind().map(|kind| self.language.frontend.list_builtin_methods(kind));
        Some(members.chain(builtin_methods.unwrap_or_default()).collect())
    }

    /// Returns the names of the methods of strings.
    pub fn list_string_methods(&self) -> Vec<&'static str> {
        self.language.frontend.list_builtin_methods(ObjectKind::String)
    }

    /// Returns the type of each defined global, by name. An interrupt cuts the list short.
    pub fn list_global_types(&self) -> BTreeMap<&str, String> {
        let mut types = BTreeMap::new();
        for (name, binding) in
            self.frontend.list_globals().into_iter().take_while(|_| !is_interrupt_pending())
        {
            if !types.contains_key(name) {
                types.extend(self.describe_type(name, binding).map(|type_name| (name, type_name)));
            }
        }
        types
    }

    fn read_binding(&self, binding: GlobalBinding) -> Option<ValueRef<'_>> {
        let GlobalBinding::Variable(global) = binding else { return None };
        self.state.jit.read_global(global)
    }

    /// Returns the type of the global `name`, unless it is undefined. Only a function or a collection needs inference.
    fn describe_type(&self, name: &str, binding: GlobalBinding) -> Option<String> {
        let infer_or =
            |kind_name: &str| self.infer_type(name, &mut |_, _| {}).unwrap_or_else(|| kind_name.to_owned());
        let value = match binding {
            GlobalBinding::Function => return Some(infer_or("Function")),
            GlobalBinding::NumericFunction { arity } => {
                return Some(format!("({}) -> Number", vec!["Number"; arity].join(", ")));
            }
            GlobalBinding::Variable(_) => self.read_binding(binding)?,
        };
        let paused = self.state.jit.as_paused();
        Some(match value.kind() {
            None if value.as_number().is_some() => "Number".to_owned(),
            None if value.as_bool().is_some() => "Bool".to_owned(),
            None => self.language.frontend.typing()?.nil.to_owned(),
            Some(ObjectKind::String) => "String".to_owned(),
            Some(ObjectKind::Instance) => paused.get_class_name(value)?.to_owned(),
            Some(ObjectKind::Class) => format!("Class<{}>", paused.format_scalar(value)?),
            Some(ObjectKind::List) => infer_or("List"),
            Some(ObjectKind::Dict) => {
                infer_or(if paused.dialect().has_string_keys() { "Dict" } else { "Map" })
            }
            Some(_) => infer_or("Function"),
        })
    }
}
