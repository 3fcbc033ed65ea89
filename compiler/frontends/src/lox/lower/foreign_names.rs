//! Names from other languages and other dialects of Lox, each with the code that replaces it.

/// Each entry has names that are separated by spaces, and their replacement.
pub type Replacements = &'static [(&'static str, &'static str)];

pub fn find_replacement(table: Replacements, name: &str) -> Option<&'static str> {
    let is_listed =
        |names: &str| names.as_bytes().split(|&byte| byte == b' ').any(|it| it == name.as_bytes());
    let entry = table.iter().find(|(names, _)| is_listed(names))?;
    Some(entry.1)
}

/// Globals whose replacement is in the book's language.
pub const BOOK_GLOBALS: Replacements = &[
    ("null NULL None undefined Nil", "nil"),
    ("True TRUE", "true"),
    ("False FALSE", "false"),
    ("println printLine printf puts echo console", "print value;"),
    ("self", "this"),
    ("eprintln eprint", "print_error(string)"),
    ("getchar", "getc()"),
    ("quit", "exit(status)"),
];

/// Globals whose replacement is an extension. The members of modules and the methods need no entry.
pub const EXTENSION_GLOBALS: Replacements = &[
    ("Math", "math"),
    ("Bit bits", "bit"),
    ("Array array Vector Vec ArrayList list", "[a, b]"),
    ("Map HashMap Dict Dictionary dict Table Object", "{key: value}"),
    ("toString tostring to_string String string toStr", "str(value)"),
    ("parseInt parseFloat parseNumber toNumber tonumber Number number float", "num(string)"),
    ("int", "math.floor(number)"),
    ("readLine readline read_line gets getline prompt", "input()"),
    ("length size count strlen", "len(collection)"),
    ("push", "list.append(value)"),
    ("substr substring", "string.slice(start, end)"),
    ("typeof typeOf", "type(value)"),
    ("mod fmod", "a % b"),
    ("PI", "math.pi"),
    ("Infinity", "math.inf"),
    ("argv", "args()"),
    ("panic throw raise", "error(message)"),
    ("read_file", "readFile(path)"),
    ("write_file", "writeFile(path, string)"),
];

/// Properties of any value.
pub const VALUE_PROPERTIES: Replacements = &[("toString to_string to_s", "str(value)")];

pub const LIST_PROPERTIES: Replacements = &[
    ("push add push_back pushBack", "list.append(value)"),
    ("length len size count", "len(list)"),
    ("isEmpty empty", "len(list) == 0"),
    ("contains includes has", "list.indexOf(value) >= 0"),
    ("get at", "list[index]"),
    ("set put", "list[index] = value"),
    ("delete remove splice erase", "list.removeAt(index)"),
    ("shift", "list.removeAt(0)"),
    ("unshift prepend", "list.insert(0, value)"),
    ("index find", "list.indexOf(value)"),
    ("first", "list[0]"),
    ("last", "list[len(list) - 1]"),
    ("copy clone", "list.slice(0, len(list))"),
    ("forEach each", "for (var element in list)"),
];

pub const MAP_PROPERTIES: Replacements = &[
    ("length len size count", "len(map)"),
    ("isEmpty empty", "len(map) == 0"),
    ("contains includes containsKey hasKey exists", "map.has(key)"),
    ("get at", "map[key]"),
    ("set put add insert append", "map[key] = value"),
    ("delete erase pop removeAt", "map.remove(key)"),
    ("forEach each entries items", "for (var key in map)"),
];

pub const STRING_PROPERTIES: Replacements = &[
    ("length len size count", "len(string)"),
    ("isEmpty empty", "len(string) == 0"),
    ("contains includes has", "string.indexOf(part) >= 0"),
    ("get at charAt", "string[index]"),
    ("charCodeAt codePointAt", "ord(string[index])"),
    ("substring substr sub", "string.slice(start, end)"),
    ("index find", "string.indexOf(part)"),
    ("toUpperCase toUpper uppercase upcase", "string.upper()"),
    ("toLowerCase toLower lowercase downcase", "string.lower()"),
    ("strip", "string.trim()"),
    ("replaceAll", "string.replace(old, new)"),
    ("splitlines", "string.lines()"),
    ("toNumber toInt", "num(string)"),
    ("join", "list.join(separator)"),
];

/// The properties of each module.
pub const MODULE_PROPERTIES: &[(&str, Replacements)] = &[
    (
        "math",
        &[
            ("PI", "math.pi"),
            ("E e", "math.exp(1)"),
            ("Infinity infinity INFINITY huge", "math.inf"),
            ("ln", "math.log(x)"),
            ("log2", "math.log(x) / math.log(2)"),
            ("log10", "math.log(x) / math.log(10)"),
            ("fabs", "math.abs(x)"),
            ("ceiling", "math.ceil(x)"),
            ("power", "math.pow(base, exponent)"),
            ("atan", "math.atan2(x, 1)"),
            ("mod fmod", "a % b"),
        ],
    ),
    (
        "bit",
        &[
            ("AND", "bit.band(a, b)"),
            ("OR", "bit.bor(a, b)"),
            ("xor XOR", "bit.bxor(a, b)"),
            ("not NOT", "bit.bnot(a)"),
            ("shl shiftLeft", "bit.lshift(a, b)"),
            ("shr shiftRight", "bit.rshift(a, b)"),
            ("sar", "bit.arshift(a, b)"),
        ],
    ),
];
