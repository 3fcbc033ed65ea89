//! Fields, elements, properties and methods.

use brolga_abi::errors::OUT_OF_MEMORY_MESSAGE;
use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::{Constant, Field, StringId};

use crate::heap::Contents;
use crate::state::Interpreter;
use crate::stop::{Result, Stop, report_invalid_mir};
use crate::value::{ObjectId, Value};

impl Interpreter<'_> {
    fn find_field(&self, object: ObjectId, field: Field) -> Option<usize> {
        self.program.shape(self.heap[object].shape).fields.iter().position(|(declared, _)| *declared == field)
    }

    fn get_field_index(&self, object: ObjectId, field: Field) -> Result<usize> {
        self.find_field(object, field)
            .map_or_else(|| report_invalid_mir(format!("the object has no {field:?}")), Ok)
    }

    pub(crate) fn load_field(&self, object: ObjectId, field: Field) -> Result<Value> {
        let slots = &self.heap[object].slots;
        Ok(if field == Field::Capacity {
            Value::Int(slots.len() as i32)
        } else {
            slots[self.get_field_index(object, field)?]
        })
    }

    pub(crate) fn store_field(&mut self, object: ObjectId, field: Field, value: Value) -> Result<()> {
        let index = self.get_field_index(object, field)?;
        self.check_type(
            value,
            &self.program.shape(self.heap[object].shape).fields[index].1,
            "the stored value",
        )?;
        self.heap[object].slots[index] = value;
        Ok(())
    }

    /// Allocates an array that starts with `elements`.
    pub(crate) fn allocate_array(
        &mut self,
        shape: Shape,
        mut elements: Vec<Value>,
        capacity: i32,
    ) -> Result<Value> {
        // Doubling a list's capacity eventually wraps to a negative int.
        let capacity =
            usize::try_from(capacity).map_err(|_| Stop::Failed(OUT_OF_MEMORY_MESSAGE.to_owned()))?;
        self.heap.check_size(capacity.saturating_mul(size_of::<Value>()))?;
        elements.resize(capacity, Value::Uninitialized);
        Ok(self.heap.allocate(shape, Contents::SlotsOnly, elements))
    }

    pub(crate) fn check_element_type(&self, array: ObjectId, element: Value) -> Result<()> {
        let declared = self.program.shape(self.heap[array].shape).field(Field::Element);
        declared.map_or(Ok(()), |ty| self.check_type(element, ty, "the stored element"))
    }

    pub(crate) fn move_elements(
        &mut self,
        array: ObjectId,
        source: usize,
        destination: usize,
        count: usize,
    ) -> Result<()> {
        let elements = &mut self.heap[array].slots;
        if source.max(destination).saturating_add(count) > elements.len() {
            return report_invalid_mir("the range exceeds the array's capacity");
        }
        elements.copy_within(source..source + count, destination);
        Ok(())
    }

    pub(crate) fn get_element_mut(&mut self, array: Value, index: Value) -> Result<&mut Value> {
        let (elements, index) = (&mut self.heap[array.as_object()].slots, index.as_integer());
        elements
            .get_mut(index as usize)
            .map_or_else(|| report_invalid_mir(format!("index {index} is out of bounds")), Ok)
    }

    /// Returns the value of the field `name` of `instance`, if it is set.
    pub(crate) fn find_property(&self, instance: ObjectId, name: StringId) -> Option<Value> {
        let index = self.find_field(instance, Field::Property(name)).or_else(|| {
            match &self.heap[instance].contents {
                Contents::Overflow(indices) => indices.get(&name).copied(),
                _ => None,
            }
        })?;
        Some(self.heap[instance].slots[index]).filter(|&value| value != Value::Absent)
    }

    pub(crate) fn set_property(&mut self, instance: ObjectId, name: StringId, value: Value) -> Result<()> {
        let has_overflow = self.find_field(instance, Field::Overflow).is_some();
        if !has_overflow || self.find_field(instance, Field::Property(name)).is_some() {
            return self.store_field(instance, Field::Property(name), value);
        }
        let object = &mut self.heap[instance];
        if let Contents::SlotsOnly = object.contents {
            object.contents = Contents::Overflow(Box::default());
        }
        let Contents::Overflow(indices) = &mut object.contents else {
            unreachable!("{instance} is not an instance")
        };
        let index = *indices.entry(name).or_insert(object.slots.len());
        object.slots.resize(object.slots.len().max(index + 1), Value::Absent);
        object.slots[index] = value;
        Ok(())
    }

    /// Returns the unbound method `name` of an instance or class, if it has one.
    pub(crate) fn find_method(&mut self, object: ObjectId, name: StringId) -> Result<Option<Value>> {
        let (program, shape) = (self.program, self.heap[object].shape);
        if let Some(methods) = program.resolved_methods(shape) {
            let method = methods.iter().find(|(declared, _)| *declared == name);
            return Ok(method.map(|&(_, function)| self.evaluate_constant(Constant::Closure(function))));
        }
        let is_class = shape.kind() == ObjectKind::Class;
        let mut next = if is_class { Value::Object(object) } else { self.load_field(object, Field::Class)? };
        while let Value::Object(class) = next {
            let methods = &program.class(self.heap[class].shape).methods;
            if let Some(index) = methods.iter().position(|(declared, _)| *declared == name) {
                return self.load_field(class, Field::Method(index as u32)).map(Some);
            }
            next = self.load_field(class, Field::Superclass)?;
        }
        Ok(None)
    }

    /// As [`Interpreter::find_method`], but a missing method is a run-time error.
    pub(crate) fn get_method(&mut self, object: ObjectId, name: StringId) -> Result<Value> {
        let program = self.program;
        self.find_method(object, name)?.ok_or_else(|| {
            self.raise_error(
                &program.dialect.format_undefined_property(program.text(name)),
                &[Value::Object(object)],
            )
        })
    }

    pub(crate) fn bind_method(&mut self, method: Value, receiver: Value) -> Result<Value> {
        let function = self.program.get_closure_function(self.heap[method.as_object()].shape);
        let Some(shape) = self.program.bound_shape(function) else {
            return report_invalid_mir("the closure is not a method");
        };
        self.allocate_object(shape, vec![method, receiver])
    }

    /// Allocates an instance of `class` with no properties.
    pub(crate) fn instantiate_class(&mut self, class: ObjectId) -> Result<Value> {
        let shape = self.program.class(self.heap[class].shape).instance;
        let get_initial = |(field, _): &(Field, _)| match field {
            Field::Class => Value::Object(class),
            Field::Overflow => Value::Nil,
            _ => Value::Absent,
        };
        self.allocate_object(shape, self.program.shape(shape).fields.iter().map(get_initial).collect())
    }

    fn allocate_object(&mut self, shape: Shape, fields: Vec<Value>) -> Result<Value> {
        for (&value, (_, ty)) in fields.iter().zip(&self.program.shape(shape).fields) {
            self.check_type(value, ty, "a field of the new object")?;
        }
        Ok(self.heap.allocate(shape, Contents::SlotsOnly, fields))
    }
}
