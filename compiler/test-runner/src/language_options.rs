//! The `--std` and `--lang` options, which `brolga test` shares with the commands that it runs.

use brolga_driver::{LANGUAGES, Language, Standard};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(Args, Clone, Copy)]
pub struct StandardArgument {
    /// Lox with Brolga's extensions, or exactly as the book defines it
    #[arg(long = "std", value_name = "STANDARD", default_value = Standard::default().name(), value_parser = create_standard_parser())]
    pub standard: Standard,
}

fn create_standard_parser() -> impl TypedValueParser<Value = Standard> {
    PossibleValuesParser::new(Standard::ALL.map(Standard::name))
        .map(|name| Standard::from_name(&name).expect("clap accepts only the listed names"))
}

pub fn create_language_parser() -> impl TypedValueParser<Value = &'static Language> {
    let names = PossibleValuesParser::new(LANGUAGES.iter().map(|language| language.name));
    names.map(|name| Language::from_name(&name).expect("clap accepts only the listed names"))
}
