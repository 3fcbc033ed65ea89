//! The front ends, which compile source text to MIR. Each language has a directory here and an entry in [`LANGUAGES`].

#![forbid(unsafe_code)]

mod frontend;
pub mod fun;
mod highlight;
mod imports;
pub mod kaleidoscope;
mod library;
pub mod lox;
mod messages;
mod natives;
mod parsing;
mod standard;
mod typing;
mod variable_slot;
pub mod winzig;

use std::path::Path;

pub use frontend::{Checked, CompileTarget, Frontend, GlobalBinding, ReplFrontend, ReplHost, build_unit};
pub use highlight::TokenClass;
pub use imports::{SourceLoader, load_imports};
pub use standard::Standard;
pub use typing::{Operation, Typing};

const LOX: Language = Language {
    name: "lox",
    title: "Lox",
    extensions: &["lox"],
    standard: Standard::Extended,
    frontend: &lox::Lox { standard: Standard::Extended },
};

const FUN: Language = Language {
    name: "fun",
    title: "Fun",
    extensions: &["fun"],
    standard: Standard::Extended,
    frontend: &fun::Fun { standard: Standard::Extended },
};

static BOOK_LANGUAGES: &[Language] = &[
    Language { standard: Standard::Book, frontend: &lox::Lox { standard: Standard::Book }, ..LOX },
    Language { standard: Standard::Book, frontend: &fun::Fun { standard: Standard::Book }, ..FUN },
];

pub static LANGUAGES: &[Language] = &[
    LOX,
    FUN,
    Language {
        name: "kaleidoscope",
        title: "Kaleidoscope",
        extensions: &["k", "ks", "kls", "kal"],
        standard: Standard::Extended,
        frontend: &kaleidoscope::Kaleidoscope,
    },
    Language {
        name: "winzig",
        title: "WinZigC",
        extensions: &["wz"],
        standard: Standard::Extended,
        frontend: &winzig::WinZig,
    },
];

pub struct Language {
    /// The value of `--lang`.
    pub name: &'static str,
    /// The name in messages and documentation.
    pub title: &'static str,
    pub extensions: &'static [&'static str],
    /// Only Lox and Fun have a standard other than the default.
    pub standard: Standard,
    pub frontend: &'static dyn Frontend,
}

impl Language {
    /// Returns the language to use when neither `--lang` nor a file extension selects one.
    pub fn default_language() -> &'static Language {
        &LANGUAGES[0]
    }

    pub fn from_name(name: &str) -> Option<&'static Language> {
        LANGUAGES.iter().find(|language| language.name == name)
    }

    /// Returns the variant of this language for `standard`. A language with a single standard ignores it.
    pub fn with_standard(&'static self, standard: Standard) -> &'static Language {
        let variants = match standard {
            Standard::Extended => LANGUAGES,
            Standard::Book => BOOK_LANGUAGES,
        };
        variants.iter().find(|variant| variant.name == self.name).unwrap_or(self)
    }

    /// Returns the language for the extension of `path`.
    pub fn from_path(path: &Path) -> Option<&'static Language> {
        let extension = path.extension()?;
        LANGUAGES
            .iter()
            .find(|language| language.extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
    }
}
