//! Lox programs that test the assumptions of type inference.
//!
//! Every variable, field and function has an intended [`ValueType`], which a fraction of the expressions violate. The
//! fraction varies by program, so that some are fully typed and others defeat inference.

mod base_cases;
pub mod book;
mod collection_loops;
mod conditional_closures;
mod constructors;
mod declarations;
mod expressions;
mod extended_expressions;
mod extended_statements;
mod generic_containers;
mod int_loops;
mod kernel_syntax;
mod nested_recurrences;
mod patterns;
mod statements;

use fastrand::Rng;

use super::RandomChoice;
use super::kernels::{Kernels, RecordSyntax, generate_kernels};
use crate::Feature;
use crate::generate::index_loops::generate_index_loops;
use crate::generate::stored_integers::generate_stored_integers;
use crate::program_tree::{Node, ProgramTree};

const SIGNATURE_COUNT: usize = 4;
/// The other programs use only the book's language.
const PERCENT_EXTENDED: u32 = 70;
/// `fuel` bounds recursion. A call of `identity` outside loops is not inlined, so it hides a constant from the optimiser.
const PRELUDE: &[&str] = &["var fuel = 40;", "class Blank {}", "fun identity(value) { return value; }"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum ValueType {
    Number,
    String,
    Bool,
    Object,
    ObjectOrNil,
    /// Any callable with the signature at this index.
    Function(usize),
    Class,
    Any,
    List(MemberType),
    /// The types of the keys and of the values.
    Map(MemberType, MemberType),
}

/// The type of a collection's elements, keys or values.
#[derive(Clone, Copy, PartialEq, Eq)]
enum MemberType {
    Number,
    String,
    Object,
    NumberList,
    Any,
}

impl MemberType {
    fn to_value_type(self) -> ValueType {
        match self {
            MemberType::Number => ValueType::Number,
            MemberType::String => ValueType::String,
            MemberType::Object => ValueType::Object,
            MemberType::NumberList => ValueType::List(MemberType::Number),
            MemberType::Any => ValueType::Any,
        }
    }
}

/// Returns few types, so that the variables of a program often have the type that an expression needs.
fn choose_collection_types(random: &mut Rng) -> Vec<ValueType> {
    use MemberType::*;
    let mut choose_member =
        || random.choose_from(&[Number, Number, String, String, Object, NumberList, Any, Any]);
    vec![
        ValueType::List(Number),
        ValueType::List(choose_member()),
        ValueType::Map(choose_member(), choose_member()),
    ]
}

#[derive(Clone)]
struct Signature {
    parameters: Vec<ValueType>,
    result: ValueType,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: ValueType,
    is_assignable: bool,
}

/// The properties of the function being generated.
#[derive(Clone, Copy, Default)]
struct FunctionContext {
    /// `None` in the script and in initialisers.
    result: Option<ValueType>,
    has_this: bool,
    has_super: bool,
    /// Method N mostly calls methods below N, so that unbounded recursion is rare.
    method: Option<usize>,
    is_in_loop: bool,
}

struct Generator<'a> {
    random: &'a mut Rng,
    /// The last feature of the book's language that the program may use. `None` also allows the extensions.
    subset: Option<Feature>,
    /// The probability, per thousand, that an expression has the wrong type.
    type_error_rate: u32,
    /// The probability, in percent, that a class lacks a field or a method.
    omission_rate: u32,
    statement_weights: Vec<(u32, statements::StatementForm)>,
    /// Empty if the program uses only the book's language.
    collection_types: Vec<ValueType>,
    signatures: Vec<Signature>,
    /// The types of the fields `x0`, `x1` and so on.
    fields: Vec<ValueType>,
    /// The signatures of the methods `m0`, `m1` and so on.
    methods: Vec<usize>,
    initializer: Vec<ValueType>,
    variables: Vec<Variable>,
    /// Where the innermost scope starts in `variables`.
    scope_start: usize,
    nesting: usize,
    context: FunctionContext,
    name_count: usize,
    statement_budget: usize,
    /// The functions from two numbers to a number that expressions may call.
    kernel_names: Vec<String>,
    record_syntax: &'static RecordSyntax,
}

