//! The collector, strings and streams at scale, and what happens at their limits.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Stdio;

use crate::{
    MAX_ADDRESS_SPACE_BYTES, ProcessOutput, TestDirectory, create_output, run_to_completion,
    with_resource_limits,
};

const NODE: &str = "class Node { init(value, next) { this.value = value; this.next = next; } }\n";

/// Returns the output of `program`, and asserts that `run -O0` and `build -O` agree.
fn run_jit_and_executable(settings: &str, name: &str, program: &str) -> ProcessOutput {
    let directory = TestDirectory::new().with_file(name, program);
    assert_eq!(directory.run(&format!("brolga build -O {name} -o built")), create_output(0, "", ""));
    let [in_memory, built] = [&format!("brolga run -O0 {name}"), "built"].map(|line| {
        let (status, output, errors) = run_to_completion(with_resource_limits(
            directory.create_command(&format!("{settings} {line}")),
            MAX_ADDRESS_SPACE_BYTES,
        ));
        // Where memory runs out varies with the level, so only the message counts.
        (status, output, errors.lines().next().unwrap_or_default().to_owned())
    });
    assert_eq!(in_memory, built);
    built
}

fn run_lox(settings: &str, program: &str) -> ProcessOutput {
    run_jit_and_executable(settings, "program.lox", &format!("{NODE}{program}"))
}

#[test]
fn a_list_of_ten_million_nodes_survives() {
    let program = "var list; for (var i = 0; i < 10000000; i = i + 1) list = Node(i, list);
        var sum = 0; for (; list; list = list.next) sum = sum + list.value; print sum;";
    assert_eq!(run_lox("", program), create_output(0, "49999995000000\n", ""));
}

#[test]
fn deep_recursion_may_allocate() {
    let program = "var last;
        fun down(n) {
          if (n == 0) return 0;
          var own = Node(n, nil);
          last = own;
          for (var i = 0; i < 100; i = i + 1) last = Node(i, nil);
          return down(n - 1) + own.value;
        }
        print down(200000);";
    assert_eq!(run_lox("", program), create_output(0, "20000100000\n", ""));
}

#[test]
fn every_kind_of_call_reaches_the_documented_depth() {
    let program = "class Chain { init(n) { if (n > 0) this.rest = Chain(n - 1); }
          count(n) { if (n == 0) return 0; var bound = this.rest.count; return 1 + bound(n - 1); } }
        print Chain(200000).count(200000);";
    assert_eq!(run_lox("", program), create_output(0, "200000\n", ""));
}

#[test]
fn endless_recursion_has_a_short_trace() {
    let (status, _, errors) = TestDirectory::new().run_with_input("fun f() {\nf();\n}\nf();", "brolga run -");
    let lines: Vec<&str> = errors.lines().collect();
    assert_eq!((status, lines.len()), (70, 66));
    assert_eq!([lines[0], lines[1], lines[65]], ["Stack overflow.", "[line 2] in f()", "[line 4] in script"]);
    assert!(lines[33].starts_with("... ") && lines[33].ends_with(" more calls ..."), "{}", lines[33]);

    let allocating_program = "var last; fun f() { var own = last = Node(1, nil); f(); print own.next; } f();";
    assert_eq!(run_lox("", allocating_program), create_output(70, "", "Stack overflow."));
}

#[test]
fn endless_allocation_runs_out_of_memory() {
    let program = "print 1; var list; while (clock() >= 0) list = Node(1, list); print list.next;";
    for settings in ["BROLGA_MAX_HEAP=1M", "BROLGA_MAX_HEAP=64M", "BROLGA_MAX_HEAP=1M BROLGA_GC=stress"] {
        assert_eq!(run_lox(settings, program), create_output(70, "1\n", "Out of memory."), "{settings}");
    }
    let growing_list = "proc main() [\nxs = []\nwhile count(xs) >= 0 [\npush(xs, 1)\n]\n]";
    assert_eq!(
        run_jit_and_executable("BROLGA_MAX_HEAP=64M", "program.fun", growing_list),
        create_output(70, "", "Out of memory.")
    );

    // With no setting, the limit follows what the process may have.
    let directory = TestDirectory::new().with_file("program.lox", format!("{NODE}{program}"));
    directory.run("brolga build program.lox -o built");
    let (status, _, errors) =
        run_to_completion(with_resource_limits(directory.create_command("built"), 48 << 20));
    assert_eq!((status, errors.lines().next()), (70, Some("Out of memory.")));
}

