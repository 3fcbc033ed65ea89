//! The help lines of errors that come from the habits of other languages.

use brolga_frontends::{CompileTarget, Language};
use brolga_mir::Program;
use brolga_syntax::SourceFile;

/// Returns the help lines of the errors in a Kaleidoscope program, or `None` if it compiles.
fn collect_help(source: &str) -> Option<String> {
    let frontend = Language::from_name("kaleidoscope").unwrap().frontend;
    let sources = brolga_syntax::Sources::default();
    let target = CompileTarget::for_program(&sources);
    let file = SourceFile::new("test.k", source.into());
    let errors = frontend.compile(&file, target, &mut Program::new(frontend.dialect())).err()?;
    Some(errors.into_iter().filter_map(|error| error.help).collect())
}

#[test]
fn kaleidoscope_errors_show_the_spelling_that_works() {
    for (source, expected) in [
        ("def f(x) if x > 0 then 1 else 0;", "'def binary> 10 (a b) b < a;'"),
        ("def f(x) x > 0;", "'def binary> 10 (a b) b < a;'"),
        ("def f(x) if x / 2 then 1 else 0;", "'def binary/ 10 (a b) ...'"),
        ("def binary== 9 (a b) 1;", "there is no '=='"),
        ("def f(a b) if a == b then 1 else 0;", "there is no '=='"),
        ("def f(a b) a <= b;", "there is no '<='; write '1 - (b < a)'"),
        ("def f(a b) (a >= b);", "there is no '>='; write '1 - (a < b)'"),
        ("def binary> 10 (a b) b < a; def f(a b) a >= b;", "there is no '>='"),
        ("def f(a b) a && b;", "there is no '&&'"),
        ("// comment\n1;", "a comment starts with '#'"),
        ("def add_one_more(x) x + 1;", "write 'addOneMore'"),
        ("def f(_count) 1;", "write 'count'"),
        ("# é\nmy_2nd(1);", "write 'my2nd'"),
    ] {
        let help = collect_help(source).unwrap();
        assert!(help.contains(expected), "{source}: {help}");
    }
}

#[test]
fn defined_operators_get_no_help_about_defining_them() {
    assert_eq!(collect_help("def binary> 10 (a b) b < a; def f(a > b) 1;").as_deref(), Some(""));
    assert_eq!(collect_help("def unary-(x) 0 - x; def f(a b) a--b;"), None);
}