pub fn generate_draft(random: &mut Rng) -> ProgramTree {
    let kernels = generate_kernels(random, &kernel_syntax::SYNTAX);
    let mut generator = Generator::new(random, &kernels, None);
    let mut script = ProgramTree::from_required_lines(PRELUDE);
    script.nodes.extend(kernels.definitions.nodes);
    if let Some(block) = kernels.script {
        let statements = block.into_statements(kernel_syntax::format_declaration);
        let has_globals = generator.random.flip_percent(25);
        script.nodes.extend(if has_globals {
            statements.nodes
        } else {
            vec![Node::with_body("{", statements).close_with("}")]
        });
    }
    if generator.random.flip_percent(25) {
        generator.generate_recursive_constructors(&mut script);
    }
    if generator.random.flip_percent(35) {
        generator.generate_generic_containers(&mut script);
    }
    if generator.random.flip_percent(30) {
        generator.generate_nested_recurrence(&mut script);
    }
    if generator.random.flip_percent(20) {
        generator.generate_base_cases(&mut script);
    }
    generator.generate_global_redefinition(5, &mut script);
    let is_wrapped = generator.random.flip_percent(30);
    generator.nesting = is_wrapped.into();
    let mut body = generator.generate_script();
    if !generator.collection_types.is_empty() {
        let (random, syntax) = (&mut *generator.random, &kernel_syntax::LIST_SYNTAX);
        let index_loops = generate_index_loops(random, syntax);
        let stored_integers =
            random.bool().then(|| generate_stored_integers(random, syntax, &kernel_syntax::STORAGE_SYNTAX));
        for [definitions, calls] in [index_loops].into_iter().chain(stored_integers) {
            script.nodes.extend(definitions.nodes);
            body.nodes.splice(0..0, calls.nodes);
        }
    }
    body.nodes.extend(kernels.calls.nodes);
    if is_wrapped {
        script.push(Node::with_body("fun main() {", body).close_with("}"));
        script.push(Node::new("main();").mark_required());
    } else {
        script.nodes.extend(body.nodes);
    }
    // A redefinition after the uses must not affect them.
    generator.generate_global_redefinition(20, &mut script);
    script
}

