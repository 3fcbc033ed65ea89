//! `brolga check`, signature files and `:type`.

use std::fs;

use crate::{TestDirectory, create_output};

/// Each program in `check/` is checked with its signature file, if it has one, and with `--strict` if its name says
/// so. A program named `written_*` shows the signature file afterwards. `INSTA_UPDATE=always` renews the snapshots.
#[test]
fn messages_match_the_snapshots() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("check");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/check");
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if !name.ends_with(".lox") && !name.ends_with(".fun") {
            continue;
        }
        let (mut directory, signatures) =
            (TestDirectory::new().with_file(name, fs::read(&path).unwrap()), format!("{name}.sig"));
        if let Ok(saved) = fs::read(path.with_file_name(&signatures)) {
            directory = directory.with_file(&signatures, saved);
        }
        let flags = [("strict_", "--strict"), ("written_", "--write-signatures")];
        let flag = flags.iter().find(|(start, _)| name.starts_with(start)).map_or("", |(_, flag)| flag);
        let (status, output, errors) =
            directory.run(&format!("brolga check --error-format human {flag} {name}"));
        assert_eq!(status, if errors.is_empty() { 0 } else { 65 }, "{name}");
        let written = if output.is_empty() { Vec::new() } else { read_file(&directory, &signatures) };
        insta::assert_snapshot!(
            name,
            [output, String::from_utf8(written).unwrap(), errors].join("\n").trim()
        );
    }
}

fn read_file(directory: &TestDirectory, name: &str) -> Vec<u8> {
    fs::read(directory.0.path().join(name)).unwrap()
}

