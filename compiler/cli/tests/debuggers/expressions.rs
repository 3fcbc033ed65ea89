//! Expressions, assignments and calls in the program's own language, in gdb and lldb.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::{BROLGA, TestDirectory, matches_pattern};

const GDB_TARGETS: [&str; 2] = ["program", "--args brolga run -g jobs.lox"];
const LLDB_TARGETS: [&str; 2] = ["program", "-- brolga run -g jobs.lox"];

#[test]
fn gdb_evaluates_lox_expressions() {
    let transcript = r#"
        > set breakpoint pending on
        > break jobs.lox:inner if value == nil and len("é") == 1
        > run
        …inner (value=nil, long=3) at jobs.lox:17
        > print long
        $1 = 3
        > print !value and !!0 and value != false
        $2 = true
        > up
        > print job.next.name
        $3 = "test"
        > print xs[3] + len(xs) / 8
        $4 = 13.5
        > print ages["ann"] == 31 ? ages["zed"] or job.name[1] + "!" : 0
        $5 = "u!"
        > print job == job.next or "build" > job.name or job.name != "bu" + "ild"
        $6 = false
        > print job.next
        > print $.name
        $8 = "test"
        > print/x xs[0]
        $9 = 0xa
        > print $get(job, "name") == "build" && !$same(job, nil)
        $10 = true
        > print $pc
        $11 = (void (*)()) 0x…
        > printf "%.1f\n", $eval("xs[1]")
        11.0
        > print job.nope
        Job instance has no field 'nope'.
        > print xs[4]
        list of 4 has no index 4.
        > print job.name + 1
        Cannot apply '+' to "build" and 1.
        > print (int) job == 0
        Expected the end of the expression, but found 'job'.
        > display job.runs + 1
        1: job.runs + 1 = 1
        > condition 1 long == 4 and value.next
        > continue
        …inner (value=Job instance {…}, long=4) at jobs.lox:17
        > tbreak jobs.lox:35
        > continue
        1: job.runs + 1 = 2"#;
    let directory = TestDirectory::with_executable("jobs.lox", "-O0");
    for target in GDB_TARGETS {
        directory.assert_gdb_transcript("brolga gdb", target, transcript);
    }
}

#[test]
fn gdb_evaluates_fun_expressions() {
    let transcript = r#"
        > break worth if item["price"] - 2 and count(item) == 2
        > run
        …worth (item={"name": "bolt", "price": 3.5}, rate=10) at stock.fun:2
        > print item["nope"] or 0 or "" or item["name"] + 1
        $1 = "bolt1"
        > set var item["price"] = 10
        > set var item[3] = "a\n"
        > print item["3"]
        $2 = "a\n"
        > delete
        > print worth(item, 3)
        $3 = 30
        > continue
        120"#;
    TestDirectory::with_executable("stock.fun", "-O0").assert_gdb_transcript(
        "brolga gdb",
        "program",
        transcript,
    );
}

#[test]
fn assigned_strings_and_objects_survive_collections() {
    // The first collections have made `job`, `xs` and `ages` old, so each store needs the write barrier.
    let transcript = r#"
        > set breakpoint pending on
        > break jobs.lox:33
        > run
        > set var job.name = "abc"
        > set var job.next = Job("new" + "!", nil)
        > set var xs[0] = "first"
        > set var ages["key"] = job.describe("x")
        > set var job.added = xs[1] += 1
        > print job.added * xs[1]
        $1 = 144
        > set var xs[4] = 0
        list of 4 has no index 4.
        > tbreak jobs.lox:24
        > continue
        > set var total = "captured "
        > up
        > tbreak jobs.lox:22
        > continue
        > set var amount = "variable"
        > continue
        captured variable
        ["abc", "new!", "first", {"key": "xabc"}]"#;
    let directory = TestDirectory::with_executable("jobs.lox", "-O0");
    for target in GDB_TARGETS {
        directory.assert_gdb_transcript("brolga gdb", target, transcript);
    }
    let stressed = format!("> set environment BROLGA_GC stress\n{transcript}");
    directory.assert_gdb_transcript("brolga gdb", "program", &stressed);
}