#[test]
fn garbage_does_not_count_against_the_limit() {
    let program = "for (var round = 0; round < 50; round = round + 1) {
          var list; for (var i = 0; i < 100000; i = i + 1) list = Node(i, list);
          if (round == 49) print list.value;
        }";
    assert_eq!(run_lox("BROLGA_MAX_HEAP=8M", program), create_output(0, "99999\n", ""));
}

#[test]
fn the_repl_continues_after_running_out_of_memory() {
    let fill = "{ var list; while (clock() >= 0) list = Node(1, list); print list; }\n".repeat(40);
    let input = format!("{NODE}var kept = Node(7, nil);\n{fill}Node(kept.value, nil).value\n");
    let (status, output, errors) =
        TestDirectory::new().run_with_input(input, "BROLGA_MAX_HEAP=2M brolga repl");
    assert_eq!((status, &*output, errors.matches("Out of memory.").count()), (0, "7\n", 40));
}

#[test]
fn a_map_is_unchanged_by_an_insertion_that_ran_out_of_memory() {
    // With 32,764 entries, the array of values is full and the key table is not.
    let input = r#"var map = {};
        for (var i = 0; i < 32764; i += 1) map[i] = i;
        map.remove(0);
        var filler;
        while (true) filler = [filler, List(1000, 0)];
        map["new"] = 1;
        filler = nil;
        map.remove(1);
        [len(map), map.has("new"), map.keys().pop()]
        "#;
    let (status, output, errors) =
        TestDirectory::new().run_with_input(input, "BROLGA_MAX_HEAP=4M brolga repl");
    assert_eq!(
        (status, &*output, errors.matches("Out of memory.").count()),
        (0, "[32762, false, 32763]\n", 2)
    );
}

#[test]
fn recursion_through_built_in_methods_alone_overflows_the_stack() {
    // Each call allocates a list, so the heap limit bounds the depth.
    let program = "var list = []; var map = list.map; list.append(map); map(map);";
    let (status, _, errors) =
        TestDirectory::new().run_with_input(program, "BROLGA_MAX_HEAP=128M brolga run -O0 -");
    assert_eq!((status, &*errors), (70, "Stack overflow.\n[line 1] in script\n"));
}

