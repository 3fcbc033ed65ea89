//! Resolves each declaration of a signature file to abstract locations, and reports stale declarations.

use brolga_mir::FuncId;
use brolga_mir::infer::AbstractLocation;
use brolga_syntax::Diagnostic;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::symbols::{DeclaredFields, SymbolTable};
use crate::model::Model;
use crate::notation::{Annotation, ClassBlock, Declaration, Name, SignatureFile, SymbolKey};
use crate::overloads::MAX_ALTERNATIVES;

/// A declared type, and the locations that must conform to it.
pub struct DeclaredSlot<'m> {
    pub locations: Vec<AbstractLocation>,
    pub annotation: &'m Annotation,
    /// The name of the value in error messages.
    pub description: String,
}

pub struct Binding<'m> {
    pub model: &'m Model<'m>,
    pub slots: Vec<DeclaredSlot<'m>>,
    /// A function with several declarations is overloaded, and has no slots for its parameters.
    pub functions: IndexMap<FuncId, Vec<&'m Declaration>>,
    /// The errors in the signature file itself.
    pub errors: Vec<Diagnostic>,
    symbols: SymbolTable<'m>,
}

impl<'m> Binding<'m> {
    pub fn resolve(model: &'m Model, file: &'m SignatureFile) -> Binding<'m> {
        let (slots, functions, errors) = Default::default();
        let mut binding = Binding { model, slots, functions, errors, symbols: SymbolTable::new(model) };
        file.class_uses.iter().for_each(|name| binding.check_type_name(name));
        file.classes.iter().for_each(|block| binding.check_class(block));

