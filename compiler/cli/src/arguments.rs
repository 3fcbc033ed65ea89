//! The command line. Help, shell completions and the manual page all come from these declarations.

use std::ffi::OsString;
use std::path::PathBuf;

use brolga_driver::{Debugger, ErrorFormat, Language, OptLevel, Phase};
use brolga_test_runner::{StandardArgument, create_language_parser};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use clap_complete::Shell;

use crate::lox::LoxArguments;
use crate::passes::PassArguments;

const USAGE: &str = "\
brolga <COMMAND>
       brolga [OPTIONS] <FILE> [ARGS]...    Short for `brolga run`
       brolga [OPTIONS]                     Short for `brolga repl`";

pub const LEVEL_NAMES: [&str; 5] = ["0", "g", "1", "2", "3"];

const OVERVIEW: &str = "\
Examples:
  brolga fib.lox                 Compile in memory and run
  brolga                         Start a Lox REPL
  brolga build fib.lox -o fib    Make an executable that gdb and lldb understand
  brolga emit asm -O fib.lox     Show the optimised machine code

Exit status:
  0 success, 64 wrong usage, 65 rejected program, 70 run-time error, 74 input or output error,
  or what the program passes to `exit`

Environment:
  BROLGA_MAX_HEAP=512M    Stop with \"Out of memory.\" past this size
  BROLGA_GC=stats         Report on the collector at exit
  BROLGA_GC=stress        Collect at every allocation, and verify the heap
  NO_COLOR=1              Show errors without colour";

/// A fast, debuggable compiler for Lox, Kaleidoscope, WinZigC and Fun
#[derive(Parser)]
#[command(name = "brolga", version, override_usage = USAGE, after_help = OVERVIEW)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

// With `defer`, start-up builds only the options of the subcommand that runs.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Compile a program in memory and run it
    #[command(after_help = "\
Examples:
  brolga run fib.lox
  brolga run count.lox -- --words notes.txt
  echo 'print 6 * 7;' | brolga run -
  gdb --args brolga run -g fib.lox")]
    Run(Run),
    /// Compile and run code as you type it
    #[command(after_help = "\
Examples:
  brolga repl --lang kaleidoscope
  echo '6 * 7' | brolga repl

Type :help at the prompt for its commands.")]
    Repl(Repl),
    /// Make a native executable with debug information
    #[command(after_help = "\
Examples:
  brolga build fib.lox && gdb ./fib
  brolga build -O --strip fib.lox -o fast
  brolga build -c average.k && cc main.c average.o")]
    Build(Build),
    /// Start gdb, with printers for dynamic values
    #[command(after_help = "\
Examples:
  brolga build fib.lox && brolga gdb ./fib
  brolga gdb --args brolga run -g fib.lox")]
    Gdb {
        /// Passed on to gdb
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_hint = ValueHint::FilePath)]
        arguments: Vec<OsString>,
    },
    /// Start lldb, with printers for dynamic values
    #[command(after_help = "\
Examples:
  brolga build fib.lox && brolga lldb ./fib
  brolga lldb -- brolga run -g fib.lox")]
    Lldb {
        /// Passed on to lldb
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_hint = ValueHint::FilePath)]
        arguments: Vec<OsString>,
    },
    /// Print the Python script that `brolga gdb` or `brolga lldb` loads
    #[command(after_help = "\
Examples:
  brolga printers gdb > printers.py && gdb -x printers.py ./fib")]
    Printers {
        #[arg(value_parser = create_debugger_parser())]
        debugger: Debugger,
    },
    /// Report what must fail in a program, without running it
    #[command(after_help = "\
Examples:
  brolga check fib.lox
  brolga check --write-signatures fib.lox
  brolga check --strict --error-format json fib.lox")]
    Check(Check),
    /// Show a program at one phase of its compilation
    #[command(after_help = "\
Examples:
  brolga emit ast fib.lox
  brolga emit mir -O fib.lox
  brolga emit mir --stop-after inline --function fib fib.lox
  brolga emit remarks fib.lox
  brolga emit tokens --json fib.lox")]
    Emit(Emit),
    /// Run a program at -O, and report its CPU time by function and by line
    #[command(after_help = "\
