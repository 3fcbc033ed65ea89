//! `brolga profile`. Each program does a fixed amount of work, nearly all of it in one function.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

use crate::{TestDirectory, create_output};

/// Takes tens of samples. Its loop is a chain of dependent divisions, which no pass can shorten.
const SPIN: &str = "\
fun spin(count) {
  var x = 1;
  for (var i = 0; i < count; i += 1) x = 1 + 1 / (x + i);
  return x;
}
";
const ITERATIONS: &str = "30000000";

#[derive(Debug)]
struct Row {
    self_percentage: f64,
    total_percentage: f64,
    description: String,
}

/// Returns the rows of the table with this heading.
fn parse_table(report: &str, heading: &str) -> Vec<Row> {
    let lines = report.lines().skip_while(|line| !line.ends_with(&format!("Total  {heading}"))).skip(1);
    let parse_row = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        let parse_percentage = |index: usize| words.get(index)?.strip_suffix('%')?.parse().ok();
        let (self_percentage, total_percentage) = (parse_percentage(2)?, parse_percentage(3)?);
        Some(Row { self_percentage, total_percentage, description: words[4..].join(" ") })
    };
    lines.map_while(parse_row).collect()
}

#[track_caller]
fn assert_hottest(report: &str, heading: &str, prefix: &str) {
    let rows = parse_table(report, heading);
    assert!(
        rows.first().is_some_and(|row| row.description.starts_with(prefix) && row.self_percentage > 50.0),
        "{report}"
    );
}

/// Returns the total share of a function, or 0 if it is not listed.
fn find_total_percentage(report: &str, function: &str) -> f64 {
    let rows = parse_table(report, "Function");
    rows.iter().find(|row| row.description == function).map_or(0.0, |row| row.total_percentage)
}

/// Asserts that `svg` is well-formed, and returns the text of each `title` element.
fn parse_frame_titles(svg: &str) -> Vec<String> {
    let (mut reader, mut titles) = (Reader::from_str(svg), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) if element.name().as_ref() == b"title" => {
                let range = reader.read_to_end(element.name()).unwrap();
                titles.push(unescape(&svg[range.start as usize..range.end as usize]).unwrap().into_owned());
            }
            Event::Eof => return titles,
            _ => {}
        }
    }
}

#[test]
fn time_belongs_to_an_inlined_function_in_an_imported_file() {
    let main = "import \"lib.lox\";\nfun run(n) { return spin(n); }\nfor (var word in args()) print run(num(word)) > 1;";
    let directory = TestDirectory::new().with_file("lib.lox", SPIN).with_file("a.lox", main);
    assert!(directory.run("brolga emit mir -O --function spin a.lox").2.contains("was inlined"));
    let (status, output, report) = directory.run(&format!("brolga profile a.lox -- {ITERATIONS}"));
    assert_eq!((status, &*output), (0, "true\n"));
    assert_hottest(&report, "Function", "spin (lib.lox:1)");
    assert_hottest(&report, "Line", "lib.lox:3 for (var i = 0; i < count; i += 1) x = 1 + 1 / (x + i);");
    assert!(find_total_percentage(&report, "run (a.lox:2)") > 50.0, "{report}");
}

#[test]
fn every_language_is_profiled() {
    let winzig = "\
program a:
function fib(n : integer) : integer;
begin
  if n < 2 then return n; return fib(n - 1) + fib(n - 2)
end fib;
begin output(fib(38)) end a.";
    let fun = "\nproc fib(n) [ if n < 2 [ return n ]\nreturn fib(n - 1) + fib(n - 2) ]\nproc main() [ print(fib(38)) ]";
    let kaleidoscope = "\ndef fib(n) if n < 2 then n else fib(n - 1) + fib(n - 2);\nfib(38);";
    for (name, source) in [("a.wz", winzig), ("a.fun", fun), ("a.k", kaleidoscope)] {
        let (status, output, report) =
            TestDirectory::new().with_file(name, source).run(&format!("brolga profile {name}"));
        assert!(status == 0 && output.contains("39088169"), "{output}{report}");
        assert_hottest(&report, "Function", &format!("fib ({name}:2)"));
    }
}

