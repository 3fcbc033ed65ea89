//! The syntax of Lox's extensions: trees, errors, help lines, warnings and incomplete REPL inputs.

use brolga_frontends::{Frontend, Language, Standard};
use brolga_syntax::{Diagnostic, SourceFile};

fn get_frontend(standard: Standard) -> &'static dyn Frontend {
    Language::from_name("lox").unwrap().with_standard(standard).frontend
}

fn create_file(source: &str) -> SourceFile {
    SourceFile::new("test.lox", source.into())
}

fn collect_errors(source: &str, standard: Standard) -> Vec<Diagnostic> {
    get_frontend(standard).parse_tree(&create_file(source)).err().unwrap_or_default()
}

#[test]
fn extensions_parse_to_the_expected_tree() {
    let source = r#"import "a.lox";
        x = a or b ? c = 1 : d ? e : f;
        a[0][1] %= 1 + 2 % 3 * 4; /* a /* comment */
        m = {a ? b : c: [1, [],], "k": {},};
        fun (a) { return `<${a}\u{e9}\n${ {1: `${2}`}[1] }\${}`; }(1).f += 1;
        for (var in in in) { break; continue; fun f() { break; } }
        import = break;"#;
    insta::assert_snapshot!(
        get_frontend(Standard::Extended).parse_tree(&create_file(source)).unwrap().to_string()
    );
}

#[test]
fn malformed_extensions_name_the_cause() {
    for (source, text, message) in [
        ("print [1 2];", "2", "Expect ']' after list elements."),
        ("print [,];", ",", "Expect expression."),
        ("print a[1;", ";", "Expect ']' after index."),
        ("print {1, 2};", ",", "Expect ':' after map key."),
        ("print {1: 2 3};", "3", "Expect '}' after map entries."),
        ("print a ? b;", ";", "Expect ':' after then branch of conditional."),
        ("a ? b : c = 1;", "=", "Invalid assignment target."),
        ("(a) += 1;", "+=", "Invalid assignment target."),
        ("for (var x in y; ;) {}", ";", "Expect ')' after collection."),
        ("for (; {};) {}", "{", "Expect expression."),
        ("{ import \"a.lox\"; }", "import", "Can only import at top level."),
        ("if (a) import \"a.lox\";", "import", "Can only import at top level."),
        ("print `é\\é`;", "\\é", "Invalid escape sequence."),
        ("print `\\u{d800}${1}`;", "\\u{d800}", "Invalid escape sequence."),
        ("print `\\u{}`;", "\\u{}", "Invalid escape sequence."),
        ("print `\\u{fffffffff}`;", "\\u{fffffffff}", "Invalid escape sequence."),
        ("print `${1 2}`;", "2", "Expect '}' after template expression."),
        ("print `${}`;", "}`", "Expect expression."),
        ("print `a\\", "`a\\", "Unterminated template string."),
        ("print 1; /*/", "/*/", "Unterminated comment."),
    ] {
        let error = &collect_errors(source, Standard::Extended)[0];
        assert_eq!((create_file(source).slice(error.span), &*error.message), (text, message), "{source}");
    }
}

#[test]
fn the_book_standard_has_the_books_errors_and_names_the_extension() {
    for (source, message, extension) in [
        ("print [1];", "Unexpected character '['", "lists"),
        ("print 1 % 2;", "Unexpected character '%'", "'%'"),
        ("print a ? b : c;", "Unexpected character '?'", "conditional operator"),
        ("print `a`;", "Unexpected character '`'", "template strings"),
        ("var m = {};", "Expect expression.", "maps"),
        ("a += 1;", "Expect expression.", "compound assignment"),
        ("/* a */", "Expect expression.", "block comments"),
        ("print 1 /* a */;", "Expect expression.", "block comments"),
        ("var f = fun () {};", "Expect expression.", "anonymous functions"),
        ("fun () {};", "Expect function name.", "anonymous functions"),
        ("for (var x in y) {}", "Expect ';' after variable declaration.", "for (var x in c)"),
        ("import \"a.lox\";", "Expect ';' after expression.", "imports"),
    ] {
        assert_eq!(collect_errors(source, Standard::Extended), [], "{source}");
        let error = &collect_errors(source, Standard::Book)[0];
        let help = error.help.as_deref().unwrap_or_default();
        assert!(error.message.starts_with(message), "{source}: {error:?}");
        assert!(help.contains(extension) && help.contains("--std book"), "{source}: {help}");
    }
}

