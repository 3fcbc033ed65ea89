//! The REPL's optimised inputs: what they keep of the session, and the commands that show them.

use crate::{ProcessOutput, TestDirectory, create_output};

const FIB: &str = "fun fib(n) { if (n < 2) return n; return fib(n - 1) + fib(n - 2); }\n";
const NODE: &str = "class Node { init(value, next) { this.value = value; this.next = next; } get() { return this.value; } }\n";

/// Also checks that the results are the same when every allocation collects.
fn run_repl(input: &str) -> ProcessOutput {
    let directory = TestDirectory::new();
    let result = directory.run_with_input(input, "brolga repl");
    assert_eq!(directory.run_with_input(input, "BROLGA_GC=stress brolga repl"), result);
    result
}

fn read_output(input: &str, line: &str) -> String {
    let (status, output, errors) = TestDirectory::new().run_with_input(input, line);
    assert_eq!((status, &*errors), (0, ""));
    output
}

/// Returns, for each line that `:time` printed, true if the input was optimised.
fn list_tiers(input: &str, line: &str) -> Vec<bool> {
    let output = read_output(input, line);
    output
        .lines()
        .filter(|line| line.starts_with("time: "))
        .map(|line| line.ends_with(" ms, optimised)"))
        .collect()
}

#[test]
fn only_an_input_that_reaches_a_loop_or_a_recursion_is_optimised() {
    let definitions = "fun twice(x) { return x + x; }\nclass C { count(n) { while (n > 0) n -= 1; } id() {} }\nvar c = C();\n";
    let input =
        format!("{FIB}{definitions}:time\n1 + 2\ntwice(2)\nc.id()\nfun f() {{ fib(3); }}\nf()\nc.count(3)\n");
    assert_eq!(list_tiers(&input, "brolga repl"), [false, false, false, false, true, true]);
    assert_eq!(list_tiers(&input, "brolga repl -g"), [false; 6]);
    let input = "proc f(n) [ while n > 0 [ n = n - 1 ] ]\n:time\ncount([1])\nf(3)\n";
    assert_eq!(list_tiers(input, "brolga repl --lang fun"), [false, true]);
    let input = "def f(n) if n < 1 then 0 else f(n - 1);\n:time\n1 + 2;\nf(3);\n";
    assert_eq!(list_tiers(input, "brolga repl --lang kaleidoscope"), [false, true]);
}

#[test]
fn globals_keep_their_last_values_after_an_error_or_a_stack_overflow() {
    let input = "\
        var count = 0; var last;
        while (true) { count += 1; last = [count]; if (count == 5) -last; }
        [count, last]
        fun descend(n) { if (n < 100) count = n; descend(n + 1); }
        descend(0)
        count";
    let (status, output, errors) = TestDirectory::new().run_with_input(input, "brolga repl");
    assert_eq!((status, &*output), (0, "[5, [5]]\n99\n"));
    assert!(
        errors.starts_with("Operand must be a number.") && errors.contains("Stack overflow."),
        "{errors}"
    );
}

#[test]
fn instances_from_an_optimised_input_get_new_fields_types_and_subclasses() {
    let input = format!(
        r#"{NODE}var list;
        for (var i = 1; i < 4; i += 1) list = Node(i, list);
        fun sum() {{ var total = list.get(); for (var n = list.next; n != nil; n = n.next) total += n.get(); return total; }}
        sum()
        var seen = {{}}; seen[list] = "first"; list.label = "head"; list.next.get = fun () {{ return 20; }};
        sum()
        class Double < Node {{ get() {{ return super.get() * 2; }} }}
        list.next.next = Double(100, nil);
        sum()
        for (var n = list; n != nil; n = n.next) {{ n.value = "s"; n.extra = n.next; }}
        [list.label, list.get(), list.extra == list.next, seen[list]]"#
    );
    assert_eq!(run_repl(&input), create_output(0, "6\n24\n223\n[\"head\", \"s\", true, \"first\"]\n", ""));
}