Examples:
  brolga profile fib.lox
  brolga profile --svg flames.svg count.lox -- --words notes.txt

The report goes to standard error when the program ends, fails, or is stopped with Ctrl-C.
`brolga emit remarks` says why a line is slow.")]
    Profile(Profile),
    /// Print brolga.h, the header for natives written in C
    #[command(after_help = "\
Examples:
  brolga header > brolga.h
  cc -shared -fPIC maths.c -o maths.so && brolga run --link maths.so program.lox")]
    Header,
    /// Run programs that carry, or sit beside, their expected results
    #[command(after_help = brolga_test_runner::HELP)]
    Test(brolga_test_runner::Arguments),
    /// Tokenize, parse, evaluate or run Lox as jlox does, in its formats
    #[command(after_help = "\
Examples:
  brolga lox tokenize fib.lox
  echo '(5 - 3) + -1' | brolga lox parse -
  brolga test --chapter 10 --interpreter 'brolga lox run' craftinginterpreters/test")]
    Lox(LoxArguments),
    /// Run a program, and keep what it takes to replay it
    #[command(after_help = "\
Examples:
  brolga record game.lox -o bug.trace
  brolga record sort.wz < numbers.txt && brolga debug sort.trace")]
    Record(Record),
    /// Run a recording again, with the same output and exit status
    #[command(after_help = "\
Examples:
  brolga replay bug.trace")]
    Replay {
        /// A trace written by `brolga record`
        #[arg(value_hint = ValueHint::FilePath)]
        trace: PathBuf,
        /// How to show a run-time error [default: human on a terminal, else a line for each frame]
        #[arg(long, value_name = "FORMAT", value_parser = create_error_format_parser())]
        error_format: Option<ErrorFormat>,
    },
    /// Step through a program or a recording, forwards and backwards
    #[command(after_help = "\
Examples:
  brolga debug fib.lox
  brolga debug bug.trace
  echo 'calls fib' | brolga debug fib.lox

On a terminal, ? lists the keys. Piped, it takes a command on each line; `help` lists them.")]
    Debug(Debug),
    /// Serve the Debug Adapter Protocol on standard input and output, for an editor
    #[command(after_help = "\
Examples:
  brolga dap

`launch` takes `program` (a file or a trace), `stopOnEntry`, `stopAtEnd`, `args`, `input`, `language`, `std` and `cwd`.")]
    Dap,
    /// See a program pass through every phase, and play it back, in the browser
    #[command(after_help = "\
Examples:
  brolga explore
  brolga explore fib.lox
  brolga explore fib.lox --html fib.html")]
    Explore(Explore),
    /// Print a script that completes brolga's arguments in a shell
    #[command(after_help = "\
Examples:
  source <(brolga completions bash)
  brolga completions fish > ~/.config/fish/completions/brolga.fish")]
    Completions { shell: Shell },
    /// Print the manual page, in roff
    #[command(after_help = "\
Examples:
  brolga man | man -l -")]
    Man,
}

#[derive(Args)]
pub struct Run {
    /// -O0: no optimisation; -Og: optimise, and keep every variable; -O: fastest [default: -O]
    #[arg(short = 'O', value_parser = create_level_parser(), hide_possible_values = true, overrides_with = "level")]
    pub level: Option<OptLevel>,
    /// Let gdb and lldb see the code. The default level is then -O0
    #[arg(short = 'g')]
    pub debug_info: bool,
    /// Run the level's MIR in the interpreter, which checks each value against its inferred type
    #[arg(long, conflicts_with = "libraries")]
    pub interpret: bool,
    /// Interpret the MIR as it is after this pass
    #[arg(long, value_name = "PASS", requires = "interpret")]
    pub stop_after: Option<String>,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub arguments: ProgramArguments,
    #[command(flatten)]
    pub passes: PassArguments,
}

#[derive(Args)]
pub struct Repl {
    /// Let gdb and lldb see the code, which is then compiled at -O0
    #[arg(short = 'g')]
    pub debug_info: bool,
    #[command(flatten)]
    pub common: CommonArguments,
}

