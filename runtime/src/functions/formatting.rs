//! Conversion of values to their printed form.

use std::convert::Infallible;

use brolga_abi::formatting::{ValueReader, append_value};
use brolga_abi::layout::{Rep, Shape};
use brolga_abi::message::{Explanation, format_message};
use brolga_abi::number::format_small_integer;

use crate::errors::{Fallible, Unwind};
use crate::objects::{Collection, FlatString, StringObject, compute_flat_size};
use crate::state::RuntimeState;
use crate::value::Value;

#[inline(always)]
fn iter_elements(list: Value) -> impl Iterator<Item = Value> {
    let list = Collection::from_value(list).expect("the value is a list");
    (0..).map_while(move |index| list.get_element(index))
}

impl RuntimeState {
    /// Appends the printed form of `value`, as UTF-8. It never collects.
    pub fn append_value(&self, value: Value, text: &mut Vec<u8>) {
        append_value(&self.as_reader(), value, || self.max_string_length(), text);
    }

    pub fn format_value(&self, value: Value) -> Vec<u8> {
        let mut text = Vec::with_capacity(32);
        self.append_value(value, &mut text);
        text
    }

    #[inline(always)]
    pub fn convert_to_string(&mut self, value: Value) -> Fallible<StringObject> {
        if let Some((digits, length)) = value.as_number().and_then(format_small_integer) {
            // SAFETY: `digits` is `length` ASCII bytes and zero padding.
            return unsafe { self.create_single_word_string(Shape::STRING.header(length), digits) };
        }
        StringObject::from_value(value).map_or_else(|| self.create_printed_form(value), Ok)
    }

    #[inline(never)]
    fn create_printed_form(&mut self, value: Value) -> Fallible<StringObject> {
        // SAFETY: The printed form is UTF-8, in a buffer outside the heap.
        unsafe { self.create_string(&self.format_value(value)) }
    }

    pub fn join_elements(&mut self, list: Value, separator: StringObject) -> Fallible<StringObject> {
        if let Some(joined) = self.try_join_strings(list, separator)? {
            return Ok(joined);
        }
        let mut text = Vec::new();
        for index in 0.. {
            let Some(element) = self.as_reader().get_element(list, index) else { break };
            if index > 0 {
                self.append_value(separator.into(), &mut text);
            }
            self.append_value(element, &mut text);
            self.check_string_length(text.len())?;
        }
        // SAFETY: `text` is UTF-8, in a buffer outside the heap.
        unsafe { self.create_string(&text) }
    }

    /// Copies the elements of `list` directly to the result. Returns `None`, without collecting, if `list` is empty or
    /// has an element that is not a string.
    fn try_join_strings(&mut self, list: Value, separator: StringObject) -> Fallible<Option<StringObject>> {
        let (mut length, mut element_count, mut shape_bits) = (0, 0, 0);
        for element in iter_elements(list) {
            let Some(string) = StringObject::from_value(element) else { return Ok(None) };
            length += string.byte_length() as usize;
            shape_bits |= string.as_object().shape().0;
            element_count += 1;
        }
        match element_count {
            0 => return Ok(None),
            1 => {}
            _ => shape_bits |= separator.as_object().shape().0,
        }
        length += (element_count - 1) * separator.byte_length() as usize;
        self.check_string_length(length)?;
        let header = Shape(shape_bits & !Shape::ROPE_BIT).header(length as u32);
        let mut roots = [list, separator.into()];
        // SAFETY: The header and the size are those of the joined strings, which are UTF-8.
        let joined = unsafe {
            let object = self.allocate_any_size(header, compute_flat_size(header), &mut roots)?;
            let expect_string = |value| StringObject::from_value(value).expect("the value is a string");
            let separator = expect_string(roots[1]);
            FlatString::initialize(object, |bytes| {
                let mut offset = 0;
                for (index, element) in iter_elements(roots[0]).map(expect_string).enumerate() {
                    if index > 0 && separator.byte_length() > 0 {
                        separator.copy_forward(&mut bytes[offset..]);
                        offset += separator.byte_length() as usize;
                    }
                    element.copy_forward(&mut bytes[offset..]);
                    offset += element.byte_length() as usize;
                }
            })
        };
        Ok(Some(joined.as_string()))
    }

    /// Raises the error whose template the current call site records.
    pub fn raise_at_call_site(&mut self) -> Unwind {
        let call_site = self.code.find_call_site(self.stack.innermost_frame().return_address);
        let (template, operand_count) =
            call_site.and_then(|call| call.site.message).expect("a failing call site has a message");
        let words = &self.context.failure_operands[..operand_count as usize];
        // SAFETY: The call site stored this many boxed values, and there has been no collection since.
        let operands: Vec<Value> =
            words.iter().map(|&bits| unsafe { Value::from_word(bits, Rep::Boxed) }).collect();
        let template = self.get_string(template).to_owned();
        self.raise_with_operands(&template, &operands)
    }

    #[cold]
    pub fn raise_with_operands(&mut self, template: &str, operands: &[Value]) -> Unwind {
        let Ok(message) = format_message(template, operands, |operand| {
            Ok::<_, Infallible>(String::from_utf8_lossy(&self.format_value(operand)).into_owned())
        });
        let explanation = Explanation::compute(&self.as_reader(), template, operands, &self.hints);
        self.raise_explained_error(&message, &explanation)
    }
}
