//! Sessions in gdb, in each language.

use std::fs;

use crate::{DEBUGGABLE_LEVELS, LEVELS, TestDirectory};

#[test]
fn plain_gdb_shows_lines_frames_and_numbers() {
    for level in LEVELS {
        let transcript = "
            > break shapes.lox:13 if n == 3
            > run
            Breakpoint 1…, fib (n=3) at shapes.lox:13
            13 if (n < 2) return n;
            > backtrace
            #0 …fib (n=3) at shapes.lox:13
            #1 …fib (n=4) at shapes.lox:14
            #2 …fib (n=5) at shapes.lox:14
            #3 …script () at shapes.lox:43
            > print n * 2
            $1 = 6";
        TestDirectory::with_executable("shapes.lox", level)
            .assert_gdb_transcript("gdb", "program", transcript);
    }
}

#[test]
fn an_optimised_argument_is_read_from_its_register() {
    let transcript = "
        > break fib if n == 1
        > run
        …fib (n=1) at shapes.lox:13
        > info address n
        …a variable in $xmm…";
    TestDirectory::with_executable("shapes.lox", "-O").assert_gdb_transcript("gdb", "program", transcript);
}

#[test]
fn values_print_as_the_language_shows_them() {
    let transcript = r#"
        > break Point.plus
        > break next
        > break describe
        > run
        Breakpoint 1, Point.plus (this=Point instance {x = 1, y = 2}, other=Point instance {x = 1, y = 2}) at shapes.lox:7
        > print twice
        $1 = <undefined>
        > continue
        > info locals
        step = 10
        > print count
        $2 = 0
        > delete 2
        > continue
        Breakpoint 3, describe (label="width", amount=26) at shapes.lox:29
        > print twice
        $3 = Point instance {x = 2, y = 4, self = Point instance {...}}
        > print tick
        $4 = <fn next>
        > print Point
        $5 = Point
        > print $get(twice, "self", "y") + 1
        $6 = 5
        > print $same(label, "width") + $same(label, nil)
        $7 = 1"#;
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("shapes.lox", level).assert_gdb_transcript(
            "brolga gdb",
            "program",
            transcript,
        );
    }
}

#[test]
fn a_name_resolves_to_the_declaration_in_scope() {
    let transcript = r#"
        > break describe
        > run
        > info locals
        No locals.
        > next
        31 print unit;
        > print unit
        $1 = "cm"
        > next 2
        33 print unit;
        > info locals
        unit = nil
        unit = "cm"
        > next
        35 return label + amount;
        > print unit
        $2 = "cm""#;
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("shapes.lox", level).assert_gdb_transcript(
            "brolga gdb",
            "program",
            transcript,
        );
    }
}

const STEPPING: &str = "
    > set breakpoint pending on
    > break shapes.lox:39
    > run
    > step
    Point.plus (…) at shapes.lox:7
    > step
    Point.init (this=Point instance {}, x=2, y=4) at shapes.lox:3
    > step 3
    8 return sum;
    > finish
    Value returned is $1 = Point instance {x = 2, y = 4}
    > step
    40 twice.self = twice;
    > step
    41 var total = 0;
    > next 2
    43 total = total + fib(i);
    > step
    fib (n=5) at shapes.lox:13
    > finish
    Value returned is $2 = 5
    > until
    42 for …
    > until
    45 var tick = counter(10);";

#[test]
fn stepping_follows_the_source_and_never_enters_the_runtime() {
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("shapes.lox", level).assert_gdb_transcript(
            "brolga gdb",
            "program",
            STEPPING,
        );
    }
}

#[test]
fn variables_can_be_watched_and_assigned() {
    let transcript = r#"
        > break shapes.lox:43
        > run
        > delete
        > watch total
        > continue
        Old value = 0
        New value = 5
        > set var i = 7
        > delete
        > break counter
        > continue
        > print total
        $1 = 5
        > next
        > watch -location count
        > continue
        Old value = 0
        New value = 10
        > set var step = 0.5
        > delete
        > break shapes.lox:31
        > continue
        > set var unit = true
        > set var amount = label
        > continue
        20.5
        true
        …exited normally]"#;
    TestDirectory::with_executable("shapes.lox", "-O0").assert_gdb_transcript(
        "brolga gdb",
        "program",
        transcript,
    );
}