#[test]
fn valid_code_has_no_false_positives() {
    let program = "
        var later; fun use() { return later.size; }
        class Base { show() { print this.size; } } class Box < Base { init() { this.size = 1; } }
        later = Box(); print use();
        var nothing; if (nothing != nil) nothing.size;
        fun set(box) { box.extra = 1; } fun get() { return Box().extra + 1; }
        fun either(first) { if (first) return 1; return \"one\"; }
        print either(true) - 1; print either(false) + \"!\";";
    assert_eq!(TestDirectory::new().run_with_input(program, "brolga check -"), create_output(0, "", ""));
}

#[test]
fn json_locates_an_error_in_both_files() {
    let directory =
        TestDirectory::new().with_file("a.lox", "var n = \"one\";").with_file("a.lox.sig", "\nvar n: Number");
    let (status, _, errors) = directory.run("brolga check --error-format json a.lox");
    let error: serde_json::Value = serde_json::from_str(&errors).unwrap();
    assert_eq!((status, &error["file"]), (65, &"a.lox".into()));
    assert_eq!(error["message"], "Wrong value for 'n': expected Number, found String.");
    assert_eq!(
        (&error["labels"][1]["file"], &error["labels"][1]["start"]["line"]),
        (&"a.lox.sig".into(), &2.into())
    );
}

#[test]
fn signatures_do_not_change_a_run() {
    let directory = TestDirectory::new()
        .with_file("a.lox", "var n = \"one\"; print n;")
        .with_file("a.lox.sig", "var n: Number");
    assert_eq!(directory.run("brolga run a.lox"), create_output(0, "one\n", ""));
}

#[test]
fn a_signature_file_keeps_its_encoding() {
    let (before, after) = ("\u{feff}# é\r\nvar a: Any", "\u{feff}# é\r\nvar a: Any\r\n\r\nvar b: Bool\r\n");
    let encodings: [fn(&str) -> Vec<u8>; 2] =
        [|text| text.into(), |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()];
    for encode in encodings {
        let directory = TestDirectory::new()
            .with_file("a.lox", "var a = 1; var b = true;")
            .with_file("a.lox.sig", encode(before));
        for report in ["Added 1 declaration to a.lox.sig.\n", "Nothing to add to a.lox.sig.\n"] {
            assert_eq!(directory.run("brolga check --write-signatures a.lox"), create_output(0, report, ""));
            assert_eq!(read_file(&directory, "a.lox.sig"), encode(after));
        }
    }
}

#[test]
fn an_invalid_signature_file_is_not_modified() {
    let deep = format!("var a: {}", "(".repeat(100_000));
    for (saved, error) in [
        ("var a Number", "1:7: error: Expected ':' and a type, found 'Number'."),
        ("class A {", "1:10: error: Expected a field, a method or '}', found the end of the file."),
        ("print 1;", "1:1: error: Expected 'var', 'fun', 'proc' or 'class', found 'print'."),
        (&deep, "1:72: error: Too deeply nested."),
    ] {
        let directory =
            TestDirectory::new().with_file("a.lox", "var a; var b;").with_file("a.lox.sig", saved);
        assert_eq!(
            directory.run("brolga check --write-signatures a.lox"),
            create_output(65, "", &format!("a.lox.sig:{error}\n"))
        );
        assert_eq!(read_file(&directory, "a.lox.sig"), saved.as_bytes());
    }
}

#[test]
fn signatures_need_a_file_and_a_dynamic_language() {
    let directory = TestDirectory::new().with_file("a.k", "1 + 2;").with_file("a.lox", "");
    let create_usage_error = |message| create_output(64, "", &format!("error: {message}\n"));
    assert_eq!(directory.run("brolga check a.k"), create_output(0, "", ""));
    assert_eq!(
        directory.run("brolga check --write-signatures a.k"),
        create_usage_error("Kaleidoscope has static types, and so no signature files")
    );
    assert_eq!(
        directory.run("brolga check --write-signatures -"),
        create_usage_error("standard input has no signature file; name one with --signatures")
    );
    assert_eq!(directory.run("brolga check --signatures absent.sig a.lox").0, 74);
}

#[test]
fn the_repl_infers_types_without_running() {
    let lox = "var x = 1;\nvar x = \"s\";\n:type x\nfun f(a) { print a; return a * 2; }\n:type f\n:type f(1)\n\
               class A { init() { this.v = nil; } }\n:type A\n:type A().v or x\n:type -x\n:type var y;\n";
    let errors = "<expression>:1:1: error: Wrong operand of '-': expected Number, found String.\n\
                  error: only an expression has a type\n";
    assert_eq!(
        TestDirectory::new().run_with_input(lox, "brolga repl"),
        create_output(0, "String\n(Any) -> Number\nNumber\nClass<A>\nString\n", errors)
    );
    let fun = "xs = [1]\n:type map(fun(x) [ return {n: x} ], xs)\n:type xs[0]\n";
    assert_eq!(
        TestDirectory::new().run_with_input(fun, "brolga repl --lang fun"),
        create_output(0, "List<Dict<Number>>\nNumber\n", "")
    );
    assert_eq!(
        TestDirectory::new().run_with_input(":type 1 < 2\n", "brolga repl --lang kaleidoscope"),
        create_output(0, "Number\n", "")
    );
}

#[test]
fn a_field_signature_does_not_constrain_other_callees() {
    let program = "
        fun double(n) { return n * 2; }
        class Base { act(text) { return text + \"!\"; } run() { return this.act(\"go\"); } }
        class Stored < Base {}
        var stored = Stored(); stored.act = double; stored.act(1); Base().run();
        fun apply(f, x) { return f(x); } apply(double, 1);
        class Holder { init(f) { this.f = f; } } Holder(double).f(1);
        fun uncalled(g) { return Holder(g).f(\"text\"); }";
    let directory = TestDirectory::new().with_file("a.lox", program);
    let plain = directory.run("brolga check a.lox");
    directory.run("brolga check --write-signatures a.lox");
    assert_eq!(
        (directory.run("brolga check a.lox"), plain),
        (create_output(0, "", ""), create_output(0, "", ""))
    );
}
