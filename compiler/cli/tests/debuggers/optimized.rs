//! Variables whose values the optimiser has removed or moved.

use crate::TestDirectory;

#[test]
fn gdb_shows_salvaged_variables() {
    let transcript = r#"
        > set breakpoint pending on
        > tbreak salvaged.lox:11
        > tbreak salvaged.lox:13
        > tbreak salvaged.lox:18
        > tbreak salvaged.lox:28
        > tbreak salvaged.lox:33
        > tbreak salvaged.lox:36
        > run
        > print point
        $1 = Point instance {x = 2.5, y = 0.5}
        > continue
        > print point.x + point.y
        $2 = 7.5
        > print twice
        $3 = <fn twice>
        > print point == point
        The object's address is optimized out.
        > set var point.x = 1
        The program is optimised for the types that it has. This needs -O0.
        > continue
        > print escaping == kept[0] and escaping
        $4 = Point instance {x = 2.5, y = 7}
        > continue
        > print before
        $5 = "global"
        > continue
        > print counter - before
        $6 = 10
        > continue
        …report (unused="a30", count=3) at salvaged.lox:36"#;
    let directory = TestDirectory::with_executable("salvaged.lox", "-O");
    for target in ["program", "--args brolga run -g -O salvaged.lox"] {
        directory.assert_gdb_transcript("brolga gdb", target, transcript);
    }
}

#[test]
fn plain_gdb_shows_the_fields_of_an_instance_in_registers() {
    let transcript = "> break salvaged.lox:13\n> run\n> print point\n$1 = {x = 2.5, y = 5}";
    TestDirectory::with_executable("salvaged.lox", "-O").assert_gdb_transcript("gdb", "program", transcript);
}

#[test]
fn an_unused_integer_is_recomputed_from_its_biased_element() {
    let source = "var indices = [];
        for (var i = 0; i < 100; i = i + 1) indices.append(99 - i * 2);
        var total = 0;
        for (var i = 0; i < 40; i = i + 1) {
          var moved = indices[i + 50];
          indices[i + 51] = moved;
          print i;
          total = total + indices[indices[i]];
        }
        print total;";
    let directory = TestDirectory::with_source("a.lox", source);
    assert!(directory.run_command(&["brolga", "emit", "dwarf", "-O", "a.lox"]).contains("subtract("));
    directory.run_command(&["brolga", "build", "-O", "a.lox", "-o", "program"]);
    directory.assert_gdb_transcript("gdb", "program", "> break 7\n> run\n> print moved\n$1 = -1");
    directory.assert_lldb_transcript("program", "> b a.lox:7\n> run\n> p moved\n-1");
}

#[test]
fn lldb_shows_salvaged_variables() {
    let transcript = "
        > b salvaged.lox:13
        > run
        > frame variable
        (brolga_dynamic) twice = <fn twice>
        (brolga_pieces_…) point = Point instance {x = 2.5, y = 5}
        > p point.y
        5";
    let directory = TestDirectory::with_executable("salvaged.lox", "-O");
    for target in ["program", "-- brolga run -g -O salvaged.lox"] {
        directory.assert_lldb_transcript(target, transcript);
    }
}

#[test]
fn a_variable_does_not_show_the_fields_that_its_object_had_before_it_escaped() {
    let source = "class P { init(x) { this.x = x; } }
        var xs = [];
        for (var i = 0; i < 5; i = i + 1) {
          var p = P(1);
          p.x = i;
          xs.append(p);
          xs[i].x = 99;
          if (i > 1) {
            var q = p;
            print i;
            print xs[i].x;
          }
        }";
    let directory = TestDirectory::with_source("a.lox", source);
    directory.run_command(&["brolga", "build", "-O", "a.lox", "-o", "program"]);
    directory.assert_gdb_transcript(
        "brolga gdb",
        "program",
        "> break 10\n> run\n> print q\n$1 = <optimized out>",
    );
}
