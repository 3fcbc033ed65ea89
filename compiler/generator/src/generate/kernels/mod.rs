//! Kernels: well-typed functions, in any language, that meet the preconditions of the optimiser's passes.
//!
//! A language's own generator rarely produces such code by chance. It supplies a [`Syntax`], includes the kernels
//! in its program, and calls them from its own expressions. Every kernel has the numeric parameters `n` and `y`.

mod body;
mod records;
mod statements;
mod syntax;

use std::ops::Range;

use fastrand::Rng;

use super::random::RandomChoice;
use crate::program_tree::{Node, ProgramTree};
use body::{BodyGenerator, Callee};
pub use syntax::{Block, Function, RecordSyntax, Syntax};

/// Weighted statement counts, which give sizes on both sides of each inlining threshold: 8, 30, 140 and 800
/// MIR instructions.
const HELPER_SIZES: &[(u32, (usize, usize))] = &[(3, (0, 1)), (10, (2, 7)), (6, (8, 30)), (1, (70, 160))];
/// A more expensive kernel is not called from the language's own expressions, which may be in nested loops.
const MAX_EXPORTED_COST: usize = 40;

#[derive(Default)]
pub struct Kernels {
    pub definitions: ProgramTree,
    /// The kernels that other code may call. Each takes two numbers and returns a number.
    pub exported_names: Vec<String>,
    /// Statements for the entry function that call each kernel.
    pub calls: ProgramTree,
    /// Code without loops for the entry function. It may be long enough for split-entry to divide it.
    pub script: Option<Block>,
    /// The representation whose prelude is in `definitions`.
    pub record_syntax: Option<&'static RecordSyntax>,
}

struct KernelGenerator<'a> {
    random: &'a mut Rng,
    syntax: &'static Syntax,
    mutates_records: bool,
    callees: Vec<Callee>,
    kernels: Kernels,
}

pub fn generate_kernels(random: &mut Rng, syntax: &'static Syntax) -> Kernels {
    let record_syntax = random.choice(syntax.records);
    let kernels = Kernels {
        definitions: ProgramTree::from_required_lines(record_syntax.map_or(&[], |records| records.prelude)),
        exported_names: Vec::new(),
        calls: ProgramTree::default(),
        script: None,
        record_syntax,
    };
    let mutates_records = record_syntax.is_some_and(|records| records.is_mutable) && random.flip_percent(30);
    let mut generator = KernelGenerator { random, syntax, mutates_records, callees: Vec::new(), kernels };
    for _ in 0..generator.random.choose_from(&[0, 1, 2, 3, 5]) {
        match generator.random.u32(..12) {
            0 | 1 => generator.add_recursive_function(),
            2..=4 if record_syntax.is_some() => generator.add_factory(),
            5 => generator.add_single_statement(|body| body.generate_if_chain()),
            6 => generator.add_single_statement(|body| body.generate_invariant_loop()),
            _ => generator.add_helper(),
        }
    }
    match generator.random.u32(..100) {
        ..20 => generator.add_cold_function(),
        20..32 => generator.add_script(30..120),
        32..35 => generator.add_script(500..800),
        _ => {}
    }
    generator.kernels
}

