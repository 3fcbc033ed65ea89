//! The runtime's functions, and those of the C maths library.

use brolga_abi::errors::OUT_OF_MEMORY_MESSAGE;
use brolga_abi::files::{StandardStream, decode_argument, decode_file, decode_line};
use brolga_abi::formatting::ValueReader;
use brolga_abi::input::{
    append_line, is_remaining_input_blank, read_byte, read_char, read_integer, read_to_end,
};
use brolga_abi::keys::parse_numeric_key;
use brolga_abi::number::{format_fixed, parse_number};
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_abi::strings::{decode_code_point, find_substring, find_substring_end, replace_substrings};

use crate::formatting::HeapReader;
use crate::host::{Host, Stream};
use crate::state::Interpreter;
use crate::stop::{Result, Stop, report_invalid_mir};
use crate::value::Value;

impl Interpreter<'_> {
    /// Returns the result of `function`, if it has one.
    pub(crate) fn call_runtime_function(
        &mut self,
        function: RuntimeFunction,
        args: &[Value],
        host: &mut impl Host,
    ) -> Result<Option<Value>> {
        use RuntimeFunction::*;
        let heap = &mut self.heap;
        let get_index = |position: usize| args[position].as_int() as usize;
        let from_index = |index: Option<usize>| Value::Int(index.map_or(-1, |index| index as i32));
        Ok(Some(match function {
            Concat => heap.concatenate(args[0], args[1])?,
            EqualStrings => Value::Bool(heap.are_strings_equal(args[0], args[1])),
            ToText => self.convert_to_string(args[0])?,
            FromCodePoint => heap.allocate_string(&decode_code_point(args[0].as_int() as u32).to_string()),
            CompareStrings => {
                Value::Int(heap.flatten_string(args[0]).text.cmp(&heap.flatten_string(args[1]).text) as i32)
            }
            CountBytes => Value::Int(heap.count_bytes(args[0].as_object()) as i32),
            CountCharacters => Value::Int(heap.count_chars(args[0].as_object()) as i32),
            CharacterAt => match heap.flatten_string(args[0]).get_char(get_index(1)) {
                Some(character) => heap.allocate_string(&character.to_string()),
                None => return report_invalid_mir("the index is outside the string"),
            },
            FindSubstringEnd => {
                let [string, separator] = [args[0], args[1]].map(|it| heap.flatten_string(it));
                from_index(find_substring_end(&string.text, &separator.text, get_index(2)))
            }
            Substring => match heap.flatten_string(args[0]).text.get(get_index(1)..get_index(2)) {
                Some(substring) => heap.allocate_string(substring),
                None => return report_invalid_mir("the range is outside the string"),
            },
            JoinElements => self.join_elements(args[0], args[1])?,
            FindCharacterOffset => {
                Value::Int(heap.flatten_string(args[0]).find_char_offset(get_index(1)) as i32)
            }
            GetFirstCodePoint => match heap.flatten_string(args[0]).get_char(0) {
                Some(character) => Value::Int(character as i32),
                None => return report_invalid_mir("the string is empty"),
            },
            FindSubstring | StartsWith | EndsWith | Replace | Trim | ToUpperCase | ToLowerCase
            | ParseNumber | ParseNumericKey => self.call_text_function(function, args)?,
            MoveElements => {
                return self
                    .move_elements(args[0].as_object(), get_index(1), get_index(2), get_index(3))
                    .map(|()| None);
            }
            FindKey => from_index(heap.find_key(args[0].as_object(), get_index(1), args[2])),
            FindLiveEntry => {
                Value::Int(heap.find_live_entry(args[0].as_object(), get_index(1), get_index(2)) as i32)
            }
            RemoveEntry => return self.remove_entry(args[0].as_object(), get_index(1)).map(|()| None),

            ReadCodePoint => from_index(read_char(host)?.map(|character| character as usize)),
            ReadByte => from_index(read_byte(host)?.map(usize::from)),
            ReadInteger => Value::Number(read_integer(host)?),
            IsRemainingInputBlank => Value::Bool(is_remaining_input_blank(host)?),
            ReadLine => self.read_line(host)?,
            ReadFile => self.read_file(args[0], host)?,
            WriteFile => return self.write_file(args[0], args[1], host).map(|()| None),
            CountArguments => Value::Int(host.arguments().len() as i32),
            GetArgument => {
                heap.allocate_string(decode_argument(host.arguments(), get_index(0)).map_err(Stop::Failed)?)
            }
            Time => Value::Number(host.read_time()),
            Clock => Value::Number(host.read_clock()),
            Exit => return Err(Stop::Exited(args[0].as_int())),
            Write | WriteInt | WriteLine | WriteResult | WriteErrorLine | WriteByte | WriteFixed => {
                return self.write_value(function, args, host).map(|()| None);
            }

            ResolveCall | Lookup | GetProperty | SetProperty | LookupInClass | BindMethod | Remainder
            | CallNative | NewArray | CopyArray | AddKey | Probe => {
                return report_invalid_mir(format!("only generated code may call {function:?}"));
            }
        }))
    }

    fn read_line(&mut self, host: &mut impl Host) -> Result<Value> {
        let (max_length, mut line) = (self.heap.max_string_length(), Vec::new());
        if !append_line(host, &mut line, max_length)? {
            return Ok(Value::Nil);
        }
        Ok(self.heap.allocate_string(&decode_line(line, max_length).map_err(Stop::Failed)?))
    }

    fn read_file(&mut self, path: Value, host: &mut impl Host) -> Result<Value> {
        let (path, max_length) = (&self.heap.flatten_string(path).text, self.heap.max_string_length());
        let text = if StandardStream::from_path(path) == Some(StandardStream::Input) {
            decode_file(path, read_to_end(host, max_length)?, max_length).map_err(Stop::Failed)?
        } else {
            host.read_file(path, max_length)?
        };
        Ok(self.heap.allocate_string(&text))
    }

    fn write_file(&mut self, path: Value, text: Value, host: &mut impl Host) -> Result<()> {
        let [path, text] = [path, text].map(|string| self.heap.flatten_string(string));
        match StandardStream::from_path(&path.text) {
            Some(StandardStream::Output) => Ok(host.write_bytes(Stream::Output, text.text.as_bytes())?),
            Some(StandardStream::Error) => Ok(host.write_bytes(Stream::Error, text.text.as_bytes())?),
            _ => host.write_file(&path.text, &text.text),
        }
    }

    /// Calls a function whose arguments are all strings.
    fn call_text_function(&mut self, function: RuntimeFunction, args: &[Value]) -> Result<Value> {
        use RuntimeFunction::*;
        let heap = &mut self.heap;
        let strings: Vec<_> = args.iter().map(|&string| heap.flatten_string(string)).collect();
        let get_text = |position: usize| &*strings[position].text;
        let text = get_text(0);
        Ok(match function {
            FindSubstring => Value::Int(find_substring(text, get_text(1)).map_or(-1, |index| index as i32)),
            StartsWith => Value::Bool(text.starts_with(get_text(1))),
            EndsWith => Value::Bool(text.ends_with(get_text(1))),
            Replace => {
                let replaced = replace_substrings(text, get_text(1), get_text(2), heap.max_string_length());
                heap.allocate_string(&replaced.ok_or_else(|| Stop::Failed(OUT_OF_MEMORY_MESSAGE.to_owned()))?)
            }
            Trim => heap.allocate_string(text.trim()),
            ToUpperCase => heap.allocate_string(&text.to_uppercase()),
            ToLowerCase => heap.allocate_string(&text.to_lowercase()),
            ParseNumber => Value::Number(parse_number(text)),
            ParseNumericKey => parse_numeric_key(text.as_bytes()).map_or(args[0], Value::Number),
            _ => unreachable!("{function:?} has an argument that is not a string"),
        })
    }

    fn write_value(&self, function: RuntimeFunction, args: &[Value], host: &mut impl Host) -> Result<()> {
        let mut bytes = match function {
            RuntimeFunction::WriteByte => vec![args[0].as_int() as u8],
            RuntimeFunction::WriteFixed => format_fixed(args[0].as_number(), args[1].as_int() as u32).into(),
            _ => self.format_value(args[0])?.into(),
        };
        if matches!(
            function,
            RuntimeFunction::WriteLine | RuntimeFunction::WriteResult | RuntimeFunction::WriteErrorLine
        ) {
            bytes.push(b'\n');
        }
        let stream = if function == RuntimeFunction::WriteErrorLine { Stream::Error } else { Stream::Output };
        Ok(host.write_bytes(stream, &bytes)?)
    }

    fn join_elements(&mut self, list: Value, separator: Value) -> Result<Value> {
        let separator = self.heap.flatten_string(separator);
        let mut text = String::new();
        for (index, element) in (0..).map_while(|index| HeapReader(self).get_element(list, index)).enumerate()
        {
            text.push_str(if index > 0 { &separator.text } else { "" });
            text.push_str(&self.format_value(element)?);
            self.heap.check_size(text.len())?;
        }
        Ok(self.heap.allocate_string(&text))
    }
}

/// Returns the result of the C maths function `name`, or None if it is not one of those that need no library.
pub fn evaluate_maths_function(name: &str, args: &[f64]) -> Option<f64> {
    Some(match (name, args) {
        ("sin", [x]) => x.sin(),
        ("cos", [x]) => x.cos(),
        ("tan", [x]) => x.tan(),
        ("asin", [x]) => x.asin(),
        ("acos", [x]) => x.acos(),
        ("atan", [x]) => x.atan(),
        ("sinh", [x]) => x.sinh(),
        ("cosh", [x]) => x.cosh(),
        ("tanh", [x]) => x.tanh(),
        ("exp", [x]) => x.exp(),
        ("log", [x]) => x.ln(),
        ("log2", [x]) => x.log2(),
        ("log10", [x]) => x.log10(),
        ("atan2", &[y, x]) => y.atan2(x),
        ("pow", &[base, exponent]) => base.powf(exponent),
        _ => return None,
    })
}