#[test]
fn errors_show_the_spelling_that_works() {
    for (source, expected) in [
        ("count++;", "write 'count += 1'"),
        ("for (;; ++this.index) {}", "write 'this.index += 1'"),
        ("a[0]++;", "write 'x += 1'"),
        ("while (n-- > 0) {}", "write 'n -= 1'"),
        ("try { f(); } catch (e) {}", "no 'try'"),
        ("switch (f(x)) {}", "'else if'"),
        ("if (a) {} elif (b) {}", "write 'else if'"),
        ("throw \"a\";", "'error(message)'"),
        ("class A { static f() {} }", "no 'static'"),
        ("class A { fun f() {} }", "without 'fun'"),
        ("class A extends B {}", "'class Derived < Base'"),
        ("const a = 1;", "with 'var'"),
        ("let a;", "with 'var'"),
        ("function f() {}", "with 'fun'"),
        ("var a = new A();", "call the class"),
        ("print a && b;", "write 'and'"),
        ("print a || b;", "write 'or'"),
        ("print a === b;", "write '=='"),
        ("print a ** b;", "math.pow"),
        ("print a << b;", "bit.lshift"),
        ("print a & b;", "bit.band"),
        ("print 'é';", "double quotes"),
        ("for (x in y) {}", "for (var x in collection)"),
        ("for x in y {}", "for (var x in collection)"),
        ("for (var x of y) {}", "for (var x in collection)"),
        ("print 1e9;", "no exponent notation; write '1000000000'"),
        ("f(1.5E-3);", "write '0.0015'"),
        ("print [2e+3 - 1];", "write '2000'"),
        ("print 1e100;", "write 'num(\"1e100\")'"),
        ("print 1e999;", "write 'num(\"1e999\")'"),
        ("print 0xFF;", "only decimal digits"),
        ("print 1_000;", "only decimal digits"),
        ("{1: 2};", "cannot start a statement"),
        ("for ({};;) {}", "cannot start a clause"),
    ] {
        let errors = collect_errors(source, Standard::Extended);
        let help = errors[0].help.as_deref().unwrap_or_default();
        assert!(help.contains(expected), "{source}: {help}");
        assert!(errors[0].labels.iter().all(|label| !label.text.contains("';'")), "{source}");
    }
    let help = collect_errors("i++;", Standard::Book).remove(0).help;
    assert_eq!(help.as_deref(), Some("Lox has no '++'; write 'i = i + 1'"));
    assert_eq!(collect_errors("print a\nprint b;", Standard::Extended)[0].help, None);
}

#[test]
fn warnings_cover_escapes_and_decrements_only() {
    for (source, standard, expected) in [
        (r#"print "a\tb\n";"#, Standard::Extended, Some(r"`\t`")),
        (r#"print "\n";"#, Standard::Book, Some("chr(10)")),
        ("if (a) --b.c;", Standard::Extended, Some("'b.c -= 1'")),
        ("--b;", Standard::Book, Some("'b = b - 1'")),
        (r#"print "\" + `\n`; // "\n""#, Standard::Extended, None),
        ("print a--b + - -c + --1;", Standard::Extended, None),
    ] {
        match (&get_frontend(standard).find_warnings(&create_file(source))[..], expected) {
            ([warning], Some(expected)) => assert!(warning.message.contains(expected), "{warning:?}"),
            (warnings, _) => assert_eq!((warnings, expected), (&[][..], None), "{source}"),
        }
    }
}

#[test]
fn repl_inputs_are_complete_only_after_their_last_line() {
    for input in [
        "[1,\n2,\n]\n",
        "{\"a\":\n1}\n",
        "`a\n}\n${\n1\n}\n`\n",
        "/* a\n{\n*/\n",
        "fun f() {\nprint `${\n1\n} {`;\n/*\n}\n*/\n}\n",
        "a ?\nb\n: c\n",
        "var f = fun () {\nreturn 1;\n};\n",
    ] {
        let repl = get_frontend(Standard::Extended).create_repl().unwrap();
        for (offset, _) in input.match_indices('\n') {
            let prefix = &input[..=offset];
            assert_eq!(repl.is_complete(prefix), prefix == input, "{prefix}");
        }
    }
}