        let fields = collect_declared_fields(file);
        let mut variables = FxHashMap::default();
        let mut functions = IndexMap::<(&SymbolKey, usize), Vec<&Declaration>>::new();
        for declaration in &file.declarations {
            let Declaration { key, span, parameters, .. } = declaration;
            if key.class.as_ref().is_some_and(|class| model.classes.find_by_name(class).is_empty()) {
                continue;
            }
            if let Some(parameters) = parameters {
                functions.entry((key, parameters.len())).or_default().push(declaration);
            } else if let Some(first) = variables.insert(key, *span) {
                let error = Diagnostic::error(*span, format!("'{key}' is declared twice."));
                binding.errors.push(error.with_label(first, "it is first declared here"));
            } else if let Some(class) = &key.class {
                binding.bind_field(class, declaration, &fields);
            } else {
                binding.bind_global(declaration);
            }
        }
        for ((key, arity), alternatives) in functions {
            binding.bind_function(key, arity, alternatives);
        }
        binding
    }

    fn suggest_class(&self, name: &str, extra_candidates: &[&'m str]) -> String {
        self.model
            .spell_checker
            .suggest_name(name, self.model.classes.by_name.keys().chain(extra_candidates).copied())
    }

    fn check_type_name(&mut self, Name { text, span }: &Name) {
        if self.model.classes.find_by_name(text).is_empty() {
            let suggestion = match text.as_str() {
                "List" | "Dict" => format!(" Give the type of its elements, as in {text}<Number>."),
                "Map" => " Give the types of its keys and values, as in Map<String, Number>.".to_owned(),
                "Boolean" => " Did you mean 'Bool'?".to_owned(),
                _ => self.suggest_class(
                    text,
                    &["Any", "Bool", "Function", "Number", "String", self.model.typing.nil],
                ),
            };
            self.errors.push(Diagnostic::error(*span, format!("Unknown type '{text}'.{suggestion}")));
        }
    }

    fn check_class(&mut self, ClassBlock { name, superclass, .. }: &ClassBlock) {
        let classes = &self.model.classes;
        let matching_classes = classes.find_by_name(&name.text);
        let may_inherit = |superclass: &Name| {
            matching_classes.iter().any(|&class| {
                !classes.are_ancestors_known(class)
                    || classes
                        .get_superclasses(class)
                        .any(|parent| classes.get_name(parent) == superclass.text)
            })
        };
        if matching_classes.is_empty() {
            let suggestion = self.suggest_class(&name.text, &[]);
            let message = format!("Stale signature: the program has no class '{}'.{suggestion}", name.text);
            self.errors.push(Diagnostic::error(name.span, message));
        } else if let Some(superclass) = superclass.as_ref().filter(|superclass| !may_inherit(superclass)) {
            let message = format!("The superclass of '{}' is not '{}'.", name.text, superclass.text);
            let error = Diagnostic::error(superclass.span, message);
            self.errors.push(
                error
                    .with_label(self.model.collect_class_spans()[&matching_classes[0]], "it is defined here"),
            );
        }
    }

    fn report_stale(&mut self, declaration: &Declaration, kind: &str, suggestion: String) {
        let message =
            format!("Stale signature: the program has no {kind} '{}'.{suggestion}", declaration.key);
        self.errors.push(Diagnostic::error(declaration.span, message));
    }

    fn bind_global(&mut self, declaration: &'m Declaration) {
        let Declaration { key, annotation, .. } = declaration;
        let Some(&global) = self.symbols.globals.get(key.name.as_str()) else {
            return self.report_stale(
                declaration,
                "global",
                self.model.spell_checker.suggest_name(&key.name, self.symbols.globals.keys().copied()),
            );
        };
        self.slots.push(DeclaredSlot {
            locations: vec![AbstractLocation::Global(global)],
            annotation,
            description: format!("value for '{key}'"),
        });
    }

    fn bind_field(&mut self, class: &str, declaration: &'m Declaration, declared: &DeclaredFields) {
        let (Declaration { key, annotation, .. }, symbols) = (declaration, &self.symbols);
        let classes = &self.model.classes;
        let mut related_classes = classes.collect_descendants(classes.find_by_name(class));
        related_classes
            .extend(classes.find_by_name(class).iter().flat_map(|&class| classes.collect_ancestors(class)));
        let is_set = |name| related_classes.iter().any(|&class| symbols.has_field(class, name));
        let Some(&name) = symbols.properties.get(key.name.as_str()).filter(|&&name| is_set(name)) else {
            let candidates =
                symbols.properties.iter().filter(|(_, name)| is_set(**name)).map(|(text, _)| *text);
            return self.report_stale(
                declaration,
                "field",
                self.model.spell_checker.suggest_name(&key.name, candidates),
            );
        };
        let subclasses = symbols.find_inheriting_classes(class, &key.name, declared).into_iter();
        let locations = subclasses.map(|subclass| symbols.get_field_location(subclass, name)).collect();
        self.slots.push(DeclaredSlot { locations, annotation, description: format!("value for '{key}'") });
    }

    fn bind_function(&mut self, key: &SymbolKey, arity: usize, alternatives: Vec<&'m Declaration>) {
        let (model, first) = (self.model, alternatives[0]);
        let Some(definitions) = self.symbols.functions.get(key) else {
            let others = self.symbols.functions.keys().filter(|other| other.class == key.class);
            let suggestion =
                self.model.spell_checker.suggest_name(&key.name, others.map(|other| other.name.as_str()));
            return self.report_stale(
                first,
                if key.class.is_some() { "method" } else { "function" },
                suggestion,
            );
        };
        let functions: Vec<FuncId> = definitions
            .iter()
            .copied()
            .filter(|&function| model.get_parameter_locations(function).len() == arity)
            .collect();
        if functions.is_empty() {
            let actual = model.get_parameter_locations(definitions[0]).len();
            let plural = if actual == 1 { "" } else { "s" };
            let message = format!("'{key}' has {actual} parameter{plural}, but its signature has {arity}.");
            let error = Diagnostic::error(first.span, message);
            return self
                .errors
                .push(error.with_label(model.get_header_span(definitions[0]), "it is defined here"));
        }
        if let Some(excess) = alternatives.get(MAX_ALTERNATIVES) {
            let message = format!("'{key}' has more than {MAX_ALTERNATIVES} signatures.");
            return self.errors.push(Diagnostic::error(excess.span, message));
        }
        for (index, declaration) in
            alternatives.iter().enumerate().filter(|(_, alternative)| alternative.has_result())
        {
            let get_specialization = |&function: &FuncId| match alternatives.len() {
                1 => Some(function),
                _ => model.get_overload_copies(function).get(index).copied(),
            };
            let locations =
                functions.iter().filter_map(get_specialization).map(AbstractLocation::Result).collect();
            self.slots.push(DeclaredSlot {
                locations,
                annotation: &declaration.annotation,
                description: format!("result of '{key}'"),
            });
        }
        for (index, annotation) in
            first.parameters.iter().flatten().enumerate().filter(|_| alternatives.len() == 1)
        {
            let locations: Vec<AbstractLocation> = functions
                .iter()
                .filter_map(|&function| model.get_parameter_locations(function).nth(index))
                .collect();
            let description = format!(
                "argument '{}' of '{key}'",
                model.find_parameter_name(locations[0]).unwrap_or_default()
            );
            self.slots.push(DeclaredSlot { locations, annotation, description });
        }
        self.functions.extend(functions.into_iter().map(|function| (function, alternatives.clone())));
    }
}

pub fn collect_declared_fields(file: &SignatureFile) -> DeclaredFields<'_> {
    let variables = file.declarations.iter().filter(|declaration| declaration.parameters.is_none());
    variables
        .filter_map(|declaration| Some((declaration.key.class.as_deref()?, declaration.key.name.as_str())))
        .collect()
}