#[test]
fn unbounded_string_doubling_runs_out_of_memory() {
    assert_eq!(
        run_lox("", r#"var s = "x"; while (s != "") s = s + s;"#),
        create_output(70, "", "Out of memory.")
    );
}

#[test]
fn appending_and_prepending_take_linear_time() {
    let program = r#"var a = ""; var b = ""; var c = "";
        for (var i = 0; i < 2000000; i = i + 1) { a = a + "xé"; b = "xé" + b; }
        for (var i = 0; i < 100000; i = i + 1) c = c + "xéxéxéxéxéxéxéxéxéxéxéxéxéxéxéxéxéxéxéxé";
        print a == b; print b + "." == c + "."; print a + "." == "." + b; print c;"#;
    assert!(
        run_lox("", program)
            == create_output(0, &format!("true\ntrue\nfalse\n{}\n", "xé".repeat(2_000_000)), "")
    );
}

#[test]
fn concatenation_is_correct_at_every_length() {
    let letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789abcdefghijklmnopqrstuvwxyz";
    let nodes =
        (0..=letters.len()).map(|end| format!("prefixes = Node(\"{}\", prefixes);\n", &letters[..end]));
    let program = format!(
        "var prefixes; {} var wrong = 0;
        for (var a = prefixes; a; a = a.next) for (var b = prefixes; b; b = b.next) {{
          print a.value + b.value;
          if ((a.value + b.value) + a.value != a.value + (b.value + a.value)) wrong = wrong + 1;
        }}
        print wrong;",
        nodes.collect::<String>()
    );
    let prefixes = || (0..=letters.len()).rev().map(|end| &letters[..end]);
    let lines: String = prefixes().flat_map(|a| prefixes().map(move |b| format!("{a}{b}\n"))).collect();
    for settings in ["", "BROLGA_GC=stress"] {
        assert!(run_lox(settings, &program) == create_output(0, &format!("{lines}0\n"), ""), "{settings}");
    }
}

#[test]
fn old_arrays_keep_young_elements_alive() {
    let program = |size: u64, stores: u64| {
        format!(
            "proc main() [\nxs = range({size})\nfor i in range({stores}) [\nxs[i * 7919 % {size}] = [i]\n]
            sum = 0\nfor i in range({stores}) [\nsum = sum + xs[i * 7919 % {size}][0]\n]\nprint(sum)\n]"
        )
    };
    for (settings, size, stores) in [
        ("", 4_000_000, 2_000_000),
        ("BROLGA_GC=stress", 128, 128),
        ("BROLGA_GC=stress", 129, 129),
        ("BROLGA_GC=stress", 9000, 3000),
    ] {
        let sum = format!("{}\n", stores * (stores - 1) / 2);
        assert_eq!(
            run_jit_and_executable(settings, "program.fun", &program(size, stores)),
            create_output(0, &sum, "")
        );
    }
}

#[test]
fn compaction_returns_memory_around_pinned_objects() {
    // Each step takes 24 bytes for the node and 1,016 for the string, which `tail` makes flat.
    let program = format!(
        r#"{NODE}
        var long = "{}";
        var list; var since_pin = 0;
        for (var i = 0; i < 505000; i = i + 1) list = Node(tail(long), list);
        print resident_mib() >= 500;
        for (var node = list; node; node = node.next) {{
          for (var i = 0; i < 9; i = i + 1) node.next = node.next.next;
          since_pin = since_pin + 1;
          if (since_pin == 50) {{ pin(node.value); since_pin = 0; }}
        }}
        collect();
        print resident_mib() < 3 * 50;
        var right = 0;
        for (; list; list = list.next) if (list.value == tail(long)) right = right + 1;
        for (var i = 0; i < 1010; i = i + 1) if (pinned(i) == tail(long)) right = right + 1;
        print right;"#,
        "x".repeat(1009)
    );
    let directory = TestDirectory::new().with_probe().with_file("program.lox", program);
    assert_eq!(
        directory.run("brolga build -O --link natives.so program.lox -o built"),
        create_output(0, "", "")
    );
    assert_eq!(
        run_to_completion(with_resource_limits(directory.create_command("built"), MAX_ADDRESS_SPACE_BYTES)),
        create_output(0, "true\ntrue\n51510\n", "")
    );
}

#[test]
fn gc_statistics_are_printed_at_exit() {
    let program = format!(
        "{NODE}var list; for (var i = 0; i < 2000000; i = i + 1) list = Node(i, list); print list.value;"
    );
    let (status, output, errors) =
        TestDirectory::new().run_with_input(program, "BROLGA_GC=stats brolga run -");
    assert_eq!((status, &*output), (0, "1999999\n"));
    assert!(errors.starts_with("[gc] allocated: 45.7 MiB\n[gc] minor collections: "), "{errors}");
    assert!(errors.contains("longest pause") && errors.contains("[gc] fragmentation: 0%"), "{errors}");
}

