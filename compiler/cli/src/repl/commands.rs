//! The REPL's own commands, which start with a colon.

use std::fs::File;
use std::ops::ControlFlow::{Break, Continue};

use brolga_driver::{Phase, read_source};
use rustyline::completion::unescape;

use super::{Flow, Repl};
use crate::failure::{Failure, SUCCESS, print_to_stdout};
use crate::interrupts::with_interrupt_handler;

pub struct Command {
    pub name: &'static str,
    pub argument: Argument,
    help: &'static str,
    run: fn(&mut Repl, &str) -> Result<Flow, Failure>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Argument {
    None,
    File,
    Code,
    OptionalCode,
    Expression,
    NameOrCode,
}

pub const COMMANDS: &[Command] = &[
    Command { name: "help", argument: Argument::None, help: "Show this list", run: |_, _| print_help() },
    Command {
        name: "load",
        argument: Argument::File,
        help: "Run a file, and keep its definitions",
        run: Repl::load_file,
    },
    Command {
        name: "mir",
        argument: Argument::NameOrCode,
        help: "Show the IR of a function, of code after running it, or of the last input",
        run: |repl, argument| repl.show_listing(Phase::Mir, argument),
    },
    Command {
        name: "clif",
        argument: Argument::NameOrCode,
        help: "The same for Cranelift's IR",
        run: |repl, argument| repl.show_listing(Phase::Clif, argument),
    },
    Command {
        name: "asm",
        argument: Argument::NameOrCode,
        help: "The same for machine code",
        run: |repl, argument| repl.show_listing(Phase::Asm, argument),
    },
    Command {
        name: "type",
        argument: Argument::Expression,
        help: "Show the type of an expression, without running it",
        run: Repl::show_type,
    },
    Command {
        name: "time",
        argument: Argument::OptionalCode,
        help: "Time the compiling and running of code, or switch timing of every input",
        run: Repl::time_code,
    },
    Command {
        name: "profile",
        argument: Argument::Code,
        help: "Run code, and show where its time goes",
        run: Repl::profile_code,
    },
    Command {
        name: "remarks",
        argument: Argument::Code,
        help: "Run code, and list the optimisations that it misses",
        run: Repl::show_remarks,
    },
    Command {
        name: "globals",
        argument: Argument::None,
        help: "List the global names, with their types",
        run: |repl, _| repl.show_globals(),
    },
    Command { name: "quit", argument: Argument::None, help: "Leave", run: |_, _| Ok(Break(SUCCESS)) },
];

const KEYS: &str = "
Tab completes a name, a field or a method. Up and Ctrl-R recall earlier inputs.
_ is the last result.
Ctrl-C drops the input or stops the running code. Ctrl-D leaves.
";

/// Returns the command name and argument, or `None` if `input` is not a command.
pub fn split_command(input: &str) -> Option<(&str, &str)> {
    let rest = input.trim_start().strip_prefix(':').filter(|rest| rest.starts_with(char::is_alphabetic))?;
    Some(rest.split_once(char::is_whitespace).map_or((rest, ""), |(name, argument)| (name, argument.trim())))
}

/// Returns the first command whose name starts with `name`.
pub fn find_command(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name.starts_with(name))
}

/// Returns the part of `input` that is source code, which may continue on further lines.
pub fn extract_code(input: &str) -> Option<&str> {
    let Some((name, argument)) = split_command(input) else { return Some(input) };
    let takes_code = matches!(
        find_command(name)?.argument,
        Argument::Code | Argument::OptionalCode | Argument::NameOrCode
    );
    (takes_code && !is_function_name(argument)).then_some(argument)
}

/// Returns true if `argument` has the form of a function name, such as `fib` or `Shape.area`.
fn is_function_name(argument: &str) -> bool {
    argument.chars().all(|character| character.is_alphanumeric() || "_.".contains(character))
}

fn print_help() -> Result<Flow, Failure> {
    let format_line = |command: &Command| {
        let argument = match command.argument {
            Argument::None => "",
            Argument::File => "FILE",
            Argument::Code => "CODE",
            Argument::OptionalCode => "[CODE]",
            Argument::Expression => "EXPR",
            Argument::NameOrCode => "[NAME|CODE]",
        };
        format!("{:<22} {}\n", format!(":{} {argument}", command.name), command.help)
    };
    print_reply(COMMANDS.iter().map(format_line).collect::<String>() + KEYS)
}

fn print_reply(text: impl AsRef<[u8]>) -> Result<Flow, Failure> {
    print_to_stdout(text).map(|_| Continue(()))
}

impl Repl {
    pub(super) fn run_command(&mut self, name: &str, argument: &str) -> Result<Flow, Failure> {
        let unknown_command = || Failure::usage(&format!("there is no command :{name}; :help lists them"));
        (find_command(name).ok_or_else(unknown_command)?.run)(self, argument)
    }

    fn load_file(&mut self, path: &str) -> Result<Flow, Failure> {
        // Completion quotes or escapes a path as a shell would.
        let path = &*unescape(path.trim_matches(['"', '\'']), Some('\\'));
        if path.is_empty() {
            return Err(Failure::usage(":load needs a file"));
        }
        Ok(self.submit_input(path, Some(path.as_ref()), read_source(path, File::open(path))?))
    }

    fn show_listing(&mut self, phase: Phase, argument: &str) -> Result<Flow, Failure> {
        let latest = self.session.latest_functions();
        let name = match argument {
            "" if latest.is_empty() => return Err(Failure::usage("nothing has been compiled yet")),
            "" => None,
            name if !self.session.find_functions(name).is_empty() => Some(name),
            name if is_function_name(name) => {
                return Err(Failure::usage(&format!("there is no function named {name}")));
            }
            code => {
                let flow = self.evaluate_input(code.to_owned());
                if flow.is_break() || self.session.latest_functions() == latest {
                    return Ok(flow);
                }
                None
            }
        };
        print_reply(self.session_mut().format_listing(phase, name)?)
    }

    fn show_type(&mut self, expression: &str) -> Result<Flow, Failure> {
        if expression.is_empty() {
            return Err(Failure::usage(":type needs an expression"));
        }
        let report = &mut |error, sources: &_| _ = self.reporter.format_error(error, sources).report();
        self.session
            .infer_type(expression, report)
            .map_or(Ok(Continue(())), |type_name| print_reply(type_name + "\n"))
    }

    fn show_globals(&self) -> Result<Flow, Failure> {
        let types = with_interrupt_handler(|| self.session.list_global_types());
        print_reply(
            types.iter().map(|(name, type_name)| format!("{name}: {type_name}\n")).collect::<String>(),
        )
    }
}
