//! Hardware watchpoints on fields, elements, entries and captured variables, across collections.

use crate::TestDirectory;

#[test]
fn a_gdb_watchpoint_follows_its_object() {
    let transcript = r#"
        > set breakpoint pending on
        > tbreak jobs.lox:29
        > run
        > watch job.runs
        Hardware watchpoint 2: watch_1(job.runs)
        > watch xs[3]
        > set var job.runs = 5
        > continue
        Old value = 5
        New value = 1
        > delete 2
        > continue
        Old value = 13
        New value = "late"
        > delete
        > watch ages["bob"] if ages["bob"] != 40
        > continue
        Old value = 40
        New value = 41
        > continue
        New value = <undefined>
        41 ages.remove("bob");
        > delete
        > watch job.runs + 1
        Watch the field or element itself…
        > tbreak jobs.lox:22
        > continue
        > watch total if total > 1
        > continue
        Old value = 1
        New value = 3
        > continue
        …exited normally]"#;
    let directory = TestDirectory::with_executable("jobs.lox", "-O0");
    for target in ["program", "--args brolga run -g jobs.lox"] {
        directory.assert_gdb_transcript("brolga gdb", target, transcript);
    }
}

#[test]
fn a_move_of_the_watched_value_is_not_a_change() {
    let source = "class Box {}\nvar box = Box(); box.item = [1]; var other = [2];
        for (var i = 0; i < 20; i += 1) [i];\nbox.item = [3];\nother = nil;\nprint 0;";
    let transcript = "
        > set environment BROLGA_GC stress
        > tbreak 3
        > run
        > watch box.item
        > watch other
        > continue
        Old value = [1]
        New value = [3]
        > continue
        Old value = [2]
        New value = nil";
    TestDirectory::with_source("a.lox", source).assert_gdb_transcript("brolga gdb", "program", transcript);
}

#[test]
fn an_lldb_watchpoint_follows_its_object() {
    let transcript = r#"
        > b jobs.lox:29
        > run
        > watch job.runs
        > continue
        job.runs changed from 0 to 1
        > watch delete --force
        > watch ages["bob"]
        > continue
        ages["bob"] changed from 40 to 41
        …main(…) at jobs.lox:40…"#;
    let directory = TestDirectory::with_executable("jobs.lox", "-O0");
    for target in ["program", "-- brolga run -g jobs.lox"] {
        directory.assert_lldb_transcript(target, transcript);
    }
}

#[test]
fn elements_of_a_biased_array_are_shown_without_the_bias() {
    let source = "var next = [1, 2, 0, nil];
        fun follow(steps) { var at = 0; for (var i = 0; i < steps; i += 1) at = next[at]; return at; }
        print follow(num(\"5\"));
        next[3] = -7;
        print next;
        next[3] = nil;
        print next;";
    let directory = TestDirectory::with_source("a.lox", source);
    assert!(
        directory.run_command(&["brolga", "emit", "mir", "--module", "-O", "a.lox"]).contains("] biased")
    );
    directory.run_command(&["brolga", "build", "-O", "a.lox", "-o", "program"]);
    let transcript = "
        > tbreak 3
        > run
        > print next
        …[1, 2, 0, nil]
        > print next[1] + 1
        …= 3
        > watch next[3]
        > continue
        Old value = nil
        New value = -7
        > continue
        Old value = -7
        New value = nil";
    directory.assert_gdb_transcript("brolga gdb", "program", transcript);
    let transcript = "
        > b a.lox:3
        > run
        > watch next[3]
        > continue
        next[3] changed from nil to -7";
    directory.assert_lldb_transcript("program", transcript);
}

#[test]
fn the_first_removal_from_a_map_is_one_change() {
    let source = "var d = {\"a\": 1, \"b\": 2, \"c\": 3};\nd.remove(\"b\");\nprint 0;";
    let directory = TestDirectory::with_source("a.lox", source);
    directory.run_command(&["brolga", "build", "-O0", "a.lox", "-o", "program"]);
    let transcript = r#"
        > break 2
        > run
        > print d["b"] > .5
        $1 = true
        > watch d["b"]
        > continue
        Old value = 2
        New value = <undefined>"#;
    directory.assert_gdb_transcript("brolga gdb", "program", transcript);
}