#[test]
fn the_dead_end_of_a_queue_is_not_promoted() {
    let program = format!(
        "{NODE}var head = Node(0, nil); var tail = head; var sum = 0;
        for (var i = 1; i <= 10000000; i = i + 1) {{
          tail = tail.next = Node(i, nil);
          if (i > 100) {{ head = head.next; sum = sum + head.value; }}
        }}
        print sum;"
    );
    let (status, output, errors) =
        TestDirectory::new().run_with_input(program, "BROLGA_GC=stats brolga run -");
    assert_eq!((status, &*output), (0, "49999005004950\n"));
    let minor_line = errors.lines().find(|line| line.contains("minor collections")).unwrap();
    let [.., promoted, unit, "moved"] = minor_line.split(' ').collect::<Vec<_>>()[..] else {
        panic!("{errors}")
    };
    assert!(unit == "KiB" || unit == "MiB" && promoted.parse::<f64>().unwrap() < 24.0, "{errors}");
}

#[test]
fn an_invalid_environment_variable_is_reported() {
    let directory = TestDirectory::new().with_file("program.lox", "print 1;");
    directory.run("brolga build program.lox -o built");
    for (setting, expected_error) in [
        ("BROLGA_GC=fast", "BROLGA_GC is 'fast', but must be stress, stats, or both with a comma between\n"),
        (
            "BROLGA_MAX_HEAP=lots",
            "BROLGA_MAX_HEAP is 'lots', but must be a size of at least 1M, such as 512M or 8G\n",
        ),
    ] {
        for line in ["built", "brolga program.lox"] {
            let (status, output, errors) = directory.run(&format!("{setting} {line}"));
            assert_eq!((status, &*output), (64, ""), "{line}");
            assert!(errors.ends_with(expected_error), "{errors}");
        }
    }
}

#[test]
fn output_that_cannot_be_written_ends_the_program() {
    let directory = TestDirectory::new()
        .with_file("endless.lox", "while (true) print 1;")
        .with_file("short.lox", "print 1;");
    for name in ["endless", "short"] {
        directory.run(&format!("brolga build {name}.lox"));
        for line in [name, &format!("brolga {name}.lox")] {
            let mut command = with_resource_limits(directory.create_command(line), MAX_ADDRESS_SPACE_BYTES);
            command.stdout(io::pipe().unwrap().1);
            assert_eq!(run_to_completion(command), create_output(74, "", ""), "{line}");

            let mut command = with_resource_limits(directory.create_command(line), MAX_ADDRESS_SPACE_BYTES);
            command.stdout(File::create("/dev/full").unwrap());
            let errors = "Cannot write to standard output: No space left on device (os error 28)\n";
            assert_eq!(run_to_completion(command), create_output(74, "", errors), "{line}");
        }
    }
}

#[test]
fn output_is_flushed_before_input_is_read() {
    let program = "print \"Well?\"; for (var c = getc(); c >= 0; c = getc()) print c;";
    let directory = TestDirectory::new().with_file("ask.lox", program);
    let mut child = directory
        .create_command("brolga ask.lox")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut output, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut text).unwrap();
    child.stdin.take().unwrap().write_all(b"a\xC3\xA9\xE2\x82b\xFF\xF0\x9F\x90\xA6\xC3").unwrap();
    output.read_to_string(&mut text).unwrap();
    assert_eq!(text, "Well?\n97\n233\n65533\n98\n65533\n128038\n65533\n");
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_address_space_or_data_limit_suffices_or_is_reported() {
    for flag in ["-v", "-d"] {
        let directory = TestDirectory::new()
            .with_file("a.lox", "print 42;")
            .with_script("limited", &format!(r#"ulimit {flag} $1; shift; exec "$@""#));
        let run_with_limit = |kibibytes: &str, action: &str| {
            let mut command = directory.create_command("limited");
            command.args([kibibytes, env!("CARGO_BIN_EXE_brolga")]).args(action.split(' '));
            run_to_completion(command)
        };
        assert_eq!(run_with_limit("900000", "run a.lox"), create_output(0, "42\n", ""), "{flag}");
        assert_eq!(run_with_limit("250000", "man").0, 0, "{flag}");
        for action in ["run a.lox", "check a.lox", "repl"] {
            let (status, _, errors) = run_with_limit("250000", action);
            assert!(
                status == 74 && errors.contains("insufficient address space"),
                "{flag} {action}: {errors}"
            );
        }
    }
}