#[test]
fn an_error_stops_with_the_failing_frame() {
    let failing = r#"#… describe (label="width", amount=26) at shapes.lox:35"#;
    for level in DEBUGGABLE_LEVELS {
        let directory = TestDirectory::with_executable("shapes.lox", level);
        let transcript = format!(
            "> run
            Operands must be two numbers or two strings.
            {failing}
            > print unit
            $1 = \"cm\"
            > continue
            …exited with code 0106]"
        );
        directory.assert_gdb_transcript("brolga gdb", "program", &transcript);
        directory.assert_gdb_transcript(
            "gdb",
            "program",
            "> run\n> backtrace\n#… describe (label=…, amount=26) at shapes.lox:35",
        );
    }
}

#[test]
fn values_print_from_a_core_file() {
    let directory = TestDirectory::with_executable("shapes.lox", "-O0");
    directory.assert_gdb_transcript("gdb", "program", "> set environment BROLGA_MAX_HEAP 16M\n> break describe\n> run\n> generate-core-file core\nSaved corefile core");
    assert!(fs::metadata(directory.0.path().join("core")).unwrap().len() < 100 << 20);
    let transcript = r#"
        > backtrace
        #0 describe (label="width", amount=26) at shapes.lox:29
        > print origin
        $1 = Point instance {x = 1, y = 2}"#;
    directory.assert_gdb_transcript("brolga gdb", "program core", transcript);
}

#[test]
fn code_compiled_in_memory_is_debugged_like_an_executable() {
    TestDirectory::new().assert_gdb_transcript("brolga gdb", "--args brolga run -g shapes.lox", STEPPING);
    let transcript = "
        > set breakpoint pending on
        > break fib if n == 3
        > run
        …fib (n=3) at shapes.lox:13
        > backtrace
        #1 …fib (n=4) at shapes.lox:14
        > delete
        > continue
        #… describe (…) at shapes.lox:35";
    TestDirectory::new().assert_gdb_transcript(
        "brolga gdb",
        "--args brolga run -g -O shapes.lox",
        transcript,
    );
}

#[test]
fn a_closure_does_not_show_a_shadowed_global() {
    let source = "fun outer(hidden, used, own) {\nfun inner(own) {\nprint used + own;\n}\ninner(1);\n}
        var hidden = 2; var used = 3; var own = 4; var other = 5; outer(6, 7, 8);";
    let directory = TestDirectory::new();
    fs::write(directory.0.path().join("a.lox"), source).unwrap();
    assert_eq!(directory.run_command(&["brolga", "build", "a.lox"]), "");
    let transcript = "> break a.lox:3\n> run\n> print hidden\n$1 = <optimized out>\n> print used\n$2 = 7
        > print own\n$3 = 1\n> print other\n$4 = 5";
    directory.assert_gdb_transcript("brolga gdb", "a", transcript);
}

#[test]
fn a_breakpoint_on_any_instruction_preserves_the_result() {
    const STEPS: &str = "set $left = 100\nwhile $left--\nbreak *$pc\nstepi\ndelete\nend\n";
    let directory = TestDirectory::new();
    fs::write(directory.0.path().join("steps"), STEPS).unwrap();
    // One reads constants, and the other also selects by a comparison.
    for update in ["x = x * 1.5 - 3;", "x = x * 1.5; if (x > 40) x = x - 37;"] {
        let source = format!("var x = 7;\nfor (var i = 0; i < 30; i = i + 1) {{\n{update}\n}}\nprint x;");
        fs::write(directory.0.path().join("a.lox"), source).unwrap();
        let printed = directory.run_command(&["brolga", "run", "a.lox"]);
        let transcript = format!(
            "> set breakpoint pending on\n> break a.lox:3\n> run\n> delete\n> source steps\n> continue\n{printed}"
        );
        for level in LEVELS {
            directory.assert_gdb_transcript(
                "gdb",
                &format!("--args brolga run -g {level} a.lox"),
                &transcript,
            );
        }
        for cpu in ["any", "native"] {
            assert_eq!(directory.run_command(&["brolga", "build", "-O", "--target-cpu", cpu, "a.lox"]), "");
            directory.assert_gdb_transcript("gdb", "a", &transcript);
        }
        assert_eq!(directory.run_command(&["brolga", "build", "-O", "--strip", "a.lox"]), "");
        directory.assert_gdb_transcript("gdb", "a", &transcript.replace("a.lox:3", "script"));
    }
}

#[test]
fn functions_typed_into_the_repl_take_breakpoints() {
    let directory = TestDirectory::new();
    let typed = "class Box {}\nvar box = Box();\nfun show(it) {\n  print it;\n}\nbox.size = 3;\nshow(box);\n";
    fs::write(directory.0.path().join("typed"), typed).unwrap();
    let transcript = "
        > set breakpoint pending on
        > break show
        > run repl -g < typed
        …show (it=Box instance {size = 3}) at …:2
        > print box
        $1 = Box instance {size = 3}";
    directory.assert_gdb_transcript("brolga gdb", "brolga", transcript);
}