#[test]
fn a_call_that_fails_returns_to_the_debugger() {
    let source = "fun fail(x) { return -x; }\nfun recurse() { recurse(); }\nfun leave() { exit(3); }
        fun allocate(count) { var last; for (var i = 0; i < count; i += 1) last = [i]; print last; }
        fun stop(kept) {\nprint kept;\nallocate(99999);\nprint kept;\nfail(kept); }\nstop([\"kept\"]);";
    let transcript = r#"
        > break 6
        > run
        > print fail(nil)
        Operand must be a number.
        > print fail()
        Expected 1 arguments but got 0.
        > print kept()
        Can only call functions and classes.
        > call recurse()
        Stack overflow.
        > call leave()
        The call tried to exit with status 3.
        > call allocate(100000)
        [99999]
        > call allocate(100000000)
        The call needs a garbage collection, which cannot run while the program is stopped.
        > stepi
        > print fail(1)
        The program is stopped inside a statement…
        > continue
        ["kept"]
        [99998]
        ["kept"]
        …SIGTRAP…
        > print fail(len(x))
        $2 = -1
        > continue
        …exited with code 0106]"#;
    TestDirectory::with_source("a.lox", source).assert_gdb_transcript("brolga gdb", "program", transcript);
}

#[test]
fn optimised_code_can_be_read_but_not_given_other_types() {
    let transcript = r#"
        > break jobs.lox:33
        > run
        > print job.next.name == "test" and xs[1]
        $1 = 11
        > set var job.runs = "abc"
        The program is optimised for the types that it has. This needs -O0.
        > set var job = nil
        The program is optimised for the types that it has. This needs -O0.
        > print job.describe("")
        The program is optimised for the types that it has. This needs -O0."#;
    TestDirectory::with_executable("jobs.lox", "-Og").assert_gdb_transcript(
        "brolga gdb",
        "program",
        transcript,
    );
}

#[test]
fn output_printf_and_bare_set_never_apply_c_to_dynamic_values() {
    let transcript = r#"
        > set breakpoint pending on
        > break jobs.lox:17 if value == nil
        > run
        > output value == nil
        true
        > set value = "abc"
        'value' is unchanged, because "set" evaluates C. Use "set var".
        > set $count = 2
        > printf "%s %d %.1f %d%%\n", value, value == nil, long / 2, $count
        nil 1 1.5 2%
        > up-silently
        > printf "%s, %s, %s\n", job.next.name, ages, "a, b"
        test, {"ann": …}, a, b
        > printf "%f\n", job
        %f needs a number, not Job instance. Use %s.
        > output/x xs[3]
        0xd
        > output $rsp
        (void *) 0x…"#;
    for target in GDB_TARGETS {
        let directory = TestDirectory::with_executable("jobs.lox", "-O0");
        directory.assert_gdb_transcript("brolga gdb", target, transcript);
    }
}

#[test]
fn c_expressions_keep_their_meaning() {
    let transcript = "
        > break after
        > run
        > print 7 / 2
        $1 = 3
        > print/x cycles + 255
        $2 = 0xff
        > print -elements 2 -- \"abc\"
        $3 = \"ab\"...
        > print lights
        $4 = {…} 0x… <lights>
        > display/i $pc
        1: x/i $pc
        => 0x…
        > disable display 1
        > info display
        1: n /i $pc
        > watch -location cycles
        > delete 1
        > continue
        New value = 1";
    TestDirectory::with_executable("lights.wz", "-O0").assert_gdb_transcript(
        "brolga gdb",
        "program",
        transcript,
    );
}

#[test]
fn an_editor_evaluates_expressions_through_mi() {
    let directory = TestDirectory::with_executable("jobs.lox", "-O0");
    let mut command = Command::new(BROLGA);
    command.args(["gdb", "-nx", "--interpreter=mi", "program"]).current_dir(directory.0.path());
    let mut gdb = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(gdb.stdout.take().unwrap()).lines().map(Result::unwrap);
    for (request, expected) in [
        ("-enable-pretty-printing", "^done"),
        (r#"-break-insert -c "value == nil and true" inner"#, "^done…"),
        ("-exec-run", r#"*stopped…{name="value",value="nil"}…"#),
        (
            r#"7-data-evaluate-expression --thread 1 --frame 1 "ages[\"ann\"] + len(xs)""#,
            r#"7^done,value="35""#,
        ),
        ("-data-evaluate-expression long", r#"^done,value="3""#),
        ("-data-evaluate-expression value.next", r#"^error,msg="nil has no field 'next'.""#),
        ("-var-create --thread 1 --frame 1 path * job.next.name", r#"^done,name="path"…value="\"test\""…"#),
        ("-var-create variable * value", "^done…"),
        (r#"-var-assign variable "\"abc\"""#, r#"^done,value="\"abc\"""#),
        (r#"-data-evaluate-expression --thread 1 --frame 1 "job.next.name = job.describe(\"é\")""#, "^done…"),
        ("-stack-select-frame 0", "^done"),
        ("-var-update --all-values path", r#"^done,changelist=[{name="path",value="\"…build\""…"#),
        ("-break-watch --thread 1 --frame 1 job.runs", r#"^done,wpt={number="2"…"#),
        ("-exec-continue", r#"*stopped,reason="watchpoint-trigger"…value={old="0",new="1"}…"#),
        ("-gdb-exit", "^exit"),
    ] {
        writeln!(gdb.stdin.as_mut().unwrap(), "{request}").unwrap();
        let is_response = |line: &String| {
            let record = line.trim_start_matches(char::is_numeric);
            record.starts_with("*stopped") || record.starts_with('^') && record != "^running"
        };
        let response = lines.find(is_response).unwrap();
        assert!(matches_pattern(expected, &response), "{request}: {response}");
    }
    assert!(gdb.wait().unwrap().success());
}

#[test]
fn lldb_evaluates_lox_expressions() {
    let transcript = r#"
        > b inner if value == nil and long > 1
        > run
        …inner(value=nil, long=3) at jobs.lox:17:3
        > p long
        3
        > p value = "abc"
        > frame variable value
        (brolga_dynamic) value = "abc"
        > up
        > p job.next.name == "test" and xs[3] + len(ages)
        15
        > p job.next = Job(job.describe("re"), nil)
        Job instance {name = "rebuild", next = nil, runs = 0}
        > p $pc
        (unsigned long) $…
        > condition 1 long == 4
        > display value.next.name
        > continue
        value.next.name = "rebuild"
        > continue
        …["build", "rebuild", 10, {}]"#;
    let directory = TestDirectory::with_executable("jobs.lox", "-O0");
    for target in LLDB_TARGETS {
        directory.assert_lldb_transcript(target, transcript);
    }
}

#[test]
fn a_function_name_does_not_match_the_runtime() {
    let names = ["inner", "next", "get", "new", "parse"];
    let source: String =
        names.iter().map(|name| format!("fun {name}() {{ print 1; }} {name}();\n")).collect();
    let directory = TestDirectory::with_source("a.lox", &source);
    for (name, line) in names.iter().zip(1..) {
        let transcript = format!("> break {name}\nBreakpoint 1 at 0x…: file a.lox, line {line}.");
        directory.assert_gdb_transcript("gdb", "program", &transcript);
    }
    directory.assert_lldb_transcript(
        "program",
        "> breakpoint set --name inner\nBreakpoint 1: where = program`inner …",
    );
    let transcript =
        "> set breakpoint pending on\n> break inner\n> condition 1 nil == nil\n> run\n…inner () at a.lox:1";
    directory.assert_gdb_transcript("brolga gdb", "--args brolga run -g a.lox", transcript);
    directory.assert_lldb_transcript("-- brolga run -g a.lox", "> b inner\n> run\n…inner at a.lox:1:…");
}

#[test]
fn a_variable_that_is_not_captured_hides_a_global() {
    let source =
        "fun name() [ return 1 ]\nfun outer(name) [\ninner = fun () [\nreturn 2\n]\nreturn inner()\n]
        proc main() [ print(outer(3)) ]";
    let transcript = "> break a.fun:4\n> run\n> print name\n$1 = <optimized out>\n> print name == nil\n'name' is optimized out.";
    TestDirectory::with_source("a.fun", source).assert_gdb_transcript("brolga gdb", "program", transcript);

    let directory = TestDirectory::new();
    let inputs = "fun outer(name) { fun nested() {\nprint 1; } nested(); }\nvar name = 2;\nouter(3);";
    fs::write(directory.0.path().join("inputs"), inputs).unwrap();
    let transcript = "> set breakpoint pending on\n> break nested\n> run repl -g < inputs\n> print name\n$1 = <optimized out>";
    directory.assert_gdb_transcript("brolga gdb", "brolga", transcript);
}

#[test]
fn the_handles_of_a_native_are_not_formatted_as_dynamic_values() {
    let native = "#include \"brolga.h\"\nBROLGA_NATIVE(identity, 1) {\nbrolga_value handle = args[0];\nreturn handle;\n}";
    let directory = TestDirectory::new();
    fs::write(directory.0.path().join("a.lox"), "print identity(\"text\");").unwrap();
    directory.compile_native(native);
    assert_eq!(directory.run_command(&["brolga", "build", "a.lox", "--link", "native.so"]), "");
    let transcript = "> set breakpoint pending on\n> break native.c:4\n> run\n> print handle\n$1 = (brolga_value) 0x…\n> print handle == args[0]\n$2 = 1";
    directory.assert_gdb_transcript("brolga gdb", "a", transcript);
    directory.assert_lldb_transcript(
        "a",
        "> b native.c:4\n> run\n> frame variable handle\n(brolga_value) handle = 0x…",
    );
}

#[test]
fn plain_gdb_loads_the_script_of_a_trusted_executable() {
    let directory = TestDirectory::with_executable("jobs.lox", "-O0");
    let run_session = |launcher: &[&str]| {
        let commands = [
            "-ex",
            "break 33",
            "-ex",
            "run",
            "-ex",
            "print job.next",
            "-ex",
            "show auto-load python-scripts",
        ];
        directory.run_command(&[launcher, &["-nx", "-batch"], &commands, &["program"]].concat())
    };
    let expected = r#"$1 = Job instance {name = "test", next = nil, runs = 0}"#;
    let trust_command = format!("add-auto-load-safe-path {}", directory.0.path().display());
    for launcher in [&["gdb", "-iex", &trust_command][..], &["brolga", "gdb"]] {
        let output = run_session(launcher);
        assert!(
            output.contains(expected) && output.contains("scripts is on") && !output.contains("declined"),
            "{output}"
        );
    }
    let output = run_session(&["gdb"]);
    assert!(output.contains("declined") && !output.contains(expected), "{output}");
}
