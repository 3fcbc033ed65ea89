//! The formats of `brolga test`'s report, read by junitparser and by Perl's TAP parser.

use quick_xml::events::Event;
use serde_json::{Value, json};

use crate::{TestDirectory, create_output};

/// Markup of each format, control characters, invalid UTF-8, a Unicode line separator and a noncharacter.
const HOSTILE_OUTPUT: &[u8] =
    b"</failure>]]>&\"\n...\nok 9\nBail out!\n\0\x1b[2J\x07\r\xff\xe2\x80\xa8\xef\xbf\xbe\n";
const DIFF: &str = r#"standard output (- expected, + found):
  @@ -1 +1,5 @@
  -1
  +</failure>]]>&"
  +...
  +ok 9
  +Bail out!
  +\u{0}\u{1b}[2J\u{7}\r�\u{2028}\u{fffe}
"#;
const HOSTILE_NAME: &str = "bad/<a> # TODO\n.lox";

/// `cat` passes two of the tests.
fn create_suite() -> TestDirectory {
    TestDirectory::new()
        .with_file(HOSTILE_NAME, HOSTILE_OUTPUT)
        .with_file(&HOSTILE_NAME.replace(".lox", ".out"), "1\n")
        .with_file("bad/b.lox", "")
        .with_file("good/c.lox", "")
        .with_file("good/d.lox.repl", "")
}

fn write_report(options: &str) -> (TestDirectory, String) {
    let directory = create_suite();
    let (status, report, errors) =
        directory.run(&format!("brolga test --interpreter cat {options} bad good"));
    assert_eq!((status, errors.as_str()), (1, ""));
    (directory.with_file("report", &report), report)
}

#[test]
fn the_text_report_has_scores_and_lists_passes_on_request() {
    let diff: String = DIFF.lines().map(|line| format!("  {line}\n")).collect();
    let expected = format!(
        "FAIL bad/<a> # TODO\\n.lox (cat)\n{diff}\nPASS bad/b.lox (cat)\nPASS good/c.lox (cat)\n    \
         1/2     bad\n    1/1     good\nLeft out 1: REPL transcripts, which apply only to Brolga\n2 passed, 1 failed\n"
    );
    assert_eq!(write_report("--verbose").1, expected);
    assert!(!write_report("").1.contains("PASS"));
}

#[test]
fn the_json_report_has_every_verdict() {
    let mut report: Value = serde_json::from_str(&write_report("--format json").1).unwrap();
    for test in report["tests"].as_array_mut().unwrap() {
        assert!(test.as_object_mut().unwrap().remove("seconds").unwrap().as_f64().unwrap() > 0.0);
    }
    let expected = json!({
        "passed": 2,
        "failed": 1,
        "directories": [{"path": "bad", "passed": 1, "failed": 1}, {"path": "good", "passed": 1, "failed": 0}],
        "tests": [
            {"path": HOSTILE_NAME, "mode": "cat", "verdict": "failed", "diff": DIFF},
            {"path": "bad/b.lox", "mode": "cat", "verdict": "passed", "diff": null},
            {"path": "good/c.lox", "mode": "cat", "verdict": "passed", "diff": null},
        ],
        "left_out": [{"path": "good/d.lox.repl", "reason": "REPL transcripts, which apply only to Brolga"}],
        "notes": [],
    });
    assert_eq!(report, expected);
}

#[test]
fn junitparser_reads_the_junit_report() {
    let (directory, _) = write_report("--format junit");
    assert_eq!(directory.run_in_shell("junitparser verify report", ""), (1, String::new()));
    // Merging recomputes the counts from the test cases.
    let (status, merged) = directory.run_in_shell("junitparser merge report merged && cat merged", "");
    assert!(status == 0 && merged.contains(r#"<testsuites tests="3" failures="1" errors="0""#), "{merged}");

    let (mut reader, mut names, mut diffs) = (quick_xml::Reader::from_str(&merged), Vec::new(), Vec::new());
    let unescape =
        |bytes: &[u8]| quick_xml::escape::unescape(str::from_utf8(bytes).unwrap()).unwrap().into_owned();
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) if tag.name().0 == b"testcase" => {
                assert!(tag.try_get_attribute("time").unwrap().is_some());
                names.push(unescape(&tag.try_get_attribute("name").unwrap().unwrap().value));
            }
            Event::Start(tag) if tag.name().0 == b"failure" => {
                diffs.push(unescape(&reader.read_text(tag.name()).unwrap()))
            }
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(names, ["bad/<a> # TODO\\n.lox (cat)", "bad/b.lox (cat)", "good/c.lox (cat)"]);
    assert_eq!(diffs, [DIFF]);

    let passing = "brolga test --format junit good > report && junitparser verify report";
    assert_eq!(directory.run_in_shell(passing, ""), (0, String::new()));
}

#[test]
fn prove_reads_the_tap_report() {
    const SCRIPT: &str = r#"
        use TAP::Parser;
        my $parser = TAP::Parser->new({exec => ["cat", "report"]});
        while (my $result = $parser->next) {
            print $result->is_ok ? "passed\n" : "failed\n" if $result->is_test;
            print $result->data->{diff} // "" if $result->is_yaml && $result->data->{duration_ms} > 0;
        }
        print $parser->parse_errors;
    "#;
    let directory = write_report("--format tap")
        .0
        .with_file("read.pl", SCRIPT)
        .with_script("read", "exec perl -CO read.pl");
    assert_eq!(directory.run("read"), create_output(0, &format!("failed\n{DIFF}passed\npassed\n"), ""));
    let (status, summary) = directory.run_in_shell("prove --exec cat report", "");
    assert!(
        status == 1 && summary.contains("Tests: 3 Failed: 1)") && !summary.contains("Parse errors"),
        "{summary}"
    );
    let (status, summary) = directory.run_in_shell("prove --exec 'brolga test --format tap' good/c.lox", "");
    assert!(status == 0 && summary.contains("Tests=6"), "{summary}");
}
