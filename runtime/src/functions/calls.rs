//! Dynamic calls: those whose callee is not known at compile time.

use brolga_abi::image::Methods;
use brolga_abi::layout::{ObjectKind, bound_method, closure};

use crate::errors::{Fallible, Unwind};
use crate::shapes::{DEFAULT_INITIALIZER, Member};
use crate::state::RuntimeState;
use crate::value::{Object, Value};

#[repr(C)]
struct StaticClosure {
    header: u64,
    code: extern "C" fn(Object, Value) -> Value,
}

static RETURN_RECEIVER: StaticClosure =
    StaticClosure { header: DEFAULT_INITIALIZER.header(0), code: return_receiver };

extern "C" fn return_receiver(_: Object, receiver: Value) -> Value {
    receiver
}

impl RuntimeState {
    pub fn resolve_call(&mut self, mut callee: Value, argument_count: u32) -> Fallible<Object> {
        // Instantiation can move a class, so it updates `callee`.
        let (closure, receiver) = match callee.as_object() {
            Some(closure) if closure.has_kind(ObjectKind::Closure) => (closure, Value::NIL),
            // SAFETY: In a bound method, both fields reference objects.
            Some(bound) if bound.has_kind(ObjectKind::BoundMethod) => unsafe {
                (
                    bound.read_reference(bound_method::METHOD),
                    bound.read_reference(bound_method::RECEIVER).into(),
                )
            },
            Some(class) if class.has_kind(ObjectKind::Class) => {
                let (class, initializer, instance) = self.instantiate_class(class)?;
                callee = class.into();
                (initializer, instance)
            }
            _ => return Err(self.raise_not_callable(callee)),
        };
        let arity = match (closure.header() >> (closure::ARITY * u8::BITS)) as u32 {
            closure::SATURATED_ARITY => self.shapes.get_closure_info(closure.shape()).arity,
            arity => arity,
        };
        if arity != argument_count {
            return Err(self.raise_wrong_argument_count(callee, arity, argument_count));
        }
        self.context.resolved_receiver = receiver.to_bits();
        Ok(closure)
    }

    #[cold]
    fn raise_not_callable(&mut self, callee: Value) -> Unwind {
        self.raise_with_operands(&self.dialect.format_not_callable(), &[callee])
    }

    #[cold]
    fn raise_wrong_argument_count(&mut self, callee: Value, expected: u32, actual: u32) -> Unwind {
        self.raise_with_operands(&self.dialect.format_wrong_argument_count(expected, actual), &[callee])
    }

    /// Returns `class` at its current address, its initialiser, and a new instance with no properties.
    #[inline]
    fn instantiate_class(&mut self, class: Object) -> Fallible<(Object, Object, Value)> {
        let shape = self.shapes.get_class_info(class.shape()).instance;
        let (mut roots, size) = ([class], self.shapes.get_declared_shape(shape).info.size as usize);
        // SAFETY: `size` is the shape's, and the loop below initialises every field.
        let instance = unsafe { self.allocate_young(shape.header(0), size, &mut roots) }?;
        let [class] = roots;
        for &(offset, word) in &self.shapes.get_declared_shape(shape).initial_fields {
            // SAFETY: The shape declares this field. The instance is young, so it needs no write barrier.
            unsafe { instance.write_word(offset, word.unwrap_or(class.address() as u64)) };
        }
        self.tag_instance(instance);
        Ok((class, self.find_initializer(class, instance), instance.into()))
    }

    /// Stores the observer's tag in a new instance.
    #[inline]
    fn tag_instance(&self, instance: Object) {
        if let Some(observer) = &self.observer
            && let Some((name, tag)) = observer.borrow_mut().next_instance_tag()
            && let Some(&Member::Field { offset, .. }) =
                self.shapes.get_declared_shape(instance.shape()).members.get(&name)
        {
            // SAFETY: The shape declares this field, and instrumented code stores only numbers in it.
            unsafe { instance.write_word(offset, tag.to_bits()) };
        }
    }

    #[inline]
    fn find_initializer(&self, class: Object, instance: Object) -> Object {
        let info = self.shapes.get_class_info(class.shape());
        let is_through_class =
            matches!(self.shapes.get_instance_info(info.instance).methods, Methods::ThroughClass { .. });
        if let Some(offset) =
            self.shapes.get_declared_shape(class.shape()).own_initializer.filter(|_| is_through_class)
        {
            // SAFETY: The class's shape declares a method at this offset.
            return unsafe { class.read_reference(offset) };
        }
        // SAFETY: `StaticClosure` has the layout of a closure, and closures are immutable.
        let default = unsafe { Object::from_address(&raw const RETURN_RECEIVER as usize) };
        self.find_method(instance, info.initializer).unwrap_or(default)
    }

    pub fn bind_method(&mut self, method: Object, receiver: Object) -> Fallible<Object> {
        let shape = self.shapes.get_closure_info(method.shape()).bound.expect("only methods are bound");
        let (mut roots, size) =
            ([method, receiver], self.shapes.get_declared_shape(shape).info.size as usize);
        // SAFETY: `size` is the shape's, which has these two fields. The object is young, so it needs no write barrier.
        unsafe {
            let bound = self.allocate_young(shape.header(0), size, &mut roots)?;
            bound.write_reference(bound_method::METHOD, roots[0]);
            bound.write_reference(bound_method::RECEIVER, roots[1]);
            Ok(bound)
        }
    }
}