#[test]
fn the_runtime_and_the_collector_are_charged_to_the_line_that_calls_them() {
    let source = "\
var text = List(10000, \"word\").join(\" \");
var total = 0;
for (var i = 0; i < 2000; i += 1) total += len((text + str(i)).replace(\"o\", \"ee\"));
print total;";
    let (_, _, report) = TestDirectory::new().with_file("a.lox", source).run("brolga profile a.lox");
    assert_hottest(&report, "Function", "[runtime: replace]");
    assert_hottest(&report, "Line", "a.lox:3 ");

    let source = "\
class Node { init(next) { this.next = next; } }
var head = nil;
for (var i = 0; i < 3000; i += 1) head = Node(head);
print head.next;";
    let directory = TestDirectory::new().with_file("a.lox", source);
    let (_, _, report) = directory.run("BROLGA_GC=stress brolga profile a.lox");
    assert_hottest(&report, "Function", "[garbage collector]");
    assert_hottest(&report, "Line", "a.lox:3 ");
}

#[test]
fn stacks_continue_through_c_code_that_calls_back() {
    let source = format!("{SPIN}fun outer() {{ return call1(spin, {ITERATIONS}); }}\nprint outer() > 1;");
    let directory = TestDirectory::new().with_probe().with_file("a.lox", source);
    let (_, _, report) = directory.run("brolga profile --link natives.so a.lox");
    assert_hottest(&report, "Function", "spin (a.lox:1)");
    let callers = parse_table(&report, "Function").into_iter().filter(|row| row.total_percentage > 50.0);
    let callers: Vec<_> = callers.map(|row| row.description).collect();
    assert!(callers.iter().any(|name| name.starts_with("[C: ") && name.contains("call1")), "{report}");
    assert!(callers.contains(&"outer (a.lox:6)".to_owned()), "{report}");
}

#[test]
fn a_deep_recursion_keeps_both_ends_of_its_stack() {
    let source = format!(
        "{SPIN}fun descend(n) {{ return n == 0 ? spin({ITERATIONS}) : 1 + descend(n - 1); }}\nprint descend(100000) > 1;"
    );
    let (_, _, report) = TestDirectory::new().with_file("a.lox", source).run("brolga profile a.lox");
    for function in ["descend (a.lox:6)", "[frames omitted]", "script (a.lox:1)"] {
        assert!((50.0..=100.0).contains(&find_total_percentage(&report, function)), "{function}\n{report}");
    }
}

#[test]
fn a_program_that_fails_or_exits_keeps_its_status_and_has_a_profile() {
    for (ending, expected_status, message) in
        [("-nil;", 70, "Operand must be a number.\n[line 7] in script\n"), ("exit(3);", 3, "")]
    {
        let directory =
            TestDirectory::new().with_file("a.lox", format!("{SPIN}print spin({ITERATIONS}) > 1;\n{ending}"));
        let (status, output, errors) = directory.run("brolga profile a.lox --svg a.svg");
        assert_eq!((status, &*output), (expected_status, "true\n"));
        assert!(errors.starts_with(&format!("{message}\nProfile: ")), "{errors}");
        assert_hottest(&errors, "Function", "spin (a.lox:1)");
        assert!(directory.try_read_text("a.svg").unwrap().contains("spin (a.lox:1)"));
    }
}

#[test]
fn names_stay_text_in_the_report_and_the_flame_graph() {
    let name = "<b>&amp;]]>\"\u{1b}.lox";
    let source = format!("{}print spin({ITERATIONS});", SPIN.replace("+ i);", "+ i); // \u{1b}[2J"));
    let directory = TestDirectory::new().with_file(name, source);
    let (status, _, report) = directory.run(&format!("brolga profile --svg a.svg --rows 1 {name}"));
    assert!(status == 0 && !report.contains('\u{1b}') && report.contains("// \\u{1b}[2J"), "{report}");
    assert!(parse_table(&report, "Function").len() == 1 && report.contains(" more)\n"), "{report}");
    let svg = directory.try_read_text("a.svg").unwrap();
    assert!(!svg.contains("<b>") && !svg.contains('\u{1b}'));
    let titles = parse_frame_titles(&svg);
    assert!(
        titles.iter().any(|title| title.starts_with("spin (<b>&amp\u{ff1b}]]>\"\\u{1b}.lox:1) (")),
        "{titles:?}"
    );
}

#[test]
fn a_very_short_program_has_a_valid_flame_graph() {
    let directory = TestDirectory::new();
    let (status, output, report) = directory.run_with_input("print 1;", "brolga profile - --svg a.svg");
    assert!(status == 0 && output == "1\n" && report.starts_with("\nProfile: "), "{report}");
    assert!(parse_frame_titles(&directory.try_read_text("a.svg").unwrap()).len() > 1);
}

#[test]
fn the_flame_graph_replaces_no_input_and_a_rejected_program_has_none() {
    let directory = TestDirectory::new()
        .with_file("a.lox", "print 1;")
        .with_file("data", "1")
        .with_file("bad.lox", "print ;");
    for (arguments, input) in [("a.lox --svg a.lox", "a.lox"), ("a.lox data --svg data", "data")] {
        let message =
            format!("error: {input} is the source file or another input; name a different output\n");
        assert_eq!(directory.run(&format!("brolga profile {arguments}")), create_output(64, "", &message));
    }
    let message = "[line 1] Error at ';': Expect expression.\n";
    assert_eq!(directory.run("brolga profile bad.lox --svg a.svg"), create_output(65, "", message));
    assert_eq!(directory.try_read_text("a.svg"), None);
}
