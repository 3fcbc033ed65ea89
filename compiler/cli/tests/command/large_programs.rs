//! Very long and deeply nested programs, in every language.

use crate::{ProcessOutput, TestDirectory, create_output};

const LEVELS: &[&str] = &["-O0", "-Og", "-O"];

/// A template for a program that prints `x`, whose initial value of 1 is opaque to the optimiser.
struct ProgramTemplate {
    name: &'static str,
    before: &'static str,
    /// The prefix and suffix that turn an expression into an assignment to `x`.
    store: [&'static str; 2],
    after: &'static str,
    /// The suffix with which the language prints an integer.
    fraction: &'static str,
}

const TEMPLATES: [ProgramTemplate; 4] = [
    ProgramTemplate {
        name: "a.lox",
        before: "var x = getc() + 2;\n",
        store: ["x = ", ";\n"],
        after: "print x;",
        fraction: "",
    },
    ProgramTemplate {
        name: "a.fun",
        before: "proc main() [\nx = count(range(1))\n",
        store: ["x = ", "\n"],
        after: "print(x)\n]",
        fraction: "",
    },
    ProgramTemplate {
        name: "a.wz",
        before: "program p: var x: integer; begin if eof then x := 1;\n",
        store: ["x := ", ";\n"],
        after: "output(x) end p.",
        fraction: "",
    },
    ProgramTemplate {
        name: "a.k",
        before: "extern printd(x); extern cos(x); def binary : 1 (a b) b; var x = cos(0) in\n",
        store: ["(x = ", ") :\n"],
        after: "printd(x);",
        fraction: ".000000",
    },
];

impl ProgramTemplate {
    fn create_directory(&self, expression: &str, statements: usize) -> TestDirectory {
        let body = self.store.join(expression).repeat(statements);
        TestDirectory::new().with_file(self.name, [self.before, &body, self.after].concat())
    }

