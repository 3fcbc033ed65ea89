//! The manual's programs, commands and links. `CONTRIBUTING.md` says how its code blocks are read.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{MAX_ADDRESS_SPACE_BYTES, TestDirectory, run_to_completion, with_resource_limits};

/// These build Brolga, take minutes, or need a program that the tests do not.
const SKIPPED_PREFIXES: [&str; 6] =
    ["cargo ", "compiler/explorer/build-site ", "testsuite/", ".ci/", "cd compiler/", "code "];
const PROMPTS: [&str; 4] = ["(gdb) ", "lox> ", " ... ", ":"];

struct Page {
    path: PathBuf,
    /// Each code block's info string words and contents.
    blocks: Vec<(Vec<String>, String)>,
    links: Vec<String>,
    anchors: HashSet<String>,
}

fn get_repository_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

fn read_pages() -> Vec<Page> {
    let directories = ["", "docs", "docs/languages"]
        .map(|directory| fs::read_dir(get_repository_root().join(directory)).unwrap());
    let paths = directories.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).map(Page::read).collect()
}

impl Page {
    fn read(path: PathBuf) -> Page {
        let text = fs::read_to_string(&path).unwrap();
        let mut page = Page { path, blocks: Vec::new(), links: Vec::new(), anchors: HashSet::new() };
        let (mut words, mut contents) = (Vec::new(), String::new());
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    words = info.split_whitespace().map(str::to_owned).collect();
                    contents.clear();
                }
                Event::Start(Tag::Heading { .. }) => contents.clear(),
                Event::Text(text) | Event::Code(text) => contents += &text,
                Event::End(TagEnd::CodeBlock) => page.blocks.push((words.clone(), contents.clone())),
                Event::End(TagEnd::Heading(_)) => {
                    let slug = contents.replace(
                        |character: char| !character.is_alphanumeric() && !" -".contains(character),
                        "",
                    );
                    page.anchors.insert(slug.to_lowercase().replace(' ', "-"));
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                _ => {}
            }
        }
        page
    }
}

impl TestDirectory {
    /// Returns a directory with the files that the manual references but does not list.
    fn with_manual_files() -> TestDirectory {
        let directory = TestDirectory::new();
        for (name, source) in [
            ("examples", "examples"),
            ("fib.lox", "examples/fibonacci.lox"),
            ("shapes.lox", "testsuite/debuggers/shapes.lox"),
            ("jobs.lox", "testsuite/debuggers/jobs.lox"),
            ("nodes.lox", "testsuite/debuggers/nodes.lox"),
            ("series.k", "testsuite/debuggers/series.k"),
        ] {
            symlink(get_repository_root().join(source), directory.0.path().join(name)).unwrap();
        }
        directory
    }

    /// Adds the test directories and the students' programs that `courses.md` references.
    fn with_course_files(self) -> TestDirectory {
        let directory = self
            .with_book_suite("craftinginterpreters/test")
            .with_student_interpreter()
            .with_script("mylox", "exec brolga lox run $1")
            .with_script("myscanner", "exec brolga lox tokenize $1")
            .with_script("your_program.sh", "exec brolga lox $1 $2")
            .with_script("buggy-lox", "exec ./student clox dynamic-super $1")
            .with_script("winzigc", "exec brolga emit ast --lang winzig $2")
            .with_script("winzig-run", "exec brolga run --lang winzig $1")
            .with_script("mykaleidoscope", "exec brolga $1")
            .with_file("winzig_test_programs/winzig_01", "program p: begin output(7) end p.");
        directory.assert_succeeds(
            "./winzigc -ast winzig_test_programs/winzig_01 > winzig_test_programs/winzig_01.tree",
        );
        directory
    }

    /// Runs `line` in `sh` with `input`. Returns the exit status and the merged standard output and error.
    pub fn run_in_shell(&self, line: &str, input: &str) -> (i32, String) {
        fs::write(self.0.path().join("typed"), input).unwrap();
        let directory = Path::new(env!("CARGO_BIN_EXE_brolga")).parent().unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec <typed 2>&1\n{line}")]).current_dir(self.0.path());
        shell.env("PATH", format!("{}:{}", directory.display(), env!("PATH"))).env("HOME", self.0.path());
        // gdb would wrap its lines.
        shell.env("COLUMNS", "1000");
        let (status, output, _) =
            run_to_completion(with_resource_limits(shell, 16 * MAX_ADDRESS_SPACE_BYTES));
        (status, output)
    }

    fn assert_succeeds(&self, line: &str) {
        let (status, output) = self.run_in_shell(line, "");
        assert_eq!(status, 0, "{line}\n{output}");
    }

    /// Runs `session`, and asserts that its non-input lines occur in order in the output.
    fn assert_session(&self, session: &str) {
        let (command, rest) = session.split_once('\n').unwrap_or((session, ""));
        let input =
            |line: &str| PROMPTS.iter().find_map(|prompt| Some(line.strip_prefix(prompt)?.to_owned() + "\n"));
        let (_, output) = self.run_in_shell(command, &rest.lines().filter_map(input).collect::<String>());
        let mut output_line = output.lines().map(normalise_line);
        for line in rest.lines().filter(|line| input(line).is_none() && *line != "...") {
            assert!(
                output_line.any(|output_line| output_line == normalise_line(line)),
                "`{command}` did not print `{line}`:\n{output}"
            );
        }
    }
}

/// Splits `line` into words, omitting addresses and prompts.
fn normalise_line(line: &str) -> Vec<&str> {
    line.split_whitespace().filter(|word| !word.starts_with("0x") && *word != "(gdb)").collect()
}

fn should_run(line: &&str) -> bool {
    let starts_server = line.starts_with("brolga explore") && !line.contains("--html");
    !starts_server && !SKIPPED_PREFIXES.iter().any(|start| line.starts_with(start))
}

#[test]
fn every_documented_example_has_its_documented_output() {
    let mut count = 0;
    for page in read_pages() {
        println!("{}", page.path.display());
        let mut directory = TestDirectory::with_manual_files();
        if page.path.ends_with("courses.md") {
            directory = directory.with_course_files();
        }
        for (words, text) in &page.blocks {
            match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                [_, name] => directory = directory.with_file(name, text),
                ["sh"] => text.lines().filter(should_run).for_each(|line| directory.assert_succeeds(line)),
                ["console"] => {
                    format!("\n{text}")
                        .split("\n$ ")
                        .skip(1)
                        .for_each(|session| directory.assert_session(session));
                }
                ["text" | "rust" | "json" | "lua"] => continue,
                _ => panic!("this block needs a file name, or to say what it is:\n{text}"),
            }
            count += 1;
        }
    }
    assert!(count > 30, "{count}");
}

#[test]
fn every_link_resolves() {
    let pages = read_pages();
    for page in &pages {
        for link in page.links.iter().filter(|link| !link.starts_with("https:")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let path = path.canonicalize().unwrap_or_else(|_| panic!("{link} in {}", page.path.display()));
            let has_anchor = pages.iter().any(|other| other.path == path && other.anchors.contains(anchor));
            assert!(anchor.is_empty() || has_anchor, "{link} in {}", page.path.display());
        }
    }
}

#[test]
fn the_examples_pass_and_check_clean() {
    let directory = TestDirectory::with_manual_files();
    directory.assert_succeeds("brolga test --skip fibonacci examples/");
    directory
        .assert_succeeds("for file in examples/*.lox examples/report/report.lox examples/*.fun; do brolga check $file || exit; done");
}
