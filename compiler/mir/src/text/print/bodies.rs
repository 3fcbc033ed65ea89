//! Prints blocks and instructions.

use super::{DebugInfo, Line, Printer, format_list, format_location, join_words};
use crate::ir::*;
use crate::text::keywords::{format_name, format_variant, quote};
use crate::text::names::BodySymbols;

impl Printer<'_> {
    /// Returns the signature of `function`, then a line for each block and instruction.
    pub fn list_function(&self, function: FuncId) -> Vec<Line> {
        self.list_body(function, self.program.functions[function].body())
    }

    /// Returns the listing of `body`, which defines `function` but may be detached or invalid.
    pub fn print_body(&self, function: FuncId, body: &Body) -> String {
        self.list_body(function, body).into_iter().map(|line| line.text + "\n").collect()
    }

    fn list_body(&self, function: FuncId, body: &Body) -> Vec<Line> {
        let span = self.program.functions[function].span;
        let mut lines = vec![Line { text: self.format_signature(function), span, block: None }];
        lines.extend(self.list_blocks(body, &BodySymbols::new(self.program, body), DebugInfo::Omitted));
        lines
    }

    pub(super) fn format_signature(&self, function: FuncId) -> String {
        let result = self.format_type(&self.program.functions[function].result);
        format!("function {} -> {result}", self.symbols.functions[function])
    }

    /// Returns the line of `value` in the listing of `body`, without its indentation.
    pub fn format_instruction(&self, body: &Body, value: Value) -> String {
        self.format_instruction_with(body, value, &BodySymbols::new(self.program, body))
    }

    fn format_instruction_with(&self, body: &Body, value: Value, symbols: &BodySymbols) -> String {
        let Inst { op, args, .. } = &body[value];
        join_words([
            if op.has_result() { self.format_definition(body, value) + " =" } else { String::new() },
            format_variant(op),
            self.format_immediates(op, symbols),
            format_list(args, Value::to_string),
            self.format_suffix(op),
        ])
    }

    fn format_definition(&self, body: &Body, value: Value) -> String {
        format!("{value}: {}", self.format_type(&body[value].ty))
    }

    pub(super) fn list_blocks(&self, body: &Body, symbols: &BodySymbols, debug_info: DebugInfo) -> Vec<Line> {
        let add_location = |text: String, value: Value| match debug_info {
            DebugInfo::Included => format!("{text} {}", format_location(body[value].location)),
            DebugInfo::Omitted => text,
        };
        let mut lines = Vec::new();
        for (block, data) in &body.blocks {
            let params =
                format_list(&data.params, |&param| add_location(self.format_definition(body, param), param));
            let text = if params.is_empty() { format!("{block}:") } else { format!("{block}({params}):") };
            let span = data.insts.first().map(|&first| body[first].location.span).unwrap_or_default();
            lines.push(Line { text, span, block: Some(block) });
            for &value in &data.insts {
                let text = self.format_instruction_with(body, value, symbols);
                let text = format!("    {}", add_location(text, value));
                lines.push(Line { text, span: body[value].location.span, block: Some(block) });
            }
        }
        lines
    }

    /// Formats the fields of `op` that precede its operands.
    fn format_immediates(&self, op: &Op, symbols: &BodySymbols) -> String {
        let program = self.program;
        match op {
            Op::Const(constant) => self.format_constant(*constant),
            Op::TableLookup(constants) => {
                format!("[{}]", format_list(constants, |&it| self.format_constant(it)))
            }
            Op::DebugValue(variable) => symbols.variables[variable].clone(),
            Op::DebugExpression(variable, expression) => {
                let immediates = match &**expression {
                    DebugExpression::Object(shape, fields) => {
                        let fields = format_list(fields, |&field| self.format_field(field));
                        format!("{} [{fields}]", self.symbols.shape(*shape))
                    }
                    DebugExpression::Capture(index) => index.to_string(),
                    DebugExpression::Int(op) => format_variant(op),
                    DebugExpression::RemoveBias => String::new(),
                };
                join_words([
                    format!("{} =", symbols.variables[variable]),
                    format_variant(expression),
                    immediates,
                ])
            }
            Op::Note(note) => {
                let spans = format_list(&note.operands, |&span| super::format_span(span));
                format!("{} [{spans}]", quote(note.name))
            }
            Op::LoadLocal(local) | Op::StoreLocal(local) => symbols.locals[*local].clone(),
            Op::LoadGlobal(global) | Op::StoreGlobal(global) | Op::DefineGlobal(global) => {
                self.symbols.globals[*global].clone()
            }
            Op::Number(op) | Op::Vector(op) => format_variant(op),
            Op::LoadVector(offset) | Op::StoreVector(offset) => offset.to_string(),
            Op::Int(op) | Op::Int64(op) => format_variant(op),
            Op::FitsBits(bit_count) => bit_count.to_string(),
            Op::CompareNumbers(comparison) | Op::CompareInts(comparison) => format_variant(comparison),
            Op::Add(rule, _) => format_variant(rule),
            Op::Is(test) | Op::Check(test, _) => self.format_type(&test.passes),
            Op::New(shape) | Op::NewArray(shape) => self.symbols.shape(*shape).to_owned(),
            Op::Load(access) | Op::Store(access) => self.format_field(access.field),
            Op::GetProperty(name)
            | Op::SetProperty(name)
            | Op::Lookup(name)
            | Op::Invoke(name)
            | Op::LookupInClass(name) => self.format_property(*name),
            Op::CallDirect(callee) => self.symbols.functions[*callee].clone(),
            Op::CallForeign(name) | Op::CallNative(name) => format_name(program.text(*name)),
            Op::Runtime(function) => format_variant(function),
            Op::Jump(target) => target.to_string(),
            Op::Fail(message) => quote(program.text(*message)),
            _ => String::new(),
        }
    }

    /// Formats the fields of `op` that follow its operands.
    fn format_suffix(&self, op: &Op) -> String {
        let format_failing = |test: &TypeTest| {
            let is_default = *test == TypeTest::new(test.passes.clone());
            if is_default { String::new() } else { format!("not {}", self.format_type(&test.fails)) }
        };
        let format_error = |message: &StringId| format!("else {}", quote(self.program.text(*message)));
        match op {
            Op::Is(test) => format_failing(test),
            Op::Check(test, message) => join_words([format_failing(test), format_error(message)]),
            Op::Add(_, message) => format_error(message),
            Op::Load(access) | Op::Store(access) => format!("of {}", self.format_type(&access.objects)),
            Op::Branch([yes, no]) => format!("then {yes} else {no}"),
            Op::Switch(switch) => self.format_switch(switch),
            _ => String::new(),
        }
    }

    fn format_switch(&self, Switch { cases, targets }: &Switch) -> String {
        let format_range =
            |&(low, high): &(i32, i32)| if low == high { low.to_string() } else { format!("{low}..{high}") };
        let (keyword, labels): (_, Vec<String>) = match cases {
            Cases::Ints(cases) => {
                ("ints", cases.iter().map(|ranges| format_list(ranges, format_range)).collect())
            }
            Cases::Shapes(cases) => ("shapes", cases.iter().map(|case| self.format_type(case)).collect()),
        };
        let arms = format_list(labels.iter().zip(targets), |(label, target)| format!("{label}: {target}"));
        format!("{keyword} [{arms}] else {}", targets[targets.len() - 1])
    }

    fn format_constant(&self, constant: Constant) -> String {
        match constant {
            Constant::Nil | Constant::Absent => format_variant(&constant),
            Constant::Bool(value) => value.to_string(),
            Constant::Number(bits) if f64::from_bits(bits).is_nan() => format!("nan({bits})"),
            Constant::Number(bits) => format!("{:?}", f64::from_bits(bits)),
            Constant::Int(value) => value.to_string(),
            Constant::Int64(value) => format!("{value}i64"),
            Constant::String(text) => quote(self.program.text(text)),
            Constant::Closure(function) => format!("&{}", self.symbols.functions[function]),
        }
    }
}
