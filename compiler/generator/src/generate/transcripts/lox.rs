//! Lox transcripts, from a grammar of templates.
//!
//! The globals' names say what they usually hold: `n` a number, `o` an instance, `l` a list, `m` a map, `c` a function of
//! one parameter, and `v` anything.

use fastrand::Rng;

use super::{OPTIMIZED_INPUT_PREFIX, ROUND_COUNT, expand_template};
use crate::generate::random::RandomChoice;

const CLASSES: [&str; 3] = ["A", "B", "C"];
const MAX_DEPTH: usize = 2;

/// The statements of an initialiser besides those that set `x` and `y`.
const OPTIONAL_FIELDS: &[&str] =
    &["", "", "this.p = $k;", "this.q = a;", "if (a == 1) this.p = a;", "this.r = [a]; this.q = $k;"];
const GETTERS: &[&str] = &["this.x", "this.y", "$k", "[this.x]", "this", "v0", "fun (b) { return this.x; }"];
const SETTERS: &[&str] = &[
    "this.x = a; return this.y;",
    "var old = this.y; this.y = a; return old;",
    "this.$p = a; return this;",
    "n1 = n1 + 1; return a;",
    "v1 = this; return this.get();",
];
/// More targets than a call tests inline.
const CALLABLES: &[&str] = &[
    "$F",
    "$C",
    "$o.set",
    "makeCell($v)",
    "makeCell($v)",
    "makeConstant($v)",
    "makeClass($v)",
    "fun (b) { return [b, n0]; }",
    "str",
    "$l.contains",
];
const HELPERS: [&str; 3] = [
    "fun makeCell(a) { return fun (b) { var old = a; a = b; return old; }; }",
    "fun makeConstant(a) { return fun (b) { return a; }; }",
    "fun makeClass(a) { class L { init(b) { this.x = b; this.y = a; } get() { return a; } set(b) { a = b; return this.x; } } return L; }",
];
const INITIAL_GLOBALS: &str = "var n0 = 0; var n1 = 1; var v0; var v1 = $k; var l0 = [$k]; var l1 = [1, 2]; var m0 = {\"a\": 1, \"b\": $k};";
const STATEMENTS: &[(u32, &str)] = &[
    (6, "$o = $O;"),
    (3, "$o.x = $v;"),
    (2, "$o.y = $v;"),
    (4, "$o.$p = $v;"),
    (1, "print $o.$p;"),
    (3, "$V = $v;"),
    (3, "$n = $n + 1;"),
    (1, "$n = $n * 0.5 - $i;"),
    (2, "l2[n2] = $i; n2 = (n2 + l2[0] + o3.index) % 3; print l2[n2];"),
    (3, "$l.append($v);"),
    (1, "$l[0] = $v;"),
    (1, "$l = [$v, $v];"),
    (1, "$l = $l.map($f);"),
    (1, "if (len($l) > 2) $l.pop();"),
    (2, "m0[$o] = $v;"),
    (1, "m0[$i] = $v;"),
    (1, "m0.remove($o); m0.remove(\"b\");"),
    (1, "m0 = {\"b\": $v, \"a\": $v};"),
    (3, "$c = $f;"),
    (6, "print $v;"),
    (1, "print $v == $v;"),
    (1, "{ var t = $C($i); t.$p = $i; $n = $n + t.x; }"),
    (1, "{ var t = $C($C($i)); var u = $C($k); print t.x.get(); $V = u; }"),
    (1, "if ($i == 2) $V = -$v;"),
    (1, "if ($i == 1) { $s }"),
];
/// The changes between optimised inputs, other than statements and redefinitions.
const CHANGES: &[&str] = &[
    "var $V = $v;",
    "var $o = $O;",
    "var $c = $f;",
    "var $n = $k;",
    "var n0 = 2; var n1 = 0.5;",
    "n2 = $N;",
    "l2[0] = $N;",
    "o3.index = $N;",
    "fun len(a) { return 3; }",
    "{ var hidden = $v; fun swap(b) { var old = hidden; hidden = b; return old; } $c = swap; }",
];
/// Reads the state, without optimisation.
const READS: &str = "print [n0, n1, v0, v1, l0, l1, m0[\"a\"], o0.x, o0.y, o1.get(), o2.x, m0[o0], m0[o1], m0[o2], o0 == o1];";

struct Generator<'a> {
    random: &'a mut Rng,
    depth: usize,
    /// The name of a parameter or loop variable.
    local: Option<&'static str>,
    /// The number of functions `f0`, `f1`, ... that may be called. This prevents recursion.
    callable_count: usize,
    /// Whether the globals that hold instances and functions may be used.
    is_top_level: bool,
}

pub fn generate_inputs(random: &mut Rng) -> Vec<String> {
    let mut generator = Generator { random, depth: 0, local: None, callable_count: 0, is_top_level: false };
    let mut inputs = vec![HELPERS.join(" "), generator.expand(INITIAL_GLOBALS)];
    inputs.extend((0..CLASSES.len()).map(|index| generator.generate_class(index)));
    inputs.extend((0..2).map(|index| generator.generate_function(index)));
    inputs.push(
        generator
            .expand("var o0 = A($k); var o1 = B($k); var o2 = C(o0); var c0 = f0; var n2 = 0; var l2 = [1, 2, 0]; var o3 = A(1); o3.index = 1; var c1 = makeCell($k);"),
    );
    (generator.callable_count, generator.is_top_level) = (2, true);
    for _ in 0..ROUND_COUNT {
        inputs.extend((0..generator.random.usize(..3)).map(|_| generator.generate_change()));
        inputs.push(generator.generate_loop());
        inputs.push(READS.to_owned());
        inputs.push(generator.expand("print $c($k); print $o.$p;"));
    }
    inputs
}

