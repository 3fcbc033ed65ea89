//! The built-in functions: their names, arities and purity.

use std::ops::RangeInclusive;

use crate::Standard;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Print,
    Push,
    Pop,
    Count,
    Range,
    Concat,
    Split,
    Join,
    Map,
    Filter,
    Reduce,
    Sqrt,
    Sqr,
    Floor,
    Keys,
    ParseNumber,
    ReadLine,
    ReadFile,
    WriteFile,
    Arguments,
    Clock,
}

impl Builtin {
    const ORIGINAL: &[Builtin] = {
        use Builtin::*;
        &[Print, Push, Pop, Count, Range, Concat, Split, Join, Map, Filter, Reduce, Sqrt, Sqr, Floor]
    };
    const EXTENSIONS: &[Builtin] = {
        use Builtin::*;
        &[Keys, ParseNumber, ReadLine, ReadFile, WriteFile, Arguments, Clock]
    };
    /// The built-ins that have more than one arity.
    pub const VARIADIC: [Builtin; 2] = [Builtin::Print, Builtin::Range];

    pub fn list_all(standard: Standard) -> impl Iterator<Item = Builtin> {
        let extensions = if standard == Standard::Extended { Self::EXTENSIONS } else { &[] };
        Self::ORIGINAL.iter().chain(extensions).copied()
    }

    pub fn from_name(name: &str, standard: Standard) -> Option<Builtin> {
        Self::list_all(standard).find(|builtin| builtin.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.signature().0
    }

    pub fn arity(self) -> RangeInclusive<usize> {
        self.signature().1
    }

    pub fn is_proc(self) -> bool {
        use Builtin::*;
        matches!(self, Print | Push | Pop | ReadLine | ReadFile | WriteFile | Arguments | Clock)
    }

    pub fn takes_callback(self) -> bool {
        matches!(self, Builtin::Map | Builtin::Filter | Builtin::Reduce)
    }

    fn signature(self) -> (&'static str, RangeInclusive<usize>) {
        match self {
            Builtin::Print => ("print", 0..=usize::MAX),
            Builtin::Push => ("push", 2..=2),
            Builtin::Pop => ("pop", 1..=1),
            Builtin::Count => ("count", 1..=1),
            Builtin::Range => ("range", 1..=2),
            Builtin::Concat => ("concat", 2..=2),
            Builtin::Split => ("split", 2..=2),
            Builtin::Join => ("join", 2..=2),
            Builtin::Map => ("map", 2..=2),
            Builtin::Filter => ("filter", 2..=2),
            Builtin::Reduce => ("reduce", 3..=3),
            Builtin::Sqrt => ("sqrt", 1..=1),
            Builtin::Sqr => ("sqr", 1..=1),
            Builtin::Floor => ("floor", 1..=1),
            Builtin::Keys => ("keys", 1..=1),
            Builtin::ParseNumber => ("parse_number", 1..=1),
            Builtin::ReadLine => ("read_line", 0..=0),
            Builtin::ReadFile => ("read_file", 1..=1),
            Builtin::WriteFile => ("write_file", 2..=2),
            Builtin::Arguments => ("arguments", 0..=0),
            Builtin::Clock => ("clock", 0..=0),
        }
    }
}
