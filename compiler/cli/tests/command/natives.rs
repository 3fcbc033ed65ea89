//! Natives, compiled from C by the system's compiler.

use std::process::Command;

use crate::{ProcessOutput, TestDirectory, create_output};

const PROBE: &str = include_str!("probe.c");

impl TestDirectory {
    pub fn run_shell(self, line: &str) -> TestDirectory {
        let status = Command::new("sh").args(["-c", line]).current_dir(self.0.path()).status().unwrap();
        assert!(status.success(), "{line}");
        self
    }

    /// Compiles `natives.o` and `natives.so`.
    fn with_natives(self, source: &str) -> TestDirectory {
        let (_, header, _) = self.run("brolga header");
        self.with_file("brolga.h", header).with_file("natives.c", source).run_shell(
            "cc -std=c11 -Wall -Wextra -Werror -fPIC -I. -c natives.c && cc -shared natives.o -o natives.so -lm",
        )
    }

    pub fn with_probe(self) -> TestDirectory {
        self.with_natives(PROBE)
    }
}

/// Returns the output of `program`, and asserts that it is the same at every level, in an executable, and under GC
/// stress.
fn run_in_all_modes(name: &str, program: &str) -> ProcessOutput {
    let directory = TestDirectory::new().with_probe().with_file(name, program);
    let expected = directory.run(&format!("brolga run -O0 --link natives.so {name}"));
    assert_eq!(
        directory.run(&format!("brolga build -O --link natives.so {name} -o built")),
        create_output(0, "", "")
    );
    for stress in ["", "BROLGA_GC=stress"] {
        for level in ["-O0", "-Og", "-O"] {
            let line = format!("{stress} brolga run {level} --link natives.so {name}");
            assert_eq!(directory.run(&line), expected, "{line}");
        }
        assert_eq!(directory.run(&format!("{stress} built")), expected, "{stress} built");
    }
    expected
}

fn run_lox(program: &str) -> ProcessOutput {
    run_in_all_modes("program.lox", program)
}

#[test]
fn primitive_values_pass_to_and_from_c() {
    let program = r#"
        print negate(false); print nothing(); print text(1.5) + text(nil); print not_utf8();
        print odd_nan(); print tail(tail("a string that is long enough " + "to be joined as a rope"));
        put("in "); put(1); print " order"; print negate;"#;
    let output = "true\nnil\n1.5nil\na\u{FFFD}z\nNaN\nstring that is long enough to be joined as a rope\n\
        in 1 order\n<native fn>\n";
    assert_eq!(run_lox(program), create_output(0, output, ""));
}

#[test]
fn every_value_has_a_type() {
    let program = r#"class A { m() {} } fun t(x) { put(type_of(x)); }
        t(nil); t(true); t(1); t(""); t(t); t(A().m); t(A); t(A()); t(pair(1, 2));"#;
    assert_eq!(run_lox(program), create_output(0, "012344567", ""));
}

#[test]
fn c_can_call_every_kind_of_callable() {
    let program = r#"
        class Box { init(x) { this.x = x; } plus(y) { return this.x + y; } }
        class Empty {}
        fun five(a, b, c, d, e) { return a + b + c + d + e; }
        fun eight(a, b, c, d, e, f, g, h) { return five(a, b, c, d, e) + f + g + h; }
        print call1(call1(Box, "a" + "b").plus, "c"); print call0(Empty); print call1(negate, true);
        print call5(five, 1, 2, 3, 4, 5); print call8(eight, "1", "2", "3", "4", "5", "6", "7", "8");
        fun nest(n) { var own = text(n); if (n == 0) return own; return call1(nest, n - 1) + own; }
        print nest(9);"#;
    assert_eq!(
        run_lox(program),
        create_output(0, "abc\nEmpty instance\nfalse\n15\n12345678\n0123456789\n", "")
    );
}

#[test]
fn values_that_escape_to_c_are_not_specialised() {
    let program = r#"
        var state = 1;
        fun change() { state = "changed"; }
        keep(change);
        for (var i = 0; i < 2; i = i + 1) { print state; call_kept(); }
        class P { init() { this.x = 1; } m() { return "method"; } }
        var p = P();
        fun field() { return "field"; }
        for (var i = 0; i < 2; i = i + 1) { print p.x; print p.m(); set(p, "x", "s"); set(p, "m", field); }
        set(p, "un" + "mentioned", 7); print get(p, "unment" + "ioned"); print get(P(), "m")();"#;
    assert_eq!(run_lox(program), create_output(0, "1\nchanged\n1\nmethod\ns\nfield\n7\nmethod\n", ""));
}

