//! Help lines for run-time errors: the replacement of a foreign name, a similar name, or the extension that is off.

use brolga_abi::layout::ObjectKind;
use brolga_abi::message::{Hint, OperandPattern, attach_label, attach_property_label};
use brolga_mir::{GlobalId, StringId, Type};
use brolga_syntax::SpellChecker;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use super::classes::INSTANCE_SUFFIX;
use super::foreign_names::*;
use super::library::{LibraryItem, MODULES, get_method_receivers, list_method_names};
use crate::Standard;
use crate::library::{OPERANDS_LABEL, VALUE_LABEL};

pub const INVALID_ADDITION: &str = "Operands must be two numbers or two strings.";
pub const INVALID_FIELD_RECEIVER: &str = "Only instances have fields.";

const DISABLED_EXTENSION: &str = "an extension, which '--std book' turns off";

/// The kinds of value that have built-in methods, with the name that stands for one in a help line.
const RECEIVERS: [(ObjectKind, OperandPattern, Replacements, &str); 3] = [
    (ObjectKind::List, OperandPattern::List, LIST_PROPERTIES, "list"),
    (ObjectKind::Dict, OperandPattern::Dict, MAP_PROPERTIES, "map"),
    (ObjectKind::String, OperandPattern::String, STRING_PROPERTIES, "string"),
];

#[derive(Default)]
pub struct HintState {
    /// The fields that any script so far assigns, and the methods that it declares.
    defined_properties: FxHashSet<String>,
    /// For each property that the current script reads, the template of the error for an invalid receiver.
    receiver_templates: FxHashMap<StringId, StringId>,
    /// For each global that the current script uses, the template of the error if it is undefined.
    global_templates: FxHashMap<GlobalId, StringId>,
    spell_checker: SpellChecker,
}

