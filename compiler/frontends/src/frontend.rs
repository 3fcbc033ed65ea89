//! The interface between the driver and a language front end.

use brolga_abi::image::Dialect;
use brolga_abi::layout::ObjectKind;
use brolga_mir::{CompilationMode, FuncId, GlobalId, Program, Unit};
use brolga_syntax::{Diagnostic, SourceFile, Sources, Span, Token, Tree};

use crate::{TokenClass, Typing};

/// The name of the last result in a REPL, unless the user defines it.
pub(crate) const LAST_RESULT_NAME: &str = "_";

/// A value, or every diagnostic that was reported.
pub type Checked<T> = Result<T, Vec<Diagnostic>>;

/// The driver calls these on a stack of [`Nesting::STACK_BYTES`](brolga_syntax::Nesting::STACK_BYTES).
pub trait Frontend: Sync {
    fn dialect(&self) -> Dialect;

    fn tokenize(&self, file: &SourceFile) -> Checked<Vec<Token>>;

    /// Returns the tokens and comments of `file` in source order, even if it has lexical errors. The REPL highlights them.
    fn classify_tokens(&self, _file: &SourceFile) -> Vec<(TokenClass, Span)> {
        Vec::new()
    }

    /// Returns the names of the built-in methods of the values of the kind `receiver`.
    fn list_builtin_methods(&self, _receiver: ObjectKind) -> Vec<&'static str> {
        Vec::new()
    }

    fn parse_tree(&self, file: &SourceFile) -> Checked<Tree>;

    /// Formats `tree` as `emit ast` prints it.
    fn format_tree(&self, tree: &Tree) -> String {
        tree.to_string()
    }

    /// Returns the paths that `file` imports, as it spells them. See [`load_imports`](crate::load_imports).
    fn list_imports(&self, _file: &SourceFile) -> Vec<String> {
        Vec::new()
    }

    /// Adds a whole file to a new program. The entry takes no parameters, and its result is ignored.
    fn compile(&self, file: &SourceFile, target: CompileTarget, program: &mut Program) -> Checked<Unit>;

    /// Returns warnings about code in `file` that is valid but probably does not mean what its author intended.
    fn find_warnings(&self, _file: &SourceFile) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Returns true if `compile` accepts [`CompilationMode::Library`].
    fn supports_libraries(&self) -> bool {
        false
    }

    /// Formats a diagnostic in the language's own one-line format, which its test suites expect. Returns `None` if the
    /// language has no such format.
    fn format_traditional_error(&self, _diagnostic: &Diagnostic, _sources: &Sources) -> Option<String> {
        None
    }

    /// Returns the typing rules for the checker, or `None` if `compile` reports every type error itself.
    fn typing(&self) -> Option<&'static Typing> {
        None
    }

    /// Returns the state of a new REPL session, or `None` if the language has no REPL.
    fn create_repl(&self) -> Option<Box<dyn ReplFrontend>> {
        None
    }
}

/// The settings and the environment of a compilation.
#[derive(Clone, Copy)]
pub struct CompileTarget<'a> {
    pub mode: CompilationMode,
    /// Returns true if a library passed to `--link` defines a C function with this name.
    pub is_linked: &'a dyn Fn(&str) -> bool,
    /// The files that [`SourceFile::imports`] refers to.
    pub sources: &'a Sources,
    /// True if a program that has no other means of output may print the values of its top-level expressions.
    pub may_print_values: bool,
}

impl CompileTarget<'_> {
    /// Returns the target of a whole program that links no library.
    pub fn for_program(sources: &Sources) -> CompileTarget<'_> {
        CompileTarget {
            mode: CompilationMode::Program,
            is_linked: &|_| false,
            sources,
            may_print_values: true,
        }
    }
}

/// A front end's state that persists between the inputs of a REPL session.
pub trait ReplFrontend {
    /// Returns false if more lines could make `text` valid. Text with an error that more lines cannot fix is complete.
    fn is_complete(&self, text: &str) -> bool;

    /// Compiles `file`, and calls `host` to run it or to report its errors, either as a whole or item by item. The
    /// generated code prints the value of a bare expression. `sources` has the files that `file` imports.
    fn submit(&mut self, file: &SourceFile, sources: &Sources, host: &mut dyn ReplHost);

    /// Returns the keywords and the defined names, for tab completion. A member of a module is listed as `math.floor`, and
    /// a method of any receiver as `.append`.
    fn list_names(&self) -> Vec<String>;

    /// Returns the global names that the inputs have declared, and `_`. Of two bindings of a name that have values, the
    /// first hides the second.
    fn list_globals(&self) -> Vec<(&str, GlobalBinding)>;
}

/// What a global name refers to in a REPL session.
#[derive(Clone, Copy)]
pub enum GlobalBinding {
    Variable(GlobalId),
    /// A definition that is not stored in a variable.
    Function,
    /// As `Function`, if its parameters and result are all numbers.
    NumericFunction {
        arity: usize,
    },
}

/// The services that a REPL session provides to a front end.
pub trait ReplHost {
    /// Returns the program that every input extends. A rejected input must not change it.
    fn program(&mut self) -> &mut Program;

    /// See [`CompileTarget::is_linked`].
    fn is_linked(&self, name: &str) -> bool;

    /// Inlines small direct callees into a new function. Each callee must have been passed to this method first.
    fn inline_into(&mut self, _function: FuncId) {}

    /// Optimises and loads `unit`, and runs its entry function if it has one. Returns true if that returned normally.
    fn run(&mut self, unit: Unit) -> bool;

    fn report_errors(&mut self, diagnostics: Vec<Diagnostic>);
}

/// Returns a unit of the functions in `program` whose index is `first_index` or higher.
pub fn build_unit(
    program: &Program,
    first_index: usize,
    entry: Option<FuncId>,
    mode: CompilationMode,
) -> Unit {
    let functions =
        (first_index..program.functions.len()).map(|index| FuncId::from_u32(index as u32)).collect();
    Unit { functions, entry, mode }
}
