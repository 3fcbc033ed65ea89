//! Lox's lists and maps: their display, expressions on them, and writes to their items.

use brolga_debugger::{Limits, Session};

use crate::queries::format_writes;
use crate::{evaluate_to_text, open_at_marker};

fn list_child_names(session: &Session, expression: &str, range: std::ops::Range<usize>) -> Vec<String> {
    let id = session.evaluate(expression, 0).unwrap().object.unwrap().id;
    session.list_children(id, range).unwrap().into_iter().map(|child| child.name).collect()
}

#[test]
fn expressions_follow_lox() {
    let source = r#"class P {} class Q {} var p = P(); var xs = [5, "é"];
        var m = {"gone": 0, 1: "number", "1": "string", p: xs, nil: 2, P: 3, "": 4, 0: 5, [7]: 6};
        m.remove("gone");
        print m; // here"#;
    let session = open_at_marker("lox", source);
    for (expression, expected) in [
        ("m", r#"map#3 {1: "number", "1": "string", P#1: list#2, nil: 2, P: 3, "": 4, 0: 5, list#4: 6}"#),
        ("m[1] + m[\"1\"]", "\"numberstring\""),
        ("m[p][0] % -3", "2"),
        ("m[nil] + m[P] + m[\"\"] + m[-0] + m[#4]", "20"),
        ("m[\"gone\"]", "nil"),
        ("m[Q]", "nil"),
        ("m[P#1] == xs", "true"),
        ("len(m) + len(xs) + len(xs[1])", "11"),
        ("xs[2]", "2 is not a valid index: the length is 2"),
        ("xs[1][1]", "1 is not a valid index: the length is 1"),
        ("m.gone", "map#3 has no field 'gone'"),
    ] {
        assert_eq!(evaluate_to_text(&session, expression), expected, "{expression}");
    }
    let heap = session.read_state(Limits::default()).unwrap().heap;
    assert!(heap.iter().any(|object| object.value.to_string() == "list#4 [7]"));
}

#[test]
fn pages_skip_removed_entries() {
    let source = "var m = {};\nfor (var i = 0; i < 30; i += 1) m[i] = i;\n\
                  for (var i = 0; i < 30; i += 3) m.remove(i);\nprint m; // here";
    let session = open_at_marker("lox", source);
    assert_eq!(list_child_names(&session, "m", 2..5), ["4", "5", "7"]);
    assert_eq!(list_child_names(&session, "m", 18..40), ["28", "29"]);
}

#[test]
fn every_list_operation_writes_the_elements_that_it_changes() {
    let source = "var xs = [3, 1];\nxs[0] += 1; // here\nxs.append(2);\nxs.insert(1, 9);\nxs.reverse();\nxs.sort();\n\
                  xs.removeAt(1);\nxs.pop();\nvar add = xs.append; add(nil);\nvar ys = xs.slice(0, 3); ys[0] = 0;";
    let mut session = open_at_marker("lox", source);
    assert_eq!(
        ["xs[0]", "xs[2]", "xs[3]", "xs[4]"].map(|element| format_writes(&mut session, element)),
        ["1:3 2:4 5:2 6:1", "3:2 4:1 5:9 6:4 7:9 8:<removed> 9:nil", "4:2 5:4 6:9 7:<removed>", ""]
    );
}

#[test]
fn a_list_from_the_library_is_written_when_it_is_created() {
    let source = "var a = List(2, 7);\nvar b = \"x,y\".split(\",\");\nvar c = a.map(fun (n) { return n + 1; });\n\
                  var d = {1: 2, 3: 4}.keys();\nprint a; // here";
    let mut session = open_at_marker("lox", source);
    assert_eq!(
        ["a[1]", "b[1]", "c[1]", "d[1]"].map(|element| format_writes(&mut session, element)),
        ["1:7", "2:\"y\"", "3:8", "4:3"]
    );
}

#[test]
fn an_entry_is_followed_through_removal_and_compaction() {
    let source = r#"class P {} class Q {} var p = P(); var m = {"1": "a", 1: "b"};
        for (var i = 2; i < 40; i += 1) m[i] = i; // here
        m[p] = 1; m[P()] = 2; m[P] = 3; m[Q] = 4; m["k"] = 5;
        for (var i = 1; i < 40; i += 1) m.remove(i);
        m["k"] += 1; m[p] = 7; m[1] = "c";
        m.remove("k"); m.remove("k"); m.remove(p); m.remove(P);
        m["k"] = nil;"#;
    let mut session = open_at_marker("lox", source);
    for step in [session.position().step, u64::MAX] {
        session.go_to(step).unwrap();
        assert_eq!(
            ["m[1]", "m[\"1\"]", "m[p]", "m[P]", "m[\"k\"]"].map(|entry| format_writes(&mut session, entry)),
            [
                "1:\"b\" 4:<removed> 5:\"c\"",
                "1:\"a\"",
                "3:1 5:7 6:<removed>",
                "3:3 6:<removed>",
                "3:5 5:6 6:<removed> 7:nil"
            ]
        );
    }
}