impl Generator<'_> {
    fn new<'a>(random: &'a mut Rng, kernels: &Kernels, subset: Option<Feature>) -> Generator<'a> {
        let is_extended = subset.is_none() && random.flip_percent(PERCENT_EXTENDED);
        let mut generator = Generator {
            collection_types: if is_extended { choose_collection_types(random) } else { Vec::new() },
            type_error_rate: random.choose_from(&[0, 0, 5, 20, 80]),
            omission_rate: random.choose_from(&[0, 0, 5, 20]),
            statement_weights: statements::choose_weights(random, is_extended, subset),
            statement_budget: random.choose_from(&[20, 50, 120]),
            methods: (0..random.usize(1..4)).map(|_| random.usize(..SIGNATURE_COUNT)).collect(),
            random,
            subset,
            signatures: Vec::new(),
            fields: vec![ValueType::Number, ValueType::ObjectOrNil],
            initializer: Vec::new(),
            variables: Vec::new(),
            scope_start: 0,
            nesting: 0,
            context: FunctionContext::default(),
            name_count: 0,
            kernel_names: kernels.exported_names.clone(),
            record_syntax: kernels.record_syntax.expect("Lox has records"),
        };
        // A signature refers only to earlier ones, so that generating a function of any type terminates.
        for index in 0..SIGNATURE_COUNT {
            let parameters = generator.choose_types(0..4, index);
            let result = generator.choose_type_with_signatures(index);
            generator.signatures.push(Signature { parameters, result });
        }
        let more_fields = generator.choose_types(0..4, SIGNATURE_COUNT);
        generator.fields.extend(more_fields);
        generator.initializer = generator.choose_types(0..3, SIGNATURE_COUNT);
        // Constructing an object must not need another object.
        generator.initializer.retain(|&ty| {
            let (key, element) = ty.get_member_types();
            ![ty, key, element].contains(&ValueType::Object)
        });
        if !generator.has_feature(Feature::Methods) {
            generator.initializer.clear();
        }
        generator
    }

    fn generate_script(&mut self) -> ProgramTree {
        let mut script = ProgramTree::default();
        for ty in [ValueType::Number, ValueType::Any] {
            script.push(self.generate_variable_declaration(ty));
        }
        for ty in self.collection_types.clone() {
            // No class exists yet, so a list of objects would hold only blank ones.
            if !matches!(ty, ValueType::List(MemberType::Object)) {
                script.push(self.generate_variable_declaration(ty));
            }
        }
        for signature in 0..SIGNATURE_COUNT {
            script.push(self.generate_function_declaration(signature));
        }
        for _ in 0..self.random.choose_from(&[1, 1, 2, 3, 4, 9]) {
            script.push(self.generate_class_declaration());
        }
        script.push(self.generate_variable_declaration(ValueType::Object));
        self.statement_budget += 20;
        while self.statement_budget > 0 {
            self.generate_statement(&mut script);
        }
        // Use every variable and print its final value.
        for variable in self.variables.clone() {
            self.generate_uses(&variable, &mut script);
        }
        script
    }

    fn is_extended(&self) -> bool {
        !self.collection_types.is_empty()
    }

    fn has_feature(&self, feature: Feature) -> bool {
        self.subset.is_none_or(|max_feature| feature <= max_feature)
    }

    fn choose_type(&mut self) -> ValueType {
        self.choose_type_with_signatures(SIGNATURE_COUNT)
    }

    fn choose_type_with_signatures(&mut self, signatures: usize) -> ValueType {
        if self.is_extended() && self.random.flip_percent(22) {
            return self.random.choose_from(&self.collection_types);
        }
        let function = ValueType::Function(self.random.usize(..signatures.max(1)));
        let [has_functions, has_classes] =
            [Feature::Functions, Feature::Fields].map(|feature| u32::from(self.has_feature(feature)));
        self.random.choose_weighted(&[
            (10, ValueType::Number),
            (3, ValueType::String),
            (2, ValueType::Bool),
            (5 * has_classes, ValueType::Object),
            (3 * has_classes, ValueType::ObjectOrNil),
            (if signatures == 0 { 0 } else { 4 * has_functions }, function),
            (has_classes, ValueType::Class),
            (4, ValueType::Any),
        ])
    }

    fn choose_types(&mut self, count: std::ops::Range<usize>, signatures: usize) -> Vec<ValueType> {
        (0..self.random.usize(count)).map(|_| self.choose_type_with_signatures(signatures)).collect()
    }

    fn create_name(&mut self, prefix: &str) -> String {
        self.name_count += 1;
        format!("{prefix}{}", self.name_count)
    }

    fn declare_variable(&mut self, name: &str, ty: ValueType, is_assignable: bool) {
        self.variables.push(Variable { name: name.to_owned(), ty, is_assignable });
    }

    /// Prefers recent variables, which creates chains of dependent statements.
    fn find_variable(&mut self, test: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let found: Vec<&Variable> = self.variables.iter().filter(|variable| test(variable)).collect();
        let earliest = if self.random.bool() { found.len().saturating_sub(2) } else { 0 };
        self.random.choice(&found[earliest..]).map(|&variable| variable.clone())
    }

    fn with_scope<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (outer_start, context) = (self.scope_start, self.context);
        self.scope_start = self.variables.len();
        self.nesting += 1;
        let result = write(self);
        self.nesting -= 1;
        self.variables.truncate(self.scope_start);
        (self.scope_start, self.context) = (outer_start, context);
        result
    }
}