#[test]
fn c_may_change_whatever_an_escaped_object_reaches() {
    let program = r#"
        class Box { init(item) { this.item = item; } get() { return this.item; } }
        class Crate < Box { twice(n) { return this.item + n; } }
        fun double(box) { var before = box.item; set(kept(), "item", "s"); return [before, box.item]; }
        var inner = Box(1);
        var outer = Box([{"key": inner}]);
        keep(get_entry(item(get(outer, "item"), 0), "key"));
        for (var i = 0; i < 2; i += 1) print double(inner);
        print call0(get(Crate(2), "get")); print call1(get(call1(Crate, "a"), "twice"), "b");
        fun readLate(box) { return box.late; }
        set(inner, "late", Box); print readLate(inner)(3).get();
        var numbers = [1, 2];
        var created = pair(numbers, 0);
        created[1] = fun () { return numbers[0]; };
        set_item(item(created, 0), 0, "first"); print call0(item(created, 1));
        var map = dict(); map[inner] = 4; print item(list_keys(map), 0).item;
        var local = Box(5); for (var i = 0; i < 2; i += 1) local.item += 1; print local.get();"#;
    let output = "[1, \"s\"]\n[\"s\", \"s\"]\n2\nab\n3\nfirst\ns\n7\n";
    assert_eq!(run_lox(program), create_output(0, output, ""));
}

#[test]
fn objects_that_do_not_reach_c_keep_their_inferred_types() {
    let program = r#"
        class P { init() { this.x = 1; } }
        fun sum(point, list) { var total = 0; for (var n in list) total += point.x * n; return total; }
        set(P(), "x", "s"); call0(fun () { return [P]; }); pair(1, 2)[0] = "s";
        class Q { init() { this.x = 2; } }
        print sum(Q(), [1, 2]);"#;
    let directory = TestDirectory::new().with_probe().with_file("p.lox", program);
    let (status, listing, _) = directory.run("brolga emit mir -O --function sum --link natives.so p.lox");
    assert!(
        status == 0 && listing.contains("number = load .x") && !listing.contains("check number"),
        "{listing}"
    );
}

#[test]
fn an_error_in_a_callback_returns_through_c() {
    let program =
        "fun bad() {\nreturn -nil;\n}\nfun outer() {\nwith_cleanup(bad);\n}\nprint 1;\nouter();\nprint 2;";
    let errors = "Operand must be a number.\n[line 2] in bad()\n[line 5] in outer()\n[line 8] in script\n\
        cleaned up after a failure\n";
    assert_eq!(run_lox(program), create_output(70, "1\n", errors));
    let program = "fun quit() { exit(3); } with_cleanup(quit); print 2;";
    assert_eq!(run_lox(program), create_output(3, "", "cleaned up after a failure\n"));
}