#[test]
fn sources_with_non_ascii_paths_are_found_from_another_directory() {
    let directory = TestDirectory::new();
    fs::create_dir(directory.0.path().join("mes leçons")).unwrap();
    fs::rename(directory.0.path().join("shapes.lox"), directory.0.path().join("mes leçons/été 1.lox"))
        .unwrap();
    assert_eq!(directory.run_command(&["brolga", "build", "mes leçons/été 1.lox", "-o", "program"]), "");
    let transcript = "
        > cd /
        > break 'été 1.lox':14
        > run
        14 var a = fib(n - 1);";
    directory.assert_gdb_transcript("gdb", "program", transcript);
}

#[test]
fn winzig_variables_have_their_declared_types() {
    let transcript = "
        > break after if now == green
        > run
        Breakpoint 1, after (now=green, mark=99 'c') at lights.wz:8
        > next
        > print wraps
        $1 = true
        > whatis cycles
        type = integer
        > ptype light
        type = enum colour {red, amber, green}
        > finish
        Value returned is $2 = red
        > continue
        Division by zero.
        > backtrace
        #… share (whole=100, parts=0) at lights.wz:16
        #… lights () at lights.wz:23";
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("lights.wz", level)
            .assert_gdb_transcript("gdb", "program", transcript);
    }
    let transcript = "> break 22\n> run\n> set var busy = true\n> set var cycles = 5\n> continue\nbusy\n125";
    TestDirectory::with_executable("lights.wz", "-O0").assert_gdb_transcript("gdb", "program", transcript);
}

#[test]
fn kaleidoscope_has_frames_and_loop_variables() {
    let transcript = "
        > break fib if n == 4
        > run
        Breakpoint 1, fib (n=4) at series.k:5
        > up
        #1 … total (last=6) at series.k:13
        > info locals
        i = 4
        sum = 4
        > down
        > finish
        Value returned is $1 = 3";
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("series.k", level).assert_gdb_transcript("gdb", "program", transcript);
    }
}

#[test]
fn fun_has_lists_dictionaries_and_a_main_of_its_own() {
    let transcript = r#"
        > break main
        Breakpoint 1 at …: file stock.fun, line 7.
        > break worth if $same($get(item, "name"), "bolt")
        > run
        > print sum
        $1 = undefined
        > continue
        Breakpoint 2, worth (item={"name": "bolt", "price": 3.5}, rate=10) at stock.fun:2
        > up
        > print items
        $2 = [{"name": "nut", "price": 2}, {"name": "bolt", "price": 3.5}, [...]]
        > print $get(items, 0, "price")
        $3 = 2"#;
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("stock.fun", level).assert_gdb_transcript(
            "brolga gdb",
            "program",
            transcript,
        );
    }
}

#[test]
fn imported_files_have_their_own_lines() {
    let transcript = "
        > break scale.lox:3
        > run
        …scale (n=5) at …scale.lox:3
        3 var product = n * factor;
        > backtrace
        #0 …scale (n=5) at …scale.lox:3
        #1 …script () at importer.lox:3
        > list
        1 var offset = 5;
        > print factor
        $1 = 7
        > info functions ^scale$
        File …scale.lox:
        2: …scale…
        > continue
        35";
    for level in DEBUGGABLE_LEVELS {
        let directory = TestDirectory::with_executable("importer.lox", level);
        directory.assert_gdb_transcript("brolga gdb", "--args program 7", transcript);
    }
    let transcript = "
        > set breakpoint pending on
        > break importer.lox:1
        > run
        1 var factor = num(args()[0]);
        > next
        1 var offset = 5;
        > next 2
        3 var result = scale(offset);
        > step
        scale (n=5) at …scale.lox:3
        > continue
        35";
    let target = format!("--args {} run -g importer.lox -- 7", crate::BROLGA);
    TestDirectory::new().assert_gdb_transcript("brolga gdb", &target, transcript);
}

#[test]
fn lox_maps_have_keys_of_any_type_and_omit_removed_entries() {
    let transcript = r#"
        > break collections.lox:35
        > run
        > print ages
        $1 = {"ann": 31, 1: "one", "1": "text", Point instance {x = 0}: [1.5, Infinity], true: {}}
        > print $get(ages, 1)
        $2 = "one"
        > print $get(ages, "1")
        $3 = "text"
        > print $get(ages, origin, 0)
        $4 = 1.5
        > print $get(ages, true)
        $5 = {}
        > print $get(ages, "bob")
        dictionary of 5 has no member 'bob'.
        > print $get(ages, nil)
        dictionary of 5 has no member nil.
        > print $get(ages, origin, 2)
        list of 2 has no member 2."#;
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("collections.lox", level).assert_gdb_transcript(
            "brolga gdb",
            "program",
            transcript,
        );
    }
}