    fn assert_prints(&self, directory: &TestDirectory, number: i32) {
        let expected = create_output(0, &format!("{number}{}\n", self.fraction), "");
        for level in LEVELS {
            assert_eq!(
                directory.run(&format!("brolga {level} {}", self.name)),
                expected,
                "{level} {}",
                self.name
            );
        }
        assert_eq!(
            directory.run(&format!("brolga build -Og {}", self.name)),
            create_output(0, "", ""),
            "{}",
            self.name
        );
        assert_eq!(directory.run("a"), expected, "{}", self.name);
        assert_eq!(
            directory.run(&format!("brolga check {}", self.name)),
            create_output(0, "", ""),
            "{}",
            self.name
        );
    }
}

fn generate_long_sum() -> String {
    vec!["x"; 50_000].join(" + ")
}

#[test]
fn a_sum_may_have_fifty_thousand_terms() {
    for template in TEMPLATES {
        template.assert_prints(&template.create_directory(&generate_long_sum(), 1), 50_000);
    }
}

#[test]
fn operators_mean_the_same_in_a_very_long_function() {
    let program = format!(
        "fun f(a, b) {{\n{}\nprint a == b; print a + b; }}\nf(1, 1); f(\"a\", \"b\"); f(0 / 0, 0 / 0);\nf(nil, nil);",
        "a = a;".repeat(5_000)
    );
    let trace = "Operands must be two numbers or two strings.\n[line 3] in f()\n[line 5] in script\n";
    let directory = TestDirectory::new().with_file("a.lox", program);
    for level in LEVELS {
        let expected = create_output(70, "true\n2\nfalse\nab\nfalse\nNaN\ntrue\n", trace);
        assert_eq!(directory.run(&format!("brolga {level} a.lox")), expected, "{level}");
    }
}

#[test]
fn listings_of_a_long_sum_have_linear_size() {
    for template in TEMPLATES {
        let directory = template.create_directory(&generate_long_sum(), 1);
        for phase in ["tokens", "ast", "ast --json", "mir", "asm -O"] {
            let (status, output, errors) = directory.run(&format!("brolga emit {phase} {}", template.name));
            assert_eq!((status, &*errors), (0, ""), "{phase} {}", template.name);
            assert!((1..100 << 20).contains(&output.len()), "{phase} {}", template.name);
            assert_eq!(output.contains("\n[50000] "), phase == "ast", "{phase} {}", template.name);
        }
    }
}

#[test]
fn a_program_may_have_a_hundred_thousand_statements() {
    let [with_statements @ .., _] = TEMPLATES;
    for template in with_statements {
        template.assert_prints(&template.create_directory("x - 1", 100_000), -99_999);
    }
    let directory = TestDirectory::new()
        .with_file("a.k", "extern putchard(x);\n".to_owned() + &"putchard(42);\n".repeat(100_000));
    let stars = "*".repeat(100_000);
    assert!(directory.run("brolga a.k") == create_output(0, &stars, ""));
}

/// Joins `count` copies of `template`, in which `$i` is the index and `$j` is the next index modulo `count`.
fn repeat_template(count: usize, template: &str, separator: &str) -> String {
    let instantiate = |index: usize| {
        template.replace("$i", &index.to_string()).replace("$j", &((index + 1) % count).to_string())
    };
    (0..count).map(instantiate).collect::<Vec<_>>().join(separator)
}

/// Returns a function with `count` variables that are all live across `count` merges and calls, and its calls.
fn generate_state_machine(count: usize) -> String {
    format!(
        "class P {{ init(x) {{ this.x = x; }} }}
        fun f(x) {{ {} for (var s = 0; s < 9; s += 1) {{ {} }} print v3.x; return v0.x + v{}.x; }}
        for (var i = 0; i < 2; i += 1) print f(i);",
        repeat_template(count, "var v$i = P(x + $i);", "\n"),
        repeat_template(count, "if (s == $i) v$i = P(v$j.x * 2);", " else "),
        count - 1
    )
}

#[test]
fn variables_that_stay_in_memory_keep_their_values_and_types() {
    let directory = TestDirectory::new().with_file("a.lox", generate_state_machine(300));
    for level in ["-Og", "-O"] {
        let output = directory.run(&format!("BROLGA_GC=stress brolga {level} a.lox"));
        assert_eq!(output, create_output(0, "8\n301\n10\n304\n", ""), "{level}");
        assert_eq!(directory.run(&format!("brolga {level} --interpret a.lox")), output, "{level}");
        let (_, listing, _) = directory.run(&format!("brolga emit mir {level} a.lox"));
        assert!(listing.contains(": P = load_local") && !listing.contains(": any = load_local"), "{level}");
    }
}

#[test]
fn optimised_code_has_linear_size() {
    const CALLS: &str = "for (var i = 0; i < 3; i += 1) print f(clock());";
    let generators: [fn(usize) -> String; 4] = [
        generate_state_machine,
        |count| format!("fun f(x) {{ return {}; }} {CALLS}", repeat_template(count, "x == $i1", " or ")),
        |count| {
            let returns = repeat_template(count, "o.f$i = x; if (x == $i.5) return o;", "\n");
            format!("class C {{}} fun f(x) {{ var o = C(); {returns} }} {CALLS}")
        },
        |count| {
            let initializers = repeat_template(count, "this.f$i = x;", "\n");
            let stores = repeat_template(count, "if (x < $i) o.f$i = o.f$j + 1;", " else ");
            let sum = repeat_template(count, "o.f$i", " + ");
            format!(
                "class C {{ init(x) {{ {initializers} }} }} fun f(x) {{ var o = C(x); {stores} return {sum}; }} {CALLS}"
            )
        },
    ];
    for (index, generate) in generators.into_iter().enumerate() {
        let [small, large] = [150, 600].map(|count| {
            let directory = TestDirectory::new().with_file("a.lox", generate(count));
            let (status, listing, errors) = directory.run("brolga emit mir -O a.lox");
            assert_eq!((status, &*errors), (0, ""), "program {index}");
            listing.len()
        });
        assert!(large < 6 * small, "the listing of program {index} grew from {small} to {large} bytes");
    }
}

#[test]
fn brackets_nest_up_to_the_limit_and_no_further() {
    for template in TEMPLATES {
        let nested = |depth| template.create_directory(&["(".repeat(depth), ")".repeat(depth)].join("x"), 1);
        template.assert_prints(&nested(900), 1);
        for directory in [nested(200_000), template.create_directory(&vec!["x"; 200_000].join("+"), 1)] {
            for command in ["run", "build", "check", "emit ast"] {
                let (status, _, errors) = directory.run(&format!("brolga {command} {}", template.name));
                assert_eq!((status, errors.lines().count()), (65, 1), "{command} {}", template.name);
                assert!(errors.ends_with("Too deeply nested.\n"), "{errors}");
            }
        }
    }
}

#[test]
fn deep_recursion_succeeds_and_infinite_recursion_overflows() {
    for (name, program) in [
        (
            "a.fun",
            "fun f(n) [\nif n == 0 [\nreturn [0]\n]\nreturn [f(n - 1)[0] + 1]\n]\nproc main() [\nprint(f(START)[0])\n]",
        ),
        ("a.k", "extern printd(x); def f(n) if n then f(n - 1) + 1 else 0; printd(f(START));"),
        (
            "a.wz",
            "program p: function f(n: integer): integer; begin if n = 0 then return (0); return (f(n - 1) + 1) end f;
            begin output(f(START)) end p.",
        ),
    ] {
        let from = |start| TestDirectory::new().with_file(name, program.replace("START", start));
        for level in ["-O0", "-O"] {
            let (status, output, _) = from("100000").run(&format!("brolga {level} {name}"));
            assert!(status == 0 && output.starts_with("100000"), "{level} {name}: {output}");
            let (status, _, errors) = from("0 - 1").run(&format!("brolga {level} {name}"));
            assert_eq!((status, errors.lines().next()), (70, Some("Stack overflow.")), "{level} {name}");
        }
    }
}

/// Returns a script with objects, loops, block locals and closures, whose values are live throughout.
fn generate_long_script(round_count: usize) -> String {
    let round = |n: usize| {
        let before = n - 1;
        format!(
            "var node{n} = Node({n}, node{before}); var half{n} = node{n}.value / 2;
            {{ var own = Node(half{n}, nil); fun add() {{ own.value = own.value + 1; return own.value; }} last = add; }}
            for (var i = 0; i < 3; i = i + 1) {{ total = total + last(); if (i == 1) text = text + \"x\"; }}
            fun get{n}() {{ return node{n}.next.value; }}
            if (get{n}() < total) print first.count() + total; else print nil;\n"
        )
    };
    let start = "class Node { init(value, next) { this.value = value; this.next = next; }
          count() { return this.value = this.value + 1; } }
        fun fail(node) { return node.missing; }
        var first = Node(0, nil); var node0 = Node(0, nil); var total = 0; var text = \"\"; var last;\n";
    let end =
        format!("print text; print get1() + half1 + node{round_count}.value; print last();\nfail(first);");
    [start.to_owned()].into_iter().chain((1..=round_count).map(round)).chain([end]).collect()
}

fn compute_long_script_output(round_count: usize) -> ProcessOutput {
    let mut total = 0.0;
    let mut output = String::new();
    for n in (1..=round_count).map(|n| n as f64) {
        total += 1.5 * n + 6.0;
        output += &format!("{}\n", n + total);
    }
    output += &format!(
        "{}\n{}\n{}\n",
        "x".repeat(round_count),
        round_count as f64 + 0.5,
        round_count as f64 / 2.0 + 4.0
    );
    let trace = format!(
        "Undefined property 'missing'.\n[line 3] in fail()\n[line {}] in script\n",
        5 * round_count + 6
    );
    create_output(70, &output, &trace)
}

/// Each entry of `commands` is a subcommand with its options.
fn assert_long_script_runs(round_count: usize, commands: &[&str]) -> TestDirectory {
    let (directory, expected) = (
        TestDirectory::new().with_file("a.lox", generate_long_script(round_count)),
        compute_long_script_output(round_count),
    );
    for command in commands {
        let mut line = format!("brolga {command} a.lox");
        if command.starts_with("build") {
            assert_eq!(directory.run(&line), create_output(0, "", ""), "{command}");
            line = "a".into();
        }
        for settings in ["", "BROLGA_GC=stress"] {
            assert_eq!(directory.run(&format!("{settings} {line}")), expected, "{settings} {command}");
        }
    }
    directory
}

#[test]
fn a_script_that_is_compiled_in_parts_runs_as_one() {
    let stripped = ["build --strip -O0", "build --strip -Og", "build --strip -O"];
    assert_long_script_runs(120, &[["run -O0", "run -Og", "run -O"], stripped].concat());
}

#[test]
fn a_script_that_indexes_collections_is_split() {
    let statements = "map[\"k\"] = list[0]; list[0] += map[\"k\"];\n".repeat(200);
    let directory =
        TestDirectory::new().with_file("a.lox", format!("var map = {{}}; var list = [0];\n{statements}"));
    let (status, _, table) = directory.run("brolga run -O0 --time-passes a.lox");
    let row = table.lines().find(|row| row.starts_with("split-entry")).unwrap();
    let change_count = row.split_whitespace().last();
    assert_eq!((status, change_count), (0, Some("1")), "{table}");
}

#[test]
fn a_script_with_debug_information_is_split_at_a_larger_size() {
    let directory = assert_long_script_runs(1_800, &["build -O0"]);
    let (_, code, _) = directory.run("brolga emit clif a.lox");
    assert!(code.matches("script:\n").count() > 2, "the script is too short to be split");
}

/// Returns the optimised MIR of a loop that follows `prelude`, and asserts that the program prints `output` first.
fn list_unrelated_loop(prelude: &str, output: &str) -> String {
    let source = format!(
        "{prelude}
        class Counter {{ init() {{ this.count = 0; }} add(n) {{ this.count = this.count + n; }} }}
        fun count(counter) {{ for (var i = 0; i < 10; i = i + 1) counter.add(i); return counter.count; }}
        print count(Counter());"
    );
    let directory = TestDirectory::new().with_file("a.lox", source);
    assert_eq!(directory.run("brolga run a.lox"), create_output(0, &format!("{output}45\n"), ""));
    directory.run("brolga emit mir -O --function count a.lox").1
}

#[test]
fn thousands_of_classes_at_one_call_leave_other_code_specialised() {
    let declare = |index| format!("class C{index} {{ get() {{ return {index}; }} }} visit(C{index}());\n");
    let classes: String = (0..2_000).map(declare).collect();
    let prelude = format!("var sum = 0; fun visit(item) {{ sum = sum + item.get(); }}\n{classes}print sum;");
    let listing = list_unrelated_loop(&prelude, "1999000\n");
    assert!(listing.contains("number = load .count") && !listing.contains("call"), "{listing}");
}

#[test]
fn a_type_that_converges_slowly_leaves_other_code_specialised() {
    // Each class reaches `item` only after the one before it, so inference widens its type.
    let declare = |index| format!("class C{index} {{ next() {{ return C{}(); }} }}\n", index + 1);
    let classes: String = (0..300).map(declare).collect();
    let prelude = format!(
        "{classes}class C300 {{ next() {{ return nil; }} }}
        var item = C0(); var length = 0; while (item != nil) {{ item = item.next(); length = length + 1; }} print length;"
    );
    let listing = list_unrelated_loop(&prelude, "301\n");
    assert!(listing.contains("number = load .count") && !listing.contains("call"), "{listing}");
}