#[test]
fn api_misuse_is_a_runtime_error() {
    let directory = TestDirectory::new().with_probe();
    for (program, message) in [
        (r#"refuse("way");"#, "No way, 3 times."),
        ("negate(1);", "negate() needs a boolean but got a number."),
        ("tail(nil);", "tail() needs a string but got nil."),
        ("negate();", "Expected 1 arguments but got 0."),
        ("call0(1);", "Can only call functions and classes."),
        ("call0(negate);", "Expected 1 arguments but got 0."),
        (r#"class A {} get(A(), "ab" + "sent");"#, "Undefined property 'absent'."),
        ("refuse(chr(0));", "refuse() needs a string with no zero byte in it."),
        ("item(pair(1, 2), 2);", "item() asked for item 2 of a list of 2."),
        ("keep_wrongly(1); text(2); kept();", "kept() used a handle that has ended."),
        ("keep_wrongly(1); keep(2);", "keep() released a handle that had ended."),
        ("call_kept();", "call_kept() used NULL as a value."),
        (r#"var p = pin("a"); unpin(p); unpin(p);"#, "unpin() unpinned bytes that were not pinned."),
    ] {
        let errors = format!("{message}\n[line 1] in script\n");
        assert_eq!(
            directory.run_with_input(program, "brolga run --link natives.so -"),
            create_output(70, "", &errors),
            "{program}"
        );
    }
}

#[test]
fn endless_recursion_through_c_overflows_the_stack() {
    let directory = TestDirectory::new().with_probe();
    let (status, _, errors) =
        directory.run_with_input("fun f() { call0(f); } f();", "brolga run --link natives.so -");
    assert_eq!((status, errors.lines().next()), (70, Some("Stack overflow.")));
}

#[test]
fn a_handle_tracks_a_moved_object_and_a_pin_prevents_moves() {
    let program = r#"
        var garbage = "g" + "h";
        var loose = "lo" + "ose"; var still = "st" + "ill";
        keep(loose); loose = nil;
        var once = pin(still); var twice = pin(still);
        var before = address(kept()); var place = address(still);
        garbage = nil; unpin(once); collect();
        print address(kept()) != before; print kept();
        print address(still) == place; still = nil; collect(); print pinned(twice);
        print pinned(pin("literal")); print pinned(pin(pinned(twice) + " and enough text to make this a rope"));"#;
    let output = "true\nloose\ntrue\nstill\nliteral\nstill and enough text to make this a rope\n";
    assert_eq!(run_lox(program), create_output(0, output, ""));
}

#[test]
fn compaction_handles_pinning_and_unpinning() {
    let program = r#"
        class Node { init(text, next) { this.text = text; this.next = next; } }
        var list; var oldest = 0; var wrong = 0;
        for (var i = 0; i < 300; i = i + 1) {
          list = Node("node " + text(i), Node("garbage", list));
          pin("pin " + text(i));
          list.next = list.next.next;
          if (i > 2 * oldest + 5) { unpin(oldest); oldest = oldest + 1; collect(); }
        }
        for (var i = 299; list; i = i - 1) {
          if (list.text != "node " + text(i) or i >= oldest and pinned(i) != "pin " + text(i)) wrong = wrong + 1;
          list = list.next;
        }
        print oldest; print wrong;"#;
    assert_eq!(run_lox(program), create_output(0, "147\n0\n", ""));
}

#[test]
fn gc_stress_poisons_an_unpinned_pointer() {
    let directory = TestDirectory::new().with_probe();
    let program = r#"var s = "a" + chr(98); collect(); var p = pin_wrongly(s); var t = chr(233); print pinned(p); print s;"#;
    let result = directory.run_with_input(program, "BROLGA_GC=stress brolga run --link natives.so -");
    assert_eq!(result, create_output(0, "\u{FFFD}\u{FFFD}\nab\n", ""));
}

#[test]
fn fun_has_natives_and_lists() {
    let program = r#"
proc main() [
    xs = pair(1, "two")
    for i in range(300) [
        push(xs, [text(i)])
    ]
    print(count(xs), xs[1], xs[301], pair(true, 2), item([4, 5], 1), type_of({a: 1}), nothing())
    print(map(negate, [true]), call1(fun (x) [ return x * 2 ], 21))
    ys = [1, 2]
    for y in ys [
        call0(fun () [ ys[1] = 9 ])
        print(y)
    ]
]"#;
    let output = "302 two [\"299\"] [true, 2] 5 8 undefined\n[false] 42\n1\n2\n";
    assert_eq!(run_in_all_modes("program.fun", program), create_output(0, output, ""));
}

#[test]
fn natives_and_their_handles_persist_across_repl_inputs() {
    let input = "class A {} var a = A();\nset(a, \"la\" + \"ter\", 1);\na.later\nkeep(a);\nnegate(1)\ncollect();\nkept().later\n";
    let errors = "negate() needs a boolean but got a number.\n[line 1 of <input 5>] in script\n";
    assert_eq!(
        TestDirectory::new().with_probe().run_with_input(input, "brolga repl --link natives.so"),
        create_output(0, "1\n1\n", errors)
    );
}

#[test]
fn build_takes_objects_and_archives_too() {
    let directory = TestDirectory::new()
        .with_probe()
        .with_file("p.lox", "print negate(true);")
        .run_shell("ar rcs natives.a natives.o");
    for library in ["natives.o", "natives.a"] {
        assert_eq!(
            directory.run(&format!("brolga build --link {library} p.lox -o built")),
            create_output(0, "", "")
        );
        assert_eq!(directory.run("built"), create_output(0, "false\n", ""));
    }
}

#[test]
fn the_example_works() {
    let directory = TestDirectory::new()
        .with_natives(include_str!("../../../../runtime/examples/toolbox.c"))
        .with_file("deviation.lox", include_str!("../../../../runtime/examples/deviation.lox"))
        .with_file("long.txt", "é".repeat(10_000));
    let numbers = "2\r\n4\n4\n4\nnot a number\n\n5\n5\n7\n9";
    assert_eq!(
        directory.run_with_input(numbers, "brolga run --link natives.so deviation.lox"),
        create_output(0, "5\n2\n", "")
    );

    let program = r#"print read_file("long.txt"); read_file("missing.txt");"#;
    let errors = "Cannot open 'missing.txt': No such file or directory.\n[line 1] in script\n";
    assert_eq!(
        directory.run_with_input(program, "brolga run --link natives.so -"),
        create_output(70, &("é".repeat(10_000) + "\n"), errors)
    );
}

#[test]
fn c_modifies_lox_lists() {
    let program = r#"
        var xs = [1, 2];
        set_item(xs, 0, "one"); insert_item(xs, 1, nil); append_item(xs, [3]);
        print remove_item(xs, 2); print xs; print xs[0] + "!";
        collect();
        for (var i = 0; i < 300; i += 1) { insert_item(xs, 0, [i]); set_item(xs, 1, `s${i}`); }
        print [size(xs), xs[0], xs[1], xs[300], xs[302]];
        var foreign = pair(9, 4);
        foreign.append(6); foreign.sort(); foreign.insert(0, 1);
        print foreign.slice(1, 4).map(fun (n) { return n * 2; });"#;
    let output = "2\n[\"one\", nil, [3]]\none!\n[303, [299], \"s299\", \"s0\", [3]]\n[8, 12, 18]\n";
    assert_eq!(run_lox(program), create_output(0, output, ""));
}

#[test]
fn c_modifies_lox_maps() {
    let program = r#"
        class Key {}
        fun create() { return {"a": 1, 1: 2}; }
        var first = create(); var second = create(); var key = Key();
        set_entry(first, key, "object"); set_entry(first, "1", "string"); set_entry(second, "a", nil);
        print remove_entry(first, "a"); print remove_entry(first, "a");
        print [first, second, first[key], get_entry(first, 1), has_entry(second, "a"), has_entry(second, key)];
        for (var map in [dict(), {}]) {
          collect();
          for (var i = 0; i < 200; i += 1) set_entry(map, `k${i}`, [i]);
          for (var i = 0; i < 197; i += 1) remove_entry(map, `k${i}`);
          map[key] = 0; map.remove("k198");
          print [size(map), len(map), list_keys(map), map["k199"]];
        }"#;
    let last = "[3, 3, [\"k197\", \"k199\", Key instance], [199]]\n";
    let output = "1\nnil\n[{1: 2, Key instance: \"object\", \"1\": \"string\"}, {\"a\": nil, 1: 2}, \"object\", 2, true, false]\n";
    assert_eq!(run_lox(program), create_output(0, &[output, last, last].concat(), ""));
}

#[test]
fn collections_that_only_c_creates_hold_any_of_its_values() {
    let program = r#"
        var map = dict();
        set_entry(map, "list", pair(1, "a")); set_entry(map, 2, dict());
        var total = 0;
        for (var key in map) total += len(map[key]);
        set_item(map["list"], 0, "b");
        print map["list"][0] + map["list"][1]; print total; print type(map); print map.remove(2); print map;"#;
    assert_eq!(run_lox(program), create_output(0, "ba\n2\nmap\n{}\n{\"list\": [\"b\", \"a\"]}\n", ""));
}

#[test]
fn invalid_operations_on_collections_are_errors() {
    let directory = TestDirectory::new().with_probe();
    let changed_keys = "Can't add or remove a key during a loop over the map.";
    for (program, message) in [
        ("var m = {1: 2, 3: 4}; for (var k in m) remove_entry(m, 3);", changed_keys),
        ("var m = dict(); set_entry(m, 0, 0); for (var k in m) set_entry(m, k + 1, 0);", changed_keys),
        ("set_entry({}, 0/0, 1);", "set_entry() used NaN as a key."),
        ("set_item([1], 1, 1);", "set_item() set item 1 of a list of 1."),
        ("insert_item([1], 2, 1);", "insert_item() inserted item 2 in a list of 1."),
        ("remove_item([], 0);", "remove_item() asked for item 0 of a list of 0."),
        ("append_item({}, 1);", "append_item() needs a list but got a map."),
        ("get_entry([], 1);", "get_entry() needs a map but got a list."),
        ("size(1);", "size() needs a list or a map but got a number."),
    ] {
        std::fs::write(directory.0.path().join("program.lox"), program).unwrap();
        let (status, _, error) = directory.run("brolga run --link natives.so program.lox");
        assert_eq!((status, error.lines().next()), (70, Some(message)), "{program}");
    }
}

#[test]
fn c_follows_the_rules_of_fun_for_keys_and_loops() {
    let program = r#"
proc main() [
    d = {a: 1, b: 2}
    set_entry(d, "7", "x")
    remove_entry(d, "a")
    print(d, d["a"], d["b"], d[7], get_entry(d, 7), list_keys(d), keys(d), count(d))
    xs = [1, 2]
    for x in xs [
        set_item(xs, 1, 9)
        print(x)
    ]
]"#;
    let output = "{\"b\": 2, \"7\": \"x\"} undefined 2 x x [\"b\", \"7\"] [\"b\", \"7\"] 2\n1\n2\n";
    assert_eq!(run_in_all_modes("program.fun", program), create_output(0, output, ""));
}
