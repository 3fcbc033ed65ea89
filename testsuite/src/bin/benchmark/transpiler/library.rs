//! The translations of Lox's library functions and built-in methods.

use brolga_frontends::lox::ast::{Expr, ExprKind, Name};

use super::Transpiler;
use super::conventions::{is_map_expression, is_string_expression};

/// A name, and its JavaScript and Lua code. `$0` is a method's receiver, and `$1` and `$2` are the arguments.
type Translation = (&'static str, &'static str, &'static str);

const FUNCTIONS: &[Translation] = &[
    ("str", "String($1)", "format_value($1)"),
    ("num", "Number($1)", "tonumber($1)"),
    ("chr", "String.fromCharCode($1)", "string.char($1)"),
    ("ord", "$1.charCodeAt(0)", "string.byte($1)"),
    ("List", "new Array($1).fill($2)", "new_list($1, $2)"),
];

const BIT_FUNCTIONS: &[Translation] = &[
    ("band", "($1 & $2)", "bit.band($1, $2)"),
    ("bor", "($1 | $2)", "bit.bor($1, $2)"),
    ("bxor", "($1 ^ $2)", "bit.bxor($1, $2)"),
    ("bnot", "(~$1)", "bit.bnot($1)"),
    ("lshift", "($1 << $2)", "bit.lshift($1, $2)"),
    ("rshift", "($1 >>> $2)", "bit.rshift($1, $2)"),
    ("arshift", "($1 >> $2)", "bit.arshift($1, $2)"),
];

const COLLECTION_METHODS: &[Translation] = &[
    ("append", "$0.push($1)", "append($0, $1)"),
    ("pop", "$0.pop()", "table.remove($0)"),
    ("insert", "$0.splice($1, 0, $2)", "table.insert($0, $1 + 1, $2)"),
    ("removeAt", "$0.splice($1, 1)[0]", "table.remove($0, $1 + 1)"),
    ("indexOf", "$0.indexOf($1)", "find_index($0, $1)"),
    ("slice", "$0.slice($1, $2)", "slice($0, $1, $2)"),
    ("join", "$0.join($1)", "table.concat($0, $1)"),
    ("map", "$0.map($1)", "map($0, $1)"),
    ("filter", "$0.filter($1)", "filter($0, $1)"),
    ("reverse", "$0.reverse()", "reverse($0)"),
    ("sort", "sort($0, $1)", "table.sort($0, $1)"),
    ("has", "$0.has($1)", "($0[$1] ~= nil)"),
    ("remove", "remove($0, $1)", "remove($0, $1)"),
    ("keys", "[...$0.keys()]", "list_keys($0)"),
    ("values", "[...$0.values()]", "list_values($0)"),
];

const STRING_METHODS: &[Translation] = &[
    ("indexOf", "$0.indexOf($1)", "((string.find($0, $1, 1, true) or 0) - 1)"),
    ("slice", "$0.slice($1, $2)", "string.sub($0, $1 + 1, $2)"),
    ("split", "$0.split($1)", "split($0, $1)"),
    ("lines", r#"$0.replace(/\n$/, "").split("\n")"#, r#"split(string.gsub($0, "\n$", ""), "\n")"#),
    ("trim", "$0.trim()", r#"string.match($0, "^%s*(.-)%s*$")"#),
    ("startsWith", "$0.startsWith($1)", "starts_with($0, $1)"),
    ("endsWith", "$0.endsWith($1)", "ends_with($0, $1)"),
    ("replace", "$0.replaceAll($1, $2)", "table.concat(split($0, $1), $2)"),
    ("upper", "$0.toUpperCase()", "string.upper($0)"),
    ("lower", "$0.toLowerCase()", "string.lower($0)"),
];

impl Transpiler<'_> {
    /// Returns `None` unless `callee` is a library function or a built-in method.
    pub(super) fn emit_library_call(&self, callee: &Expr, arguments: &[Expr]) -> Option<String> {
        let find =
            |table: &[Translation], name: &Name| table.iter().copied().find(|entry| entry.0 == name.text);
        let (translation, receiver) = match &callee.kind {
            ExprKind::Variable(name) if !self.is_library_name(name) => return None,
            ExprKind::Variable(Name { text: "len", .. }) if is_map_expression(arguments.first()?) => {
                (("len", "$1.size", "count_keys($1)"), None)
            }
            ExprKind::Variable(Name { text: "len", .. }) => (("len", "$1.length", "(#$1)"), None),
            ExprKind::Variable(name) => (find(FUNCTIONS, name)?, None),
            ExprKind::Get { object, name } if self.is_library_object(object, "bit") => {
                (find(BIT_FUNCTIONS, name)?, None)
            }
            ExprKind::Get { object, name } if !self.is_property(name.text) => {
                let collection_method =
                    find(COLLECTION_METHODS, name).filter(|_| !is_string_expression(object));
                (collection_method.or(find(STRING_METHODS, name))?, Some(&**object))
            }
            _ => return None,
        };
        let operands = [receiver, arguments.first(), arguments.get(1)];
        let mut pieces = self.select_for_target(translation.1, translation.2).split('$');
        let mut code = pieces.next()?.to_owned();
        for piece in pieces {
            code += &match piece.as_bytes()[0] {
                digit @ b'0'..=b'2' => {
                    self.emit_optional_expression(operands[usize::from(digit - b'0')]) + &piece[1..]
                }
                _ => format!("${piece}"),
            };
        }
        Some(code)
    }

    /// Returns `None` unless `object` is the library's `math`.
    pub(super) fn emit_math_member(&self, object: &Expr, name: &str) -> Option<String> {
        self.is_library_object(object, "math").then(|| match name {
            "pi" => self.select_for_target("Math.PI", "math.pi").to_owned(),
            "inf" => self.select_for_target("Infinity", "math.huge").to_owned(),
            "round" => self.select_for_target("Math.round", "round").to_owned(),
            _ => format!("{}.{name}", self.select_for_target("Math", "math")),
        })
    }

    fn is_library_object(&self, object: &Expr, expected_name: &str) -> bool {
        matches!(&object.kind, ExprKind::Variable(name) if name.text == expected_name && self.is_library_name(name))
    }

    /// Returns true if `name` refers to no declaration in the program.
    fn is_library_name(&self, name: &Name) -> bool {
        !self.resolution.uses.contains_key(&name.span) && self.resolution.globals[name.text].is_none()
    }

    /// Returns true if a class has a method `name`, or sets a field `name` on `this`.
    fn is_property(&self, name: &str) -> bool {
        self.is_method(name) || self.resolution.properties.values().any(|fields| fields.contains(&name))
    }
}
