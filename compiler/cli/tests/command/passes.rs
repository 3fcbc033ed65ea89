//! The options that list, stop, disable, bisect and time passes, and the interpreter.

use std::fs::File;

use crate::{TestDirectory, create_output, run_to_completion};

const PROGRAM: &str = "class Point { init(x) { this.x = x; } getX() { return this.x; } }
fun square(x) { return x * x; }
fun unused() {}
var total = 0;
for (var i = 0; i < 5; i = i + 1) total = total + square(Point(i).getX());
print total;
";

fn run_command(line: &str) -> (i32, String, String) {
    TestDirectory::new().with_file("a.lox", PROGRAM).run(line)
}

#[test]
fn every_listed_pass_is_a_stage_to_print_and_interpret() {
    let (status, list, _) = run_command("brolga emit mir --list-passes");
    let names: Vec<&str> = list.lines().map(|line| line.split_once(' ').unwrap().0).collect();
    assert!(
        status == 0 && ["gvn", "licm", "sroa", "inline-2"].iter().all(|name| names.contains(name)),
        "{list}"
    );
    for name in &names {
        assert!(
            run_command(&format!("brolga emit mir --stop-after {name} a.lox")).1.contains("function script")
        );
        assert_eq!(
            run_command(&format!("brolga run --interpret --stop-after {name} a.lox")),
            create_output(0, "30\n", "")
        );
    }
    let last_stage = run_command(&format!("brolga emit mir --stop-after {} a.lox", names[names.len() - 1]));
    assert_eq!(last_stage, run_command("brolga emit mir -O a.lox"));
    assert!(!run_command("brolga emit mir -O0 --list-passes").1.contains("gvn"));
}

#[test]
fn a_stage_shows_the_code_before_later_passes() {
    let has_call = |options: &str| {
        run_command(&format!("brolga emit mir {options} a.lox")).1.contains("call_direct square")
    };
    assert_eq!(
        [
            "--stop-after promote-locals",
            "--stop-after specialize",
            "--stop-after inline",
            "-O --disable-pass inline"
        ]
        .map(has_call),
        [false, true, false, true]
    );
}

#[test]
fn function_selects_one_function_or_method() {
    for (phase, name, heading) in [
        ("mir", "square", "function square"),
        ("clif", "getX", "Point.getX:"),
        ("asm", "Point.init", "Point.init:"),
    ] {
        let (_, listing, errors) = run_command(&format!("brolga emit {phase} --function {name} a.lox"));
        assert!(listing.starts_with(heading) && !listing.contains("script"), "{listing}{errors}");
    }
}

#[test]
fn wrong_usage_names_its_cause() {
    for (arguments, cause) in [
        ("emit mir --stop-after gnv", "there is no pass named 'gnv'"),
        ("emit mir -O0 --stop-after gvn", "'gvn' does not run at this level"),
        ("emit asm --stop-after gvn", "apply only to `emit mir`"),
        ("emit ast --function square", "--function applies only to"),
        ("emit mir --function cube", "no function named 'cube'"),
        ("emit mir -O --function unused", "never called, or was inlined"),
        ("run --disable-pass specialize", "invalid value 'specialize'"),
        ("run --stop-after gvn", "--interpret"),
    ] {
        let (status, _, errors) = run_command(&format!("brolga {arguments} a.lox"));
        assert!(status == 64 && errors.contains(cause), "{arguments}: {errors}");
    }
}

#[test]
fn the_result_is_the_same_at_every_bisection_limit() {
    let (_, _, report) = run_command("brolga run --bisect-limit 100000 a.lox");
    assert!(report.ends_with(", the last of all\n"), "{report}");
    let execution_count: usize = report.split(' ').nth(2).unwrap().parse().unwrap();
    for limit in (1..execution_count).step_by(3) {
        let (status, output, report) = run_command(&format!("brolga run --bisect-limit {limit} a.lox"));
        assert!(
            status == 0 && output == "30\n" && report.starts_with(&format!("bisect: execution {limit} is ")),
            "{report}"
        );
    }
}

#[test]
fn timing_counts_the_passes_that_ran() {
    let (status, output, table) = run_command("brolga run --time-passes --disable-pass licm,sroa a.lox");
    let names: Vec<&str> = table.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert!(status == 0 && output == "30\n" && names.contains(&"gvn") && !names.contains(&"licm"), "{table}");
}

#[test]
fn the_interpreter_stops_endless_recursion_and_allocation() {
    let recursion = TestDirectory::new().run_with_input("fun f() { f(); }\nf();", "brolga run --interpret -");
    assert!(
        recursion.0 == 70 && recursion.2.starts_with("Stack overflow.\n[line 1] in f()\n"),
        "{recursion:?}"
    );
    let program =
        "class Node { init(next) { this.next = next; } }\nvar list;\nwhile (true) list = Node(list);";
    let allocation =
        TestDirectory::new().run_with_input(program, "BROLGA_MAX_HEAP=2M brolga run --interpret -O0 -");
    assert!(allocation.0 == 70 && allocation.2.starts_with("Out of memory.\n"), "{allocation:?}");
}

#[test]
fn the_interpreter_reports_io_errors_as_compiled_code_does() {
    let directory = TestDirectory::new()
        .with_file("write.lox", "print 1;")
        .with_file("fail.lox", "print 1; nil.x;")
        .with_file("read.lox", "getc();");
    for (name, expected_status) in [("write", 74), ("fail", 70), ("read", 74)] {
        let [compiled, interpreted] = ["run", "run --interpret"].map(|subcommand| {
            let mut command = directory.create_command(&format!("brolga {subcommand} {name}.lox"));
            command.stdin(File::open("/").unwrap()).stdout(File::create("/dev/full").unwrap());
            run_to_completion(command)
        });
        assert_eq!((interpreted.0, &interpreted), (expected_status, &compiled), "{name}");
    }
}

#[test]
fn each_variant_of_a_class_has_only_its_own_fields() {
    let source = "class Record {}
        var point = Record(); point.x = 1; point.y = 2;
        var person = Record(); person.name = \"Ada\";
        print point.x; print person.name;";
    let directory = TestDirectory::new().with_file("a.lox", source);
    let (_, module, _) = directory.run("brolga emit mir --module --stop-after specialize-2 a.lox");
    for fields in ["[.x: number|absent, .y: number|absent]", "[.name: absent|string]"] {
        assert!(module.contains(&format!("\"Record instance\" {fields}")), "{module}");
    }
}