impl KernelGenerator<'_> {
    /// Returns a generator for a body with the given numbers of variables, and their declarations.
    fn start_body(&mut self, number_count: usize, record_count: usize) -> (BodyGenerator<'_>, Block) {
        let record_syntax = self.kernels.record_syntax;
        let mut body = BodyGenerator {
            random: self.random,
            syntax: self.syntax,
            record_syntax,
            mutates_records: self.mutates_records,
            callees: &self.callees,
            numbers: vec!["y".to_owned()],
            counters: vec!["n".to_owned()],
            records: Vec::new(),
            allows_loops: true,
            nesting: 0,
            statement_budget: 0,
            frequency: 1,
            cost: 1 + number_count + record_count,
        };
        let mut locals = Vec::new();
        for name in (0..number_count).map(|index| format!("x{index}")) {
            locals.push((name.clone(), body.generate_arithmetic()));
            body.numbers.push(name);
        }
        for name in (0..record_count).filter(|_| record_syntax.is_some()).map(|index| format!("r{index}")) {
            locals.push((name.clone(), body.generate_allocation()));
            body.records.push(name);
        }
        (body, Block { locals, statements: ProgramTree::default() })
    }

    /// Like [`KernelGenerator::start_body`], but also declares `holder` if there are records.
    fn start_body_with_holder(
        &mut self,
        number_count: usize,
        record_count: usize,
    ) -> (BodyGenerator<'_>, Block) {
        let (mut body, mut block) = self.start_body(number_count, record_count);
        if let Some(records) = body.record_syntax.filter(|_| record_count > 0) {
            block.locals.push(("holder".to_owned(), (records.format_holder)(&body.generate_allocation())));
        }
        (body, block)
    }

    fn create_name(&self) -> String {
        format!("kernel{}", self.kernels.definitions.nodes.len())
    }

    fn define_function(
        &mut self,
        parameters: &'static [&'static str],
        block: Block,
        result: String,
    ) -> String {
        let name = self.create_name();
        let function = Function { name: name.clone(), parameters, block, result };
        self.kernels.definitions.push((self.syntax.create_function)(function).mark_required());
        name
    }

    /// Defines a kernel that returns a number, and calls it from a loop, which makes it hot.
    fn define_hot_function(&mut self, block: Block, result: String, cost: usize) {
        let name = self.define_function(&["n", "y"], block, result);
        let argument = self.random.choose_from(&["1", "i0", "7 - i0", "i0 * i0"]);
        let print = self.syntax.create_print(&format!("{name}(i0, {argument})"));
        self.kernels.calls.push(self.syntax.create_loop("i0", (100 / cost).clamp(2, 12), print.into()));
        if cost <= MAX_EXPORTED_COST && self.random.bool() {
            self.kernels.exported_names.push(name.clone());
        }
        self.callees.push(Callee { name, is_factory: false, cost });
    }

    fn add_helper(&mut self) {
        let (min_size, max_size) = self.random.choose_weighted(HELPER_SIZES);
        let size = self.random.usize(min_size..=max_size);
        let (number_count, record_count) =
            (self.random.usize(..=size.min(3)), self.random.choose_from(&[0, 0, 1, 2]));
        let (mut body, mut block) = self.start_body_with_holder(number_count, record_count.min(size));
        (body.statement_budget, body.allows_loops) = (size, size <= 30);
        block.statements = body.generate_statements();
        let (result, cost) = (generate_checksum(&mut body), body.cost);
        self.define_hot_function(block, result, cost);
    }

    fn add_single_statement(&mut self, generate_statement: fn(&mut BodyGenerator) -> Node) {
        let (mut body, mut block) = self.start_body(0, 0);
        block.statements.push(generate_statement(&mut body));
        let cost = body.cost;
        self.define_hot_function(block, "y".to_owned(), cost);
    }

    fn add_recursive_function(&mut self) {
        let (name, number_count) = (self.create_name(), self.random.usize(..2));
        let (mut body, mut block) = self.start_body(number_count, 0);
        (body.statement_budget, body.allows_loops) = (body.random.usize(..3), false);
        block.statements = body.generate_statements();
        block.statements.push(body.generate_recursion(&name));
        let (result, cost) = (generate_checksum(&mut body), body.cost);
        self.define_hot_function(block, result, cost);
    }

    /// Adds a kernel that returns a record which may have escaped, and a kernel that tests the identity of the result.
    fn add_factory(&mut self) {
        let record_count = self.random.usize(2..4);
        let (mut body, mut block) = self.start_body(0, record_count);
        block.statements.push(body.generate_merge());
        body.statement_budget = body.random.choose_from(&[0, 0, 1, 3]);
        block.statements.nodes.extend(body.generate_statements().nodes);
        block.statements.push(body.generate_escape());
        let (result, cost) = (body.choose_record(), body.cost);
        let name = self.define_function(&["n", "y", "holder"], block, result);
        self.callees.push(Callee { name, is_factory: true, cost });

        let (mut body, mut block) = self.start_body_with_holder(0, 1);
        body.generate_factory_call(&mut block.statements);
        body.statement_budget = body.random.usize(..3);
        block.statements.nodes.extend(body.generate_statements().nodes);
        let (result, cost) = (generate_checksum(&mut body), body.cost);
        self.define_hot_function(block, result, cost);
    }

    /// Returns code with more live numbers and references than there are registers, across calls and merges. It has no
    /// loops and runs once, so the back end selects the single-pass register allocator.
    fn generate_high_pressure_block(&mut self, size: usize) -> Block {
        let (number_count, record_count) = (self.random.usize(10..30), self.random.usize(4..20));
        let (mut body, mut block) = self.start_body_with_holder(number_count, record_count);
        (body.statement_budget, body.allows_loops) = (size, false);
        block.statements = body.generate_statements();
        let fields: Vec<String> =
            body.records.clone().iter().map(|record| body.generate_field(record)).collect();
        block
            .statements
            .nodes
            .extend(body.numbers.iter().chain(&fields).map(|value| body.syntax.create_print(value)));
        block
    }

    fn add_cold_function(&mut self) {
        let size = self.random.usize(30..120);
        let block = self.generate_high_pressure_block(size);
        let name = self.define_function(&["n", "y"], block, "y".to_owned());
        let call = format!("{name}({}, {})", self.random.u32(..5), self.random.u32(..9));
        self.kernels.calls.push(self.syntax.create_print(&call));
    }

    fn add_script(&mut self, sizes: Range<usize>) {
        // A call outside loops is not inlined, so its result is not a compile-time constant.
        let empty = Block { locals: Vec::new(), statements: ProgramTree::default() };
        let name = self.define_function(&["n", "y"], empty, "n + y".to_owned());
        let inputs =
            ["n", "y"].map(|input| (input.to_owned(), format!("{name}({}, 1)", self.random.u32(..4))));
        self.callees.push(Callee { name, is_factory: false, cost: 1 });
        let size = self.random.usize(sizes);
        let mut block = self.generate_high_pressure_block(size);
        block.locals.splice(0..0, inputs);
        self.kernels.script = Some(block);
    }
}

/// Returns a sum that depends on every variable of `body`.
fn generate_checksum(body: &mut BodyGenerator) -> String {
    let mut terms = body.numbers.clone();
    terms.extend(body.records.clone().iter().map(|record| body.generate_field(record)));
    terms.join(" + ")
}