#[derive(Args)]
pub struct Build {
    /// Where to write [default: the file's name without its extension]
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub code: Code,
    /// Write an object file instead of linking
    #[arg(short = 'c')]
    pub object_only: bool,
    /// Leave out debug information
    #[arg(long)]
    pub strip: bool,
    /// Include debug information, as is the default
    #[arg(short = 'g', conflicts_with = "strip")]
    debug_info: bool,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub passes: PassArguments,
}

#[derive(Args)]
#[command(mut_arg("file", |file| {
    file.required(false).required_unless_present("list_passes").default_value_if("list_passes", "true", "-")
}))]
pub struct Emit {
    #[arg(value_parser = create_phase_parser())]
    pub phase: Phase,
    #[command(flatten)]
    pub code: Code,
    /// Write JSON, with the source location of each item
    #[arg(long)]
    pub json: bool,
    /// Show only this function or method, for mir, clif, asm and remarks
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Write MIR as a whole module, with the declarations that its parser needs
    #[arg(long, conflicts_with_all = ["json", "function"])]
    pub module: bool,
    /// Leave debug information out of the module
    #[arg(long, requires = "module")]
    pub strip: bool,
    /// Show the MIR after this pass. The default level is then -O
    #[arg(long, value_name = "PASS")]
    pub stop_after: Option<String>,
    /// List the passes in order, and read no file. The default level is then -O
    #[arg(long)]
    pub list_passes: bool,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub passes: PassArguments,
}

#[derive(Args)]
pub struct Profile {
    /// Also write a flame graph, as an SVG file
    #[arg(long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    pub svg: Option<PathBuf>,
    /// The most functions, and the most lines, to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub rows: usize,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub arguments: ProgramArguments,
}

#[derive(Args)]
pub struct Check {
    /// Also report what may fail, such as a possible nil
    #[arg(long)]
    pub strict: bool,
    /// Add the inferred types to the signature file. What it already has is kept
    #[arg(long)]
    pub write_signatures: bool,
    /// The signature file [default: FILE.sig, if there is one]
    #[arg(long, value_name = "PATH", value_hint = ValueHint::FilePath)]
    pub signatures: Option<PathBuf>,
    #[command(flatten)]
    pub input: Input,
}

#[derive(Args)]
pub struct Record {
    /// Where to write the trace [default: the file's name with the extension .trace; an existing file is renamed]
    #[arg(short, long, value_name = "TRACE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub program: Input,
    #[command(flatten)]
    pub arguments: ProgramArguments,
}

#[derive(Args)]
#[command(mut_args(|argument| {
    if argument.get_id() == "file" { argument.help("The program, or a trace of it") } else { argument }
}))]
pub struct Debug {
    /// A file to give the program as its standard input [default: none]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub input: Option<PathBuf>,
    #[command(flatten)]
    pub program: Input,
    #[command(flatten)]
    pub arguments: ProgramArguments,
}

#[derive(Args)]
pub struct Explore {
    /// The program to start from, or - for standard input. It is never written to
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,
    /// The language [default: by the file's extension, else Lox]
    #[arg(long = "lang", value_name = "LANGUAGE", value_parser = create_language_parser())]
    pub language: Option<&'static Language>,
    #[command(flatten)]
    pub std: StandardArgument,
    /// A file for the program to read as its standard input
    #[arg(long, value_name = "INPUT", requires = "file", value_hint = ValueHint::FilePath)]
    pub input: Option<PathBuf>,
    /// The port to listen on, at 127.0.0.1 [default: 27654, or any free port if that is taken]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// Only print the URL; do not open a browser
    #[arg(long)]
    pub no_open: bool,
    /// Write one self-contained, read-only page instead of serving
    #[arg(long, value_name = "OUT", requires = "file", conflicts_with = "port", value_hint = ValueHint::FilePath)]
    pub html: Option<PathBuf>,
    /// Serve the explorer's requests, as its worker process
    #[arg(long, hide = true)]
    pub worker: bool,
}

