//! Generates the declarations that a signature file lacks. Existing text is never modified.

use brolga_abi::layout::Shape;
use brolga_mir::infer::AbstractLocation;
use brolga_mir::{Field, FuncId, StringId};
use brolga_syntax::SourceFile;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::binding::collect_declared_fields;
use super::symbols::SymbolTable;
use crate::model::Model;
use crate::notation::{SignatureFile, SymbolKey, format_tuple};

const INDENT: &str = "  ";
/// A field that is stored externally on at least this many related classes is declared on their common ancestor.
const MIN_CLASSES_TO_HOIST_FIELD: usize = 3;

/// Text to insert at a byte offset of the decoded file.
#[derive(Debug)]
pub struct Insertion {
    pub offset: usize,
    pub text: String,
    /// The number of declarations in `text`.
    pub count: usize,
}

impl Insertion {
    pub fn apply(insertions: &[Insertion], text: &str) -> String {
        let (mut result, mut copied_length) = (String::new(), 0);
        for insertion in insertions {
            result.extend([&text[copied_length..insertion.offset], &insertion.text]);
            copied_length = insertion.offset;
        }
        result + &text[copied_length..]
    }
}

/// The generated lines of one class, or one top-level declaration.
#[derive(Default)]
struct OutputItem {
    /// The source offset of the definition.
    position: u32,
    lines: Vec<String>,
}

/// Returns the insertions in offset order. Symbols come from `inferred_model`, so that generation is idempotent. Types
/// come from `model`, which assumes the file's declarations.
pub fn compute_insertions(
    inferred_model: &Model,
    model: &Model,
    file: &SignatureFile,
    source: &SourceFile,
) -> Vec<Insertion> {
    let symbols = SymbolTable::new(inferred_model);
    let spans = model.collect_class_spans();
    let mut classes: IndexMap<&str, OutputItem> = (model.classes.by_name.iter())
        .map(|(&name, classes)| (name, OutputItem { position: spans[&classes[0]].start, lines: Vec::new() }))
        .collect();
    let mut items = render_new_globals(model, &symbols, file);
    for (SymbolKey { class, name }, locations) in find_undeclared_fields(inferred_model, &symbols, file) {
        classes[class.unwrap_or_default().as_str()]
            .lines
            .push(format!("{name}: {}", model.describe_locations(&locations)));
    }
    let functions = file.declarations.iter().filter(|declaration| declaration.parameters.is_some());
    let declared: FxHashSet<&SymbolKey> = functions.map(|declaration| &declaration.key).collect();
    for (key, functions) in symbols.functions.iter().filter(|(key, _)| !declared.contains(key)) {
        let span = model.program.functions[functions[0]].span;
        let lines = render_function(model, key, functions);
        match &key.class {
            Some(class) => classes[class.as_str()].lines.extend(lines),
            None => {
                let keyword = if model.sources.slice(span).starts_with("proc") { "proc" } else { "fun" };
                items.extend(lines.map(|line| OutputItem {
                    position: span.start,
                    lines: vec![format!("{keyword} {line}")],
                }));
            }
        }
    }

    let mut insertions = Vec::new();
    for block in &file.classes {
        let new_members =
            classes.swap_remove(block.name.text.as_str()).filter(|class| !class.lines.is_empty());
        insertions.extend(new_members.map(|class| {
            insert_before_brace(source, source.get_range(block.closing_brace).start, &class.lines)
        }));
    }
    items.extend(classes.into_iter().map(|(name, members)| render_class(inferred_model, name, members)));
    items.sort_by_key(|item| item.position);
    insertions.extend((!items.is_empty()).then(|| insert_at_end(&source.text, &items)));
    insertions
}

/// Returns declarations for the undeclared globals, excluding the names of functions and classes.
fn render_new_globals(model: &Model, symbols: &SymbolTable, file: &SignatureFile) -> Vec<OutputItem> {
    let keys = file.declarations.iter().map(|declaration| &declaration.key).chain(symbols.functions.keys());
    let declared_names: FxHashSet<&str> =
        keys.filter(|key| key.class.is_none()).map(|key| key.name.as_str()).collect();
    let is_new = |name: &str| !declared_names.contains(name) && model.classes.find_by_name(name).is_empty();
    let undeclared = symbols.globals.iter().filter(|(name, _)| is_new(name));
    undeclared
        .map(|(name, &global)| OutputItem {
            position: model.program.globals[global].span.start,
            lines: vec![format!(
                "var {name}: {}",
                model.describe_locations(&[AbstractLocation::Global(global)])
            )],
        })
        .collect()
}

