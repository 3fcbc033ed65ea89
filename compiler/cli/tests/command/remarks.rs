//! `brolga emit remarks`.

use serde_json::{Value, json};

use crate::{TestDirectory, create_output};

/// Returns the remarks on `source`, without the file name.
fn list_remarks(name: &str, source: &str) -> Vec<String> {
    let (status, output, errors) =
        TestDirectory::new().with_file(name, source).run(&format!("brolga emit remarks {name}"));
    assert_eq!((status, &*errors), (0, ""));
    output.lines().map(|line| line.strip_prefix(&format!("{name}:")).unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_has_remark(name: &str, source: &str, expected: &str) {
    let remarks = list_remarks(name, source);
    assert!(remarks.iter().any(|remark| remark.starts_with(expected)), "{expected}\n{remarks:#?}");
}

const MIXED_FIELD: &str = "\
class Account {
  init(balance) { this.balance = balance; }
  close() { this.balance = nil; }
}
var accounts = [Account(1), Account(2)];
if (clock() < 0) accounts[1].close();
fun sum() {
  var total = 0;
  for (var i = 0; i < 1000; i += 1) total += accounts[i % 2].balance * accounts[0].balance;
  return total;
}
print sum();";

#[test]
fn a_mixed_field_has_one_remark_that_names_the_store() {
    let expected = "9:70: remark: field 'balance' of Account is boxed, because it may be a number or nil: nil is stored at line 3";
    assert_eq!(list_remarks("a.lox", MIXED_FIELD), [expected]);
    assert_eq!(list_remarks("a.lox", &MIXED_FIELD.replace("= nil", "= 0")), [""; 0]);
}

#[test]
fn code_that_runs_once_has_no_remarks() {
    let source = MIXED_FIELD.replace("for (var i = 0; i < 1000; i += 1)", "var i = len(args());");
    assert_eq!(list_remarks("a.lox", &source), [""; 0]);
}

#[test]
fn the_cause_of_a_mixed_type_is_followed_through_calls_and_past_guarded_stores() {
    let source = "\
class Box { init(size) { this.size = size; } }
fun create(size) { return Box(size); }
var boxes = [create(1)];
{ var found = num(args().join(\"\"));
if (found != nil) boxes[0].size = found; }
if (clock() < 0) boxes.append(create(\"large\"));
if (clock() < 0) boxes.append(create(nil));
for (var i = 0; i < 1000; i += 1) print boxes[i % len(boxes)].size * 2;";
    let prefix = "8:68: remark: field 'size' of Box is boxed, because it may be a number";
    assert_has_remark("a.lox", source, &format!("{prefix}, nil or a string: a string is passed at line 6"));
    let without_string = source.replace("\"large\"", "2");
    assert_has_remark("a.lox", &without_string, &format!("{prefix} or nil: nil is passed at line 7"));
}

#[test]
fn mixed_elements_and_variables_are_named() {
    let source = "\
var sizes = [1, 2];
if (clock() < 0)
  sizes.append(true);
var limit = 5;
fun scale(i) { return sizes[i % len(sizes)] * 2; }
fun clamp(n) { return n < limit ? n : clamp(n - limit); }
fun reset() { limit = nil; }
for (var i = 0; i < 1000; i += 1) { print clamp(scale(i)); if (clock() < 0) reset(); }";
    let element =
        "an element of the list created at line 1 is boxed, because it may be a number or a boolean";
    assert_has_remark("a.lox", source, &format!("5:45: remark: {element}: a boolean is stored at line 3"));
    let variable = "variable 'limit' is boxed, because it may be a number or nil: nil is stored at line 7";
    assert!(list_remarks("a.lox", source).iter().any(|remark| remark.ends_with(variable)));
}

#[test]
fn a_field_that_init_does_not_assign_is_boxed() {
    let source = "\
class Timer {}
var timers = [Timer(), Timer()];
for (var timer in timers) timer.ticks = 1;
for (var i = 0; i < 1000; i += 1) print timers[i % 2].ticks + i;";
    let expected = "field 'ticks' of Timer is boxed, because it may be read before it is assigned at line 3";
    assert_has_remark("a.lox", source, &format!("4:55: remark: {expected}"));
}

#[test]
fn only_an_allocation_that_escapes_has_a_remark() {
    let source = "\
class Point { init(x) { this.x = x; } }
var kept = [];
for (var i = 0; i < 1000; i += 1) {
  print Point(i).x;
  var point = Point(i);
  kept.append(point);
}
print kept;";
    let expected =
        "an instance of Point is allocated on the heap, because it is stored in a list or map at line 6";
    assert_eq!(list_remarks("a.lox", source), [format!("5:22: remark: {expected}")]);
}

#[test]
fn a_polymorphic_call_names_its_targets_and_where_they_meet() {
    let source = "\
class Square { area() { return clock(); } }
class Circle { area() { return clock() * 3; } }
var shapes = [Square()];
shapes.append(Circle());
for (var i = 0; i < 1000; i += 1) print shapes[i % 2].area();";
    let expected = "5:60: remark: the call of 'Square.area' or 'Circle.area' is polymorphic, because an element of the list \
        created at line 3 has several types: an instance of Circle is stored at line 4";
    assert_eq!(list_remarks("a.lox", source), [expected]);
}

#[test]
fn a_field_that_shadows_a_method_makes_the_call_polymorphic() {
    let source = "\
class Button { click() { return 1; } }
var buttons = [Button(), Button()];
buttons[1].click = fun () { return 2; };
for (var i = 0; i < 1000; i += 1) print buttons[i % 2].click();";
    let expected = "4:62: remark: the call of 'Button.click' or the function at line 3 is polymorphic";
    assert_has_remark("a.lox", source, expected);
}

#[test]
fn an_object_that_comes_from_c_is_boxed() {
    let source = "\
class Point { init() { this.x = 1; } }
var point = call1(fun (n) { return Point(); }, 1);
for (var i = 0; i < 1000; i += 1) print point.x;";
    let directory = TestDirectory::new().with_probe().with_file("a.lox", source);
    let (_, output, _) = directory.run("brolga emit remarks --link natives.so a.lox");
    let expected = "a.lox:3:47: remark: variable 'point' is boxed, because it may be a number, nil, a boolean or 6 others: \
        'call1' may give a number at line 2\n";
    assert!(output.contains(expected), "{output}");
}

#[test]
fn a_method_of_an_unknown_superclass_is_looked_up_by_name() {
    let source = "\
class A { get() { return 1; } } class B { get() { return 2; } }
fun derive(Base) { class Derived < Base {} return Derived(); }
var items = [derive(A), derive(B)];
for (var i = 0; i < 1000; i += 1) print items[i % 2].get();";
    assert_has_remark("a.lox", source, "4:54: remark: property 'get' is looked up by name at run time");
}

#[test]
fn a_large_function_is_not_inlined() {
    let statements = "  if (clock() < n) print n * clock();\n".repeat(400);
    let source =
        format!("fun log(n) {{\n{statements}}}\nfor (var i = 0; i < 1000; i += 1) {{ log(i); log(-i); }}");
    let remarks = list_remarks("a.lox", &source);
    let expected = "403:42: remark: 'log' is not inlined, because its definition at line 1 is too large: ";
    assert!(remarks.len() == 1 && remarks[0].starts_with(expected), "{remarks:#?}");
}

#[test]
fn every_language_has_remarks() {
    let winzig = "\
program a:
function fib(n : integer) : integer;
begin
  if n < 2 then return n;
  return fib(n - 1) + fib(n - 2)
end fib;
begin output(fib(20)) end a.";
    let fun = "proc fib(n) [\n  if n < 2 [ return n ]\n  return fib(n - 1) + fib(n - 2)\n]\nproc main() [ print(fib(20)) ]";
    let kaleidoscope = "def fib(n) if n < 2 then n else fib(n - 1) + fib(n - 2);\nfib(20);";
    for (name, source, line) in [("a.wz", winzig, 2), ("a.fun", fun, 1), ("a.k", kaleidoscope, 1)] {
        let remarks = list_remarks(name, source);
        let expected =
            format!("remark: 'fib' is not inlined, because its definition at line {line} is recursive");
        assert!(remarks.len() == 1 && remarks[0].ends_with(&expected), "{remarks:#?}");
    }
}

#[test]
fn a_cause_in_another_file_is_named_in_text_and_json() {
    let (library, main) = MIXED_FIELD.split_at(MIXED_FIELD.find("var accounts").unwrap());
    let directory = TestDirectory::new()
        .with_file("lib.lox", library)
        .with_file("a.lox", format!("import \"lib.lox\";\n{main}"));
    let message = "field 'balance' of Account is boxed, because it may be a number or nil: nil is stored at line 3 of lib.lox";
    let text = create_output(0, &format!("a.lox:6:70: remark: {message}\n"), "");
    assert_eq!(directory.run("brolga emit remarks a.lox"), text);
    assert_eq!(directory.run("brolga emit remarks -O --function sum a.lox"), text);
    assert_eq!(directory.run("brolga emit remarks --function close a.lox"), create_output(0, "", ""));

    let remarks: Value = serde_json::from_str(&directory.run("brolga emit remarks --json a.lox").1).unwrap();
    let fields = ["kind", "function", "message", "span/file", "span/line", "cause/file", "cause/line"];
    assert_eq!(
        json!(fields.map(|field| remarks.pointer(&format!("/0/{field}")))),
        json!(["boxed", "sum", message, "a.lox", 6, "lib.lox", 3])
    );
}

#[test]
fn wrong_usage_and_rejected_programs_are_errors() {
    let directory = TestDirectory::new().with_file("a.lox", MIXED_FIELD).with_file("bad.lox", "print ;");
    for (arguments, status, message) in [
        ("-O0 a.lox", 64, "error: remarks describe the code of -O; omit -O0 and -Og\n"),
        ("--function missing a.lox", 64, "error: the program has no function named 'missing'\n"),
        ("bad.lox", 65, "bad.lox:1:7: error: Expect expression.\n"),
    ] {
        assert_eq!(
            directory.run(&format!("brolga emit remarks {arguments}")),
            create_output(status, "", message)
        );
    }
}