#[derive(Args)]
pub struct Code {
    /// -O0: no optimisation; -Og: optimise, and keep every variable; -O: fastest [default: -O0]
    #[arg(short = 'O', value_parser = create_level_parser(), hide_possible_values = true, overrides_with = "level")]
    pub level: Option<OptLevel>,
    /// The processors that the code must run on
    #[arg(long, value_name = "CPU", default_value = "any")]
    pub target_cpu: TargetCpu,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TargetCpu {
    /// Every x86-64 processor. At -O, an executable may also have faster code for those with AVX2
    Any,
    /// Every x86-64 processor, with the same code for all
    #[value(name = "x86-64")]
    Baseline,
    /// Those with all the instructions of this one
    Native,
}

#[derive(Args)]
pub struct Input {
    /// The program, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    #[command(flatten)]
    pub common: CommonArguments,
}

#[derive(Args)]
pub struct ProgramArguments {
    /// The program's arguments. Put -- before them if one starts with a hyphen
    #[arg(value_name = "ARGS", value_hint = ValueHint::AnyPath)]
    pub values: Vec<OsString>,
}

impl ProgramArguments {
    pub fn to_bytes(&self) -> Vec<Vec<u8>> {
        self.values.iter().map(|value| value.as_encoded_bytes().to_vec()).collect()
    }
}

#[derive(Args)]
pub struct CommonArguments {
    /// The language [default: by the file's extension; Lox for the REPL and standard input]
    #[arg(long = "lang", value_name = "LANGUAGE", value_parser = create_language_parser())]
    pub language: Option<&'static Language>,
    #[command(flatten)]
    pub std: StandardArgument,
    /// A C library whose functions the program calls; may be repeated
    #[arg(long = "link", value_name = "LIBRARY", value_hint = ValueHint::FilePath)]
    pub libraries: Vec<PathBuf>,
    /// How to show errors in the program [default: human on a terminal, else one line each]
    #[arg(long, value_name = "FORMAT", value_parser = create_error_format_parser())]
    pub error_format: Option<ErrorFormat>,
}

fn create_error_format_parser() -> impl TypedValueParser<Value = ErrorFormat> {
    let values = ErrorFormat::ALL.map(|format| {
        clap::builder::PossibleValue::new(format.name()).help(match format {
            ErrorFormat::Human => "The source, with the location marked",
            ErrorFormat::Short => "FILE:LINE:COLUMN: error: MESSAGE",
            ErrorFormat::Json => "One object a line",
        })
    });
    PossibleValuesParser::new(values)
        .map(|name| ErrorFormat::from_name(&name).expect("clap accepts only the listed names"))
}

fn create_level_parser() -> impl TypedValueParser<Value = OptLevel> {
    PossibleValuesParser::new(LEVEL_NAMES).map(|name| match name.as_str() {
        "0" => OptLevel::None,
        "g" => OptLevel::Debug,
        _ => OptLevel::Full,
    })
}

fn create_debugger_parser() -> impl TypedValueParser<Value = Debugger> {
    PossibleValuesParser::new(["gdb", "lldb"])
        .map(|name| if name == "gdb" { Debugger::Gdb } else { Debugger::Lldb })
}

fn create_phase_parser() -> impl TypedValueParser<Value = Phase> {
    const PHASES: &[(&str, Phase, &str)] = &[
        ("tokens", Phase::Tokens, "What the lexer finds"),
        ("ast", Phase::Ast, "The syntax tree"),
        ("mir", Phase::Mir, "Brolga's IR, after the level's passes"),
        ("clif", Phase::Clif, "Cranelift's IR"),
        ("asm", Phase::Asm, "Machine code"),
        ("dwarf", Phase::Dwarf, "The line table, and where each variable is"),
        ("remarks", Phase::Remarks, "What -O leaves boxed, allocated, generic or not inlined, and why"),
    ];
    let names =
        PossibleValuesParser::new(PHASES.iter().map(|(name, _, help)| PossibleValue::new(name).help(help)));
    names.map(|raw_arguments| {
        PHASES.iter().find(|(name, ..)| *name == raw_arguments).expect("clap accepts only the listed names").1
    })
}
