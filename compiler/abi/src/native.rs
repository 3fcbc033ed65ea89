//! The symbol names of native functions, which encode their name and arity.

const SYMBOL_PREFIX: &str = "brolga_native_";

/// A C function defined with `BROLGA_NATIVE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Native {
    pub name: String,
    pub arity: u8,
    pub symbol: String,
}

impl Native {
    pub fn from_symbol(symbol: &str) -> Option<Native> {
        let (arity, name) = symbol.strip_prefix(SYMBOL_PREFIX)?.split_once('_')?;
        Some(Native { name: name.to_owned(), arity: arity.parse().ok()?, symbol: symbol.to_owned() })
    }
}