impl Generator<'_> {
    fn expand(&mut self, template: &str) -> String {
        expand_template(template, |placeholder| self.expand_placeholder(placeholder))
    }

    fn expand_one_of(&mut self, templates: &[&str]) -> String {
        let template = self.random.choose_from(templates);
        self.expand(template)
    }

    fn expand_placeholder(&mut self, placeholder: char) -> String {
        match placeholder {
            'k' => self.expand_one_of(&["1", "2", "0.5", "-3", "\"s\"", "\"t\"", "nil", "true", "false"]),
            'N' => self.expand_one_of(&["0", "1", "2", "0.5", "-0", "-1", "4294967297", "9007199254740994"]),
            'i' => self.local.unwrap_or("1").to_owned(),
            'p' => self.expand_one_of(&["p", "p", "q", "r"]),
            'n' | 'l' | 'c' => format!("{placeholder}{}", self.random.usize(..2)),
            'o' => format!("o{}", self.random.usize(..3)),
            'V' => self.expand_one_of(&["v0", "v1"]),
            'C' => self.expand_one_of(&CLASSES),
            'F' => format!("f{}", self.random.usize(..self.callable_count)),
            'O' => self.expand_one_of(&["$C($v)", "$C($v)", "$C($v)", "$o", "makeClass($k)($v)"]),
            'f' => self.expand_one_of(CALLABLES),
            's' => {
                let template = self.random.choose_weighted(STATEMENTS);
                self.expand(template)
            }
            _ => self.generate_value(),
        }
    }

    fn generate_value(&mut self) -> String {
        let mut templates = vec!["$k", "$i", "$i", "$n", "$V", "$o.x", "$o.y", "$o", "$l[0]", "m0[\"a\"]"];
        if self.depth < MAX_DEPTH {
            templates.extend([
                "$C($v)",
                "[$v]",
                "$o.get()",
                "$o.set($v)",
                "makeConstant($v)",
                "m0[$o]",
                "len($l)",
            ]);
            templates.extend((self.callable_count > 0).then_some("$F($v)"));
            templates.extend(if self.is_top_level { &["$c($v)", "$c($v)", "$F($v)", "$f"][..] } else { &[] });
        }
        self.depth += 1;
        let value = self.expand_one_of(&templates);
        self.depth -= 1;
        value
    }

    fn generate_class(&mut self, index: usize) -> String {
        let name = CLASSES[index];
        let [optional, getter, setter] = [OPTIONAL_FIELDS, GETTERS, SETTERS].map(|it| self.expand_one_of(it));
        if index > 0 && self.random.bool() {
            let members = [
                format!("init(a) {{ {optional} super.init(a); }}"),
                format!("get() {{ return [super.get(), {getter}]; }}"),
                format!("set(a) {{ {setter} }}"),
            ];
            let members: Vec<String> = members.into_iter().filter(|_| self.random.bool()).collect();
            return format!(
                "class {name} < {} {{ {} }}",
                self.random.choose_from(&CLASSES[..index]),
                members.join(" ")
            );
        }
        let mut fields = ["this.x = a;".to_owned(), self.expand("this.y = $k;"), optional];
        self.random.shuffle(&mut fields);
        let fields = fields.join(" ");
        format!(
            "class {name} {{ init(a) {{ {fields} }} get() {{ return {getter}; }} set(a) {{ {setter} }} }}"
        )
    }

    fn generate_function(&mut self, index: usize) -> String {
        let mut inner = Generator {
            random: self.random,
            depth: 0,
            local: Some("a"),
            callable_count: index,
            is_top_level: false,
        };
        let statement =
            inner.expand_one_of(&["", "", "$n = $n + 1;", "$o.$p = a;", "$V = $v;", "$l.append(a);"]);
        format!("fun f{index}(a) {{ {statement} return {}; }}", inner.generate_value())
    }

    fn generate_change(&mut self) -> String {
        let (function_index, class_index) = (self.random.usize(..2), self.random.usize(..CLASSES.len()));
        match self.random.usize(..5) {
            0 => self.generate_function(function_index),
            1 => self.generate_class(class_index),
            2 => self.expand_one_of(CHANGES),
            _ => self.expand("$s"),
        }
    }

    /// The loop is at top level or in a function, and its input may also have a change before and after it.
    fn generate_loop(&mut self) -> String {
        let [before, after] = [(); 2]
            .map(|()| if self.random.flip_percent(20) { self.generate_change() } else { String::new() });
        self.local = Some("i");
        let statements: Vec<String> = (0..self.random.usize(2..6)).map(|_| self.expand("$s")).collect();
        self.local = None;
        let code = format!("for (var i = 0; i < 3; i = i + 1) {{ {} }}", statements.join(" "));
        let code = if self.random.flip_percent(30) { format!("fun run() {{ {code} }} run();") } else { code };
        format!("{OPTIMIZED_INPUT_PREFIX}{before} {code} {after}")
    }
}
