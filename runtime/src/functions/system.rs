//! Files, lines of input, arguments and the time of day.

use brolga_abi::files::{StandardStream, decode_argument, decode_file, decode_line};
use brolga_abi::input;

use crate::errors::Fallible;
use crate::objects::StringObject;
use crate::observe::Halt;
use crate::state::RuntimeState;
use crate::value::Value;
use crate::{files, os};

/// A boxed string, or nil.
#[repr(transparent)]
pub struct OptionalString(Value);

impl RuntimeState {
    pub fn read_line(&mut self) -> Fallible<OptionalString> {
        let (max_length, mut line) = (self.max_string_length(), Vec::new());
        if !input::append_line(self, &mut line, max_length)? {
            return Ok(OptionalString(Value::NIL));
        }
        let string = self.create_string_or_raise(decode_line(line, max_length).map_err(Halt::Fail))?;
        Ok(OptionalString(string.into()))
    }

    pub fn read_file(&mut self, path: StringObject) -> Fallible<StringObject> {
        let (path, max_length) = (copy_text(path), self.max_string_length());
        // The read may block, or depend on what the program has printed.
        self.flush_output()?;
        let text = if StandardStream::from_path(&path) == Some(StandardStream::Input) {
            decode_file(&path, input::read_to_end(self, max_length)?, max_length).map_err(Halt::Fail)
        } else if let Some(observer) = &self.observer {
            observer.borrow_mut().read_file(&path, max_length)
        } else {
            files::read_file(&path, max_length)
        };
        self.create_string_or_raise(text)
    }

    pub fn write_file(&mut self, path: StringObject, text: StringObject) -> Fallible<()> {
        let path = copy_text(path);
        match StandardStream::from_path(&path) {
            Some(StandardStream::Output) => return self.write_value(text.into()),
            Some(StandardStream::Error) => return self.write_error_bytes(copy_text(text).as_bytes()),
            _ => self.flush_output()?,
        }
        let result = match &self.observer {
            Some(observer) => observer.borrow_mut().write_file(&path, &copy_text(text)),
            None => files::write_file(&path, &copy_text(text)),
        };
        result.map_err(|halt| self.raise_halt(halt))
    }

    pub fn count_arguments(&mut self) -> Fallible<u32> {
        Ok(self.arguments.len() as u32)
    }

    pub fn get_argument(&mut self, index: u32) -> Fallible<StringObject> {
        let argument = decode_argument(&self.arguments, index as usize).map(str::to_owned);
        self.create_string_or_raise(argument.map_err(Halt::Fail))
    }

    pub fn read_time(&mut self) -> Fallible<f64> {
        let now = os::read_unix_time();
        let result = self.observer.as_ref().map_or(Ok(now), |observer| observer.borrow_mut().read_time(now));
        result.map_err(|halt| self.raise_halt(halt))
    }

    fn create_string_or_raise(&mut self, text: Result<String, Halt>) -> Fallible<StringObject> {
        let text = text.map_err(|halt| self.raise_halt(halt))?;
        // SAFETY: A `String` is UTF-8, and is outside the heap.
        unsafe { self.create_string(text.as_bytes()) }
    }
}

fn copy_text(string: StringObject) -> String {
    let mut bytes = Vec::with_capacity(string.byte_length() as usize);
    string.chunks().for_each(|chunk| bytes.extend_from_slice(chunk));
    String::from_utf8(bytes).expect("every string is valid UTF-8")
}