impl Lowering<'_> {
    /// Adds the hints that depend on no name. This must precede the lowering of each script.
    pub(super) fn initialize_hints(&mut self) {
        let mut defined_properties = std::mem::take(&mut self.globals.hints.defined_properties);
        let names = self.resolution.assigned_properties.iter().chain(&self.resolution.method_names);
        defined_properties.extend(names.map(|&name| name.to_owned()));
        self.globals.hints = HintState { defined_properties, ..HintState::default() };

        let addition = attach_label(INVALID_ADDITION, OPERANDS_LABEL);
        let conversion = match self.globals.standard {
            Standard::Extended => {
                "write a template string such as `n = ${n}`, or call 'str(value)'".to_owned()
            }
            Standard::Book => format!("'str(value)' is {DISABLED_EXTENSION}"),
        };
        self.add_hint(
            &addition,
            OperandPattern::String,
            format!("'+' does not convert to a string; {conversion}"),
        );
        let assignment = attach_label(INVALID_FIELD_RECEIVER, VALUE_LABEL);
        self.add_hint(
            &assignment,
            OperandPattern::Dict,
            "to set an entry, write 'map[\"key\"] = value'".to_owned(),
        );
    }

    /// Returns the template of the error for a use of the global `name` while it is undefined.
    pub(super) fn intern_undefined_global_error(&mut self, name: &str) -> StringId {
        let key = self.globals.get_id(name);
        if let Some(&template) = self.globals.hints.global_templates.get(&key) {
            return template;
        }
        let template = format!("Undefined variable '{name}'.");
        if self.program.globals[key].debug_type.is_none()
            && let Some(help) = self.find_global_help(name)
        {
            self.add_hint(&template, OperandPattern::Any, help);
        }
        *self.globals.hints.global_templates.entry(key).or_insert(self.program.intern(&template))
    }

    fn find_global_help(&self, name: &str) -> Option<String> {
        if matches!(name, "break" | "continue") {
            return Some(match self.globals.standard {
                Standard::Extended => format!("'{name};' needs an enclosing loop in the same function"),
                Standard::Book => format!("'{name};' is {DISABLED_EXTENSION}"),
            });
        }
        if LibraryItem::list_all(Standard::Extended).any(|item| item.name() == name) {
            return (self.globals.standard == Standard::Book)
                .then(|| format!("'{name}' is {DISABLED_EXTENSION}"));
        }
        if let Some(code) = find_replacement(BOOK_GLOBALS, name) {
            return Some(format!("write '{code}'"));
        }
        let find_member = || {
            let module = MODULES.iter().find(|module| module.find_member(name).is_some())?;
            Some(format!("{}.{name}", module.name))
        };
        let find_method = || {
            let (.., receiver) = RECEIVERS.into_iter().find(|(kind, ..)| has_method(*kind, name))?;
            Some(format!("{receiver}.{name}(...)"))
        };
        let code = find_replacement(EXTENSION_GLOBALS, name)
            .map(str::to_owned)
            .or_else(find_member)
            .or_else(find_method);
        // The checker's own message suggests a name.
        let suggest_variable = || {
            let locals = self.slots.keys().map(|&id| self.resolution.bindings[id].name.text);
            let candidates = self.globals.declared_names().chain(locals);
            self.suggest_name(name, candidates).filter(|_| !self.program.is_for_checker)
        };
        code.map(|code| self.suggest_extension(&code)).or_else(suggest_variable)
    }

    /// Returns the template of the error for reading the property `name` of a value that is not an instance.
    pub(super) fn intern_invalid_receiver_error(&mut self, name: &str) -> StringId {
        let key = self.program.intern(name);
        if let Some(&template) = self.globals.hints.receiver_templates.get(&key) {
            return template;
        }
        let template = attach_property_label("Only instances have properties.", name);
        self.add_builtin_property_hints(&template, name);
        self.add_instance_property_hints(name);
        *self.globals.hints.receiver_templates.entry(key).or_insert(self.program.intern(&template))
    }

    /// Returns true if neither the program nor the library has a field or method called `name`.
    fn is_unknown_property(&self, name: &str) -> bool {
        !self.globals.hints.defined_properties.contains(name) && get_method_receivers(name).is_never()
    }

    fn add_builtin_property_hints(&mut self, template: &str, name: &str) {
        let is_book = self.globals.standard == Standard::Book;
        if let Some(code) = find_replacement(VALUE_PROPERTIES, name) {
            return self.add_hint(template, OperandPattern::Any, self.suggest_extension(code));
        }
        for (kind, pattern, replacements, _) in RECEIVERS {
            let help = if let Some(code) = find_replacement(replacements, name) {
                Some(self.suggest_extension(code))
            } else if is_book {
                has_method(kind, name).then(|| format!("the method '{name}' is {DISABLED_EXTENSION}"))
            } else if self.is_unknown_property(name) {
                let read_entry = || format!("to read an entry, write 'map[\"{name}\"]'");
                self.suggest_name(name, list_method_names(kind))
                    .or_else(|| (kind == ObjectKind::Dict).then(read_entry))
            } else {
                None
            };
            if let Some(help) = help {
                self.add_hint(template, pattern, help);
            }
        }
    }

    /// Adds the hints for an instance, a superclass or a module that lacks the property `name`.
    pub(super) fn add_instance_property_hints(&mut self, name: &str) {
        // The checker's own message suggests a name.
        let may_suggest = self.is_unknown_property(name) && !self.program.is_for_checker;
        let defined = self.globals.hints.defined_properties.iter().map(String::as_str);
        let suggestion = may_suggest.then(|| self.suggest_name(name, defined)).flatten();
        let mut hints = Vec::from_iter(suggestion.map(|help| (OperandPattern::Any, help)));
        for module in MODULES.iter().filter(|module| module.find_member(name).is_none()) {
            let table = MODULE_PROPERTIES.iter().find(|(module_name, _)| *module_name == module.name);
            let code = table.and_then(|(_, replacements)| find_replacement(replacements, name));
            let suggest_member = || self.suggest_name(name, module.list_members().map(|(member, _)| member));
            let help =
                code.map(|code| self.suggest_extension(code)).or_else(|| may_suggest.then(suggest_member)?);
            hints.extend(
                help.map(|help| (OperandPattern::Object([module.name, INSTANCE_SUFFIX].concat()), help)),
            );
        }
        for (pattern, help) in hints {
            self.add_hint(&self.program.dialect.format_undefined_property(name), pattern, help);
        }
    }

    /// Returns the help line that suggests `code`, which uses an extension.
    fn suggest_extension(&self, code: &str) -> String {
        match self.globals.standard {
            Standard::Extended => format!("write '{code}'"),
            Standard::Book => format!("'{code}' is {DISABLED_EXTENSION}"),
        }
    }

    fn suggest_name<'a>(&self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
        let similar = self.globals.hints.spell_checker.find_similar_name(name, candidates)?;
        Some(format!("did you mean '{similar}'?"))
    }

    fn add_hint(&mut self, template: &str, operand: OperandPattern, help: String) {
        self.program.hints.insert(Hint { template: template.to_owned(), operand, help });
    }
}

fn has_method(receiver: ObjectKind, name: &str) -> bool {
    get_method_receivers(name).overlaps(&Type::from_kind(receiver))
}