#[test]
fn closures_and_map_keys_outlive_the_input_that_created_them() {
    let input = r#"class Box { init(v) { this.v = v; } }
        fun makeCounter(n) { return fun () { return n += 1; }; }
        var counters = []; var number; var text; var names = {};
        for (var i = 0; i < 2; i += 1) { counters.append(makeCounter(10 * i)); number = Box(i); text = Box("t"); names[number] = 1; names[text] = 2; }
        counters[1]()
        for (var counter in counters) print counter();
        [counters[0](), names[number], names[text]]"#;
    assert_eq!(run_repl(input), create_output(0, "11\n1\n12\n[2, 1, 2]\n", ""));
}

#[test]
fn a_replaced_function_stays_optimisable_while_an_object_holds_it() {
    let redefinitions = "fun f(n) { return n; }\n".repeat(600);
    let input =
        format!("fun f(n) {{ while (n > 0) n -= 1; }}\nvar kept = [f];\n{redefinitions}:time kept[0](3);\n");
    assert_eq!(list_tiers(&input, "brolga repl"), [true]);
}

#[test]
fn an_input_runs_after_the_mir_of_a_callee_has_been_freed() {
    let redefinitions = "fun unrelated() {}\n".repeat(300);
    let input = format!(
        "var xs = [3, 1, 2]; var method = xs.sort;\nfun sort(list) {{}}\n{redefinitions}\
         for (var i = 0; i < 2; i += 1) method();\nprint xs;\n"
    );
    assert_eq!(read_output(&input, "brolga repl"), "[1, 2, 3]\n");

    let redefinitions = "def unrelated(x) x;\n".repeat(300);
    let input = format!(
        "def f(n) if n < 1 then 0 else 1 + f(n - 1);\ndef h(x) f(x) + 1; 1;\ndef f(n) 0;\n{redefinitions}\
         (for i = 0, i < 2 in h(5)) + h(3);\n"
    );
    assert!(read_output(&input, "brolga repl --lang kaleidoscope").ends_with("Evaluated to 4.000000\n"));
}

#[test]
fn listings_show_the_optimised_code_that_ran() {
    let before = read_output(&format!("{FIB}:mir fib\n"), "brolga repl");
    assert!(before.starts_with("function fib -> any"), "{before}");
    let after = read_output(&format!("{FIB}fib(5);\n:mir fib\n:asm\n:clif fib\n"), "brolga repl");
    assert!(
        after.starts_with("function fib -> number") && after.contains("script:\n") && after.contains("fadd"),
        "{after}"
    );
    let inlined = "fun half(x) { return x / 2; }\nfor (var i = 0; i < 1; i += 1) print half(i);\n:mir half\n";
    assert!(read_output(inlined, "brolga repl").starts_with("0\nfunction script"));
}

#[test]
fn remarks_and_a_profile_describe_an_input() {
    let input = format!(
        "{NODE}var list;\n:remarks for (var i = 0; i < 9; i += 1) list = Node(i, list);\nlist.value\n"
    );
    let output = read_output(&input, "brolga repl");
    assert!(
        output.contains(": remark: ") && output.contains("Node") && output.ends_with("\n8\n"),
        "{output}"
    );
    let output = read_output(&format!("{FIB}:profile fib(36)\n"), "brolga repl");
    assert!(output.starts_with("14930352\nProfile: ") && output.contains("fib"), "{output}");
    let (_, _, errors) = TestDirectory::new().run_with_input(":profile 1\n", "brolga repl -g");
    assert!(errors.contains("without -g"), "{errors}");
}

#[test]
fn an_earlier_call_does_not_narrow_the_type_of_a_function() {
    let input = "fun twice(x) { return x + x; }\n:type twice\ntwice(1);\n:type twice\n";
    assert_eq!(read_output(input, "brolga repl"), "(Any) -> Number | String\n".repeat(2));
    let input = "class C { init() { this.k = 2; } scale(x) { return this.k * x; } }\nvar c = C();\nc.scale(1);\n:type c.scale\n:type c.scale(1)\n";
    assert_eq!(read_output(input, "brolga repl"), "(Any) -> Number\nNumber\n");
}