#[test]
fn stepping_follows_for_in_loops_and_enters_callbacks() {
    let transcript = "
        > break script
        > run
        1 class Point …
        > next
        2 var origin = Point(0);
        > break collections.lox:13 if number == 2
        > continue
        > next
        12 for (var number in numbers) {
        > next
        13 if (number == 2) continue;
        > print number
        $1 = 3
        > next 5
        14 if (number == 4) break;
        > next
        17 return sum;
        > break scale
        > continue
        > step
        lambda (number=1) at collections.lox:22
        > print factor
        $2 = 10
        > step
        lambda (number=2) at collections.lox:22
        > finish
        > next
        24 var large = scaled.filter(fun (number) {
        > next
        27 large.sort(fun (left, right) {
        > step
        lambda (left=30, right=20) at collections.lox:28
        > step
        30 return large;
        > print large
        … = [30, 20]";
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("collections.lox", level).assert_gdb_transcript(
            "brolga gdb",
            "program",
            transcript,
        );
    }
}

#[test]
fn an_mi_front_end_can_expand_collections() {
    let commands =
        ["-enable-pretty-printing", "-var-create map * ages", "-var-list-children --all-values map"]
            .map(|command| format!("interpreter-exec mi \"{command}\""));
    let mut words = vec!["brolga", "gdb", "--interpreter=mi", "-nx", "-batch", "program"];
    let all_commands =
        ["break collections.lox:35", "run"].into_iter().chain(commands.iter().map(String::as_str));
    words.extend(all_commands.flat_map(|command| ["-ex", command]));
    let output = TestDirectory::with_executable("collections.lox", "-O0").run_command(&words);
    let children: Vec<&str> =
        output.split("exp=\"").skip(1).map(|child| child.split("\",numchild").next().unwrap()).collect();
    assert_eq!(children, [r#"[\"ann\"]"#, "[1]", r#"[\"1\"]"#, "[Point instance]", "[true]"], "{output}");
    assert!(output.contains(r#"exp="[1]",numchild="0",value="\"one\"""#), "{output}");
}

#[test]
fn numbers_that_are_computed_as_integers_print_as_numbers() {
    let transcript = "
        > break 4
        > run
        > info locals
        scaled = -3000001
        i = -1
        > continue
        > print scaled
        $1 = 0
        > continue
        > print scaled / 2
        $2 = 1500000.5";
    TestDirectory::with_executable("integers.lox", "-O").assert_gdb_transcript(
        "brolga gdb",
        "program",
        transcript,
    );
}

#[test]
fn a_variable_whose_declaration_has_no_code_is_out_of_scope_after_its_block() {
    let transcript = r#"
        > break 7
        > run
        > print name
        $1 = "global"
        > info locals
        No locals."#;
    for level in LEVELS {
        TestDirectory::with_executable("block_scope.lox", level).assert_gdb_transcript(
            "brolga gdb",
            "program",
            transcript,
        );
    }
}

#[test]
fn an_inlined_recursive_call_does_not_show_the_stack_slot_of_its_caller() {
    // The dead branch has so many live variables that `depth` stays in a stack slot.
    let repeat =
        |template: &str| (0..260).map(|index| template.replace('$', &index.to_string())).collect::<String>();
    let [declarations, updates, uses] = ["var v$ = clock();", "v$ = v$ + 1;", "+ v$"].map(repeat);
    let source = format!(
        "var verbose = false;
        fun descend(n) {{
          var depth = n * 10;
          if (verbose) {{ {declarations} for (var i = 0; i < clock(); i = i + 1) {{ {updates} }} print 0 {uses}; }}
          if (n < 1) return 0;
          print depth;
          return descend(n - 1) + descend(n - 2);
        }}
        print descend(4);"
    );
    let directory = TestDirectory::new();
    fs::write(directory.0.path().join("a.lox"), source).unwrap();
    assert_eq!(directory.run_command(&["brolga", "build", "-O", "a.lox"]), "");
    let commands =
        ["break 6", "run", "print depth", "continue", "print depth"].map(|command| ["-ex", command]);
    let output = directory
        .run_command(&[&["brolga", "gdb", "-nx", "-batch"], commands.as_flattened(), &["a"]].concat());
    assert!(["$2 = 30\n", "$2 = <optimized out>\n"].iter().any(|line| output.contains(line)), "{output}");
}
