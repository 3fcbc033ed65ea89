//! Collections, templates and loops, which the two target languages write differently.

use brolga_frontends::lox::ast::{Expr, For, Name, Stmt, TemplatePart};

use super::conventions::{is_map_expression, is_string_expression};
use super::{TargetLanguage, Transpiler};

pub(super) const LUA_CONTINUE: &str = "goto continue;";

impl Transpiler<'_> {
    pub(super) fn emit_map(&self, entries: &[(Expr, Expr)]) -> String {
        let emit_entry = |(key, value): &(Expr, Expr)| {
            let (key, value) = (self.emit_expression(key), self.emit_expression(value));
            self.select_for_target(format!("[{key}, {value}]"), format!("[{key}] = {value}"))
        };
        let entries = entries.iter().map(emit_entry).collect::<Vec<_>>().join(", ");
        self.select_for_target(format!("new Map([{entries}])"), format!("({{{entries}}})"))
    }

    pub(super) fn emit_element_load(&self, collection: &Expr, index: &Expr) -> String {
        let (object, index) = (self.emit_expression(collection), self.emit_expression(index));
        let subscript = format!("{object}[{index}]");
        if is_map_expression(collection) {
            self.select_for_target(format!("({object}.get({index}) ?? null)"), subscript)
        } else if is_string_expression(collection) {
            self.select_for_target(subscript, format!("get_character({object}, {index})"))
        } else {
            self.select_for_target(subscript, format!("{object}[{index} + 1]"))
        }
    }

    pub(super) fn emit_element_store(&self, collection: &Expr, index: &Expr, value: &str) -> String {
        match self.target {
            TargetLanguage::JavaScript if is_map_expression(collection) => {
                format!("{}.set({}, {value})", self.emit_expression(collection), self.emit_expression(index))
            }
            _ => format!("{} = {value}", self.emit_element_load(collection, index)),
        }
    }

    pub(super) fn emit_template(&self, parts: &[TemplatePart]) -> String {
        let emit_part = |part: &TemplatePart| match part {
            TemplatePart::Text(text) => serde_json::Value::from(text.as_str()).to_string(),
            TemplatePart::Expression(inserted) => {
                let inserted = self.emit_expression(inserted);
                self.select_for_target(inserted.clone(), format!("format_value({inserted})"))
            }
        };
        let separator = self.select_for_target(" + ", " .. ");
        format!(
            "(\"\"{})",
            parts.iter().map(|part| separator.to_owned() + &emit_part(part)).collect::<String>()
        )
    }

    /// Lua has no `continue`, so a body that needs one ends with a label.
    pub(super) fn emit_loop_body(&self, body: &Stmt) -> String {
        let code = self.emit_statement(body);
        if code.contains(LUA_CONTINUE) { code + "\n::continue::" } else { code }
    }

    /// The initializer stays outside the loop, because Lox's iterations share its variable.
    pub(super) fn emit_for_loop(&self, parts: &For) -> String {
        let initializer = self.emit_statements(parts.initializer.as_slice());
        let condition = parts.condition.as_ref().map_or("true".to_owned(), |it| self.emit_expression(it));
        let increment = parts.increment.as_ref().map_or(String::new(), |it| self.emit_expression(it));
        let body = self.emit_loop_body(&parts.body);
        self.emit_block(&self.select_for_target(
            format!("{initializer}for (; {condition}; {increment}) {{\n{body}\n}}"),
            format!("{initializer}while {condition} do\n{body}\n{increment}\nend"),
        ))
    }

    pub(super) fn emit_for_in_loop(&self, name: Name, collection: &Expr, body: &Stmt) -> String {
        let (name, object) = (name.text, self.emit_expression(collection));
        let (iterable, lua_header) = if is_map_expression(collection) {
            (format!("{object}.keys()"), format!("{name}_ in pairs({object})"))
        } else if is_string_expression(collection) {
            (object.clone(), format!("{name}_ in string.gmatch({object}, \".\")"))
        } else {
            (object.clone(), format!("_, {name}_ in ipairs({object})"))
        };
        self.select_for_target(format!("for (let {name}_ of {iterable}) "), format!("for {lua_header} "))
            + &self.emit_block(&self.emit_loop_body(body))
    }
}