/// Returns each undeclared field with its locations. A field is assigned to the topmost class that has it.
fn find_undeclared_fields(
    model: &Model,
    symbols: &SymbolTable,
    file: &SignatureFile,
) -> Vec<(SymbolKey, Vec<AbstractLocation>)> {
    let mut declared = collect_declared_fields(file);
    let mut owners = IndexMap::<StringId, IndexSet<Shape>>::new();
    for location in model.iter_written_locations() {
        let AbstractLocation::Field(instance, Field::Property(name)) = location else { continue };
        let (class, text) = (model.program.get_instance_class(instance), model.program.text(name));
        let ancestors = model.classes.collect_ancestors(class);
        if !ancestors.iter().any(|&ancestor| declared.contains(&(model.classes.get_name(ancestor), text))) {
            let owner = ancestors.into_iter().rfind(|&ancestor| symbols.has_field(ancestor, name));
            owners.entry(name).or_default().insert(owner.unwrap_or(class));
        }
    }
    let mut undeclared = IndexSet::new();
    for (name, owners) in owners {
        let (own_setters, externally_set): (Vec<Shape>, Vec<Shape>) =
            owners.iter().partition(|&&owner| symbols.is_set_by_own_method(owner, name));
        let common_owner = model
            .classes
            .find_common_ancestor(&externally_set)
            .filter(|_| externally_set.len() >= MIN_CLASSES_TO_HOIST_FIELD);
        let owners = own_setters
            .into_iter()
            .chain(common_owner.map_or(externally_set, |common_owner| vec![common_owner]));
        undeclared.extend(owners.map(|owner| (model.classes.get_name(owner), name)));
    }
    let key = |class: &str, name| SymbolKey {
        class: Some(class.to_owned()),
        name: model.program.text(name).to_owned(),
    };
    declared.extend(undeclared.iter().map(|&(class, name)| (class, model.program.text(name))));
    undeclared
        .into_iter()
        .map(|(class, name)| {
            let subclasses =
                symbols.find_inheriting_classes(class, model.program.text(name), &declared).into_iter();
            (
                key(class, name),
                subclasses.map(|subclass| symbols.get_field_location(subclass, name)).collect(),
            )
        })
        .collect()
}

/// Returns one declaration for each distinct arity in `functions`.
fn render_function(model: &Model, key: &SymbolKey, functions: &[FuncId]) -> impl Iterator<Item = String> {
    let mut by_arity = IndexMap::<usize, Vec<FuncId>>::new();
    for &function in functions {
        by_arity.entry(model.get_parameter_locations(function).len()).or_default().push(function);
    }
    let is_initializer =
        |class: &Shape| model.program.text(model.program.class(*class).initializer) == key.name;
    let has_result =
        !key.class.iter().flat_map(|class| model.classes.find_by_name(class)).any(is_initializer);
    by_arity.into_iter().map(move |(arity, functions)| {
        let parameters = format_tuple((0..arity).map(|index| {
            let locations: Vec<AbstractLocation> = functions
                .iter()
                .filter_map(|&function| model.get_parameter_locations(function).nth(index))
                .collect();
            format!(
                "{}: {}",
                model.find_parameter_name(locations[0]).unwrap_or("_"),
                model.describe_locations(&locations)
            )
        }));
        let results: Vec<AbstractLocation> = functions.into_iter().map(AbstractLocation::Result).collect();
        let result =
            if has_result { format!(" -> {}", model.describe_results(&results)) } else { String::new() };
        format!("{}{parameters}{result}", key.name)
    })
}

fn render_class(model: &Model, name: &str, members: OutputItem) -> OutputItem {
    let superclasses =
        model.classes.find_by_name(name).iter().flat_map(|&class| model.classes.get_superclasses(class));
    let superclasses: IndexSet<&str> = superclasses.map(|class| model.classes.get_name(class)).collect();
    let parent = if superclasses.len() == 1 { format!(" < {}", superclasses[0]) } else { String::new() };
    if members.lines.is_empty() {
        return OutputItem { lines: vec![format!("class {name}{parent} {{}}")], ..members };
    }
    let mut lines = vec![format!("class {name}{parent} {{")];
    lines.extend(members.lines.iter().map(|line| format!("{INDENT}{line}")));
    lines.push("}".to_owned());
    OutputItem { lines, ..members }
}

fn insert_before_brace(source: &SourceFile, brace: usize, lines: &[String]) -> Insertion {
    let before = source.text[..brace].trim_end_matches([' ', '\t']);
    let (offset, start) = if before.ends_with('\n') { (before.len(), "") } else { (brace, "\n") };
    let text = lines.iter().fold(start.to_owned(), |text, line| text + INDENT + line + "\n");
    Insertion { offset, text, count: lines.len() }
}

fn insert_at_end(existing: &str, items: &[OutputItem]) -> Insertion {
    let mut text = if existing.is_empty() || existing.ends_with('\n') { "" } else { "\n" }.to_owned();
    let mut needs_blank_line = !existing.is_empty() && !existing.ends_with("\n\n");
    for (index, item) in items.iter().enumerate() {
        let is_block = item.lines.len() > 1;
        if needs_blank_line || is_block && index > 0 {
            text.push('\n');
        }
        text.extend(item.lines.iter().flat_map(|line| [line, "\n"]));
        needs_blank_line = is_block;
    }
    let count = items.iter().map(|item| (item.lines.len() - 1).max(1)).sum();
    Insertion { offset: existing.len(), text, count }
}
