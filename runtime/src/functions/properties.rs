//! Dynamic property access, and the caches that let compiled code skip it.

use brolga_abi::image::{Methods, StringIndex};
use brolga_abi::layout::{Rep, Shape, WORD, class, property_cache};

use crate::errors::{Fallible, Unwind};
use crate::property_names::PropertyCache;
use crate::shapes::{Member, OVERFLOW_ARRAY};
use crate::state::RuntimeState;
use crate::value::{Object, Value};

enum Property {
    Field(Value),
    Method(Object),
}

impl RuntimeState {
    pub fn lookup_property(
        &mut self,
        instance: Object,
        name: StringIndex,
        cache: PropertyCache,
    ) -> Fallible<Value> {
        match self.find_property(instance, name, Some(cache)) {
            Some(Property::Field(value)) => Ok(value),
            Some(Property::Method(method)) => Ok(method.into()),
            None => Err(self.raise_undefined_property(instance, name)),
        }
    }

    pub fn get_property(
        &mut self,
        instance: Object,
        name: StringIndex,
        cache: PropertyCache,
    ) -> Fallible<Value> {
        self.load_property(instance, name, Some(cache))
    }

    /// Returns the field `name` of `instance`, or else its method `name`, bound.
    #[inline]
    pub fn load_property(
        &mut self,
        instance: Object,
        name: StringIndex,
        cache: Option<PropertyCache>,
    ) -> Fallible<Value> {
        match self.find_property(instance, name, cache) {
            Some(Property::Field(value)) => Ok(value),
            Some(Property::Method(method)) => self.bind_method(method, instance).map(Value::from),
            None => Err(self.raise_undefined_property(instance, name)),
        }
    }

    /// # Safety
    /// `class` must be a class.
    pub unsafe fn lookup_in_class(&mut self, class: Object, name: StringIndex) -> Fallible<Object> {
        // SAFETY: The caller guarantees that `class` is a class.
        unsafe { self.find_method_in_class(class, name) }
            .ok_or_else(|| self.raise_undefined_property(class, name))
    }

    /// # Safety
    /// As for [`RuntimeState::store_property`].
    pub unsafe fn set_property(
        &mut self,
        instance: Object,
        name: StringIndex,
        cache: PropertyCache,
        value: Value,
    ) -> Fallible<()> {
        // SAFETY: The caller upholds the same contract.
        unsafe { self.store_property(instance, name, Some(cache), value) }
    }

    /// # Safety
    /// `instance` must be an instance. If its shape declares the field `name`, the field's representation must be
    /// able to hold `value`.
    #[inline]
    pub unsafe fn store_property(
        &mut self,
        instance: Object,
        name: StringIndex,
        cache: Option<PropertyCache>,
        value: Value,
    ) -> Fallible<()> {
        let shape = instance.shape();
        let Some(&member) = self.shapes.get_declared_shape(shape).members.get(&name) else {
            return self.store_new_property(instance, name, cache, value);
        };
        // This also evicts a method that the new field may shadow.
        self.cache_member(cache, shape, member);
        match member {
            // SAFETY: The shape declares this field, `rep` can hold `value`, and instances are mutable.
            Member::Field { offset, rep } => unsafe {
                instance.write_word(offset, value.to_word(rep));
                self.heap.remember_object(instance);
                Ok(())
            },
            Member::Overflow(index) => self.set_overflow_field(instance, index, value),
        }
    }

    /// Adds `name` to the overflow members of the shape of `instance`, and stores `value` there.
    #[cold]
    fn store_new_property(
        &mut self,
        instance: Object,
        name: StringIndex,
        cache: Option<PropertyCache>,
        value: Value,
    ) -> Fallible<()> {
        let (shape, mut roots) = (instance.shape(), [instance.into(), value]);
        if self.shapes.get_instance_info(shape).overflow.is_none() {
            self.add_overflow_array_field(shape, &mut roots)?;
        }
        self.debug_shapes.add_overflow_field(shape, self.names.get_name(&self.strings, name));
        let declared = self.shapes.get_declared_shape_mut(shape);
        let index = declared.overflow_names.len() as u32;
        declared.overflow_names.push(name);
        declared.members.insert(name, Member::Overflow(index));
        self.cache_member(cache, shape, Member::Overflow(index));
        self.set_overflow_field(roots[0].as_object().expect("the root is still an object"), index, roots[1])
    }

    #[inline]
    fn find_property(
        &mut self,
        instance: Object,
        name: StringIndex,
        cache: Option<PropertyCache>,
    ) -> Option<Property> {
        let shape = instance.shape();
        let field = self.shapes.read_member(instance, name);
        if let Some((member, value)) = field {
            self.cache_member(cache, shape, member);
            if value != Value::ABSENT {
                return Some(Property::Field(value));
            }
        }
        let method = self.find_method(instance, name)?;
        let is_shared = !matches!(
            self.shapes.get_instance_info(shape).methods,
            Methods::ThroughClass { runs_once: false, .. }
        );
        if field.is_none()
            && is_shared
            && let Some(cache) = cache
            && let Some(offset) = self.shapes.get_closure_info(method.shape()).static_offset
        {
            self.set_cache_entry(cache, shape, shape.header(offset.wrapping_neg()));
            self.names.method_caches.insert(name, cache);
        }
        Some(Property::Method(method))
    }

    fn set_overflow_field(&mut self, instance: Object, index: u32, value: Value) -> Fallible<()> {
        if let Some(array) =
            self.shapes.read_overflow_array(instance).filter(|array| index < array.capacity())
        {
            self.heap.store_elements(array, index, &[value]);
            return Ok(());
        }
        // Instances of a shape usually get the same fields, so reserve capacity for some that others already have.
        let known_count = self.shapes.get_declared_shape(instance.shape()).overflow_names.len() as u32;
        let capacity = known_count.min(index + 8).max(index + index / 2);
        let mut roots = [instance.into(), value];
        let array = self.allocate_array(OVERFLOW_ARRAY, capacity, &mut roots)?;
        let instance = roots[0].as_object().expect("the root is still an object");
        // SAFETY: The slice is not used after this store, which writes no reference.
        unsafe { array.elements_mut() }.fill(Value::ABSENT);
        if let Some(old_array) = self.shapes.read_overflow_array(instance) {
            self.heap.copy_elements(old_array, array, old_array.capacity() as usize);
        }
        self.heap.store_elements(array, index, &roots[1..]);
        // SAFETY: The shape declares this field for an array, and instances are mutable.
        unsafe {
            instance.write_reference(self.shapes.get_overflow_offset(instance.shape()), array.as_object());
            self.heap.remember_object(instance);
        }
        Ok(())
    }

    pub fn find_method(&self, instance: Object, name: StringIndex) -> Option<Object> {
        match self.shapes.get_instance_info(instance.shape()).methods {
            // SAFETY: The shape declares the reference to the class at this offset.
            Methods::ThroughClass { offset, .. } => unsafe {
                self.find_method_in_class(instance.read_reference(offset), name)
            },
            Methods::Known(_) => {
                let method = *self.shapes.get_declared_shape(instance.shape()).known_methods.get(&name)?;
                let offset = self
                    .shapes
                    .get_closure_info(method)
                    .static_offset
                    .expect("a known method has a static closure");
                // SAFETY: The loader wrote the closure at this offset.
                Some(unsafe { Object::from_address(self.context.address_of_static(offset)) })
            }
        }
    }

    /// # Safety
    /// `class` must be a class.
    unsafe fn find_method_in_class(&self, mut class: Object, name: StringIndex) -> Option<Object> {
        loop {
            if let Some(&Member::Field { offset, .. }) =
                self.shapes.get_declared_shape(class.shape()).members.get(&name)
            {
                // SAFETY: Each member of a class references a closure.
                return Some(unsafe { class.read_reference(offset) });
            }
            // SAFETY: In a class, this field is nil or references a class.
            class = unsafe { class.read_optional_reference(class::SUPERCLASS) }?;
        }
    }

    fn cache_member(&mut self, cache: Option<PropertyCache>, shape: Shape, member: Member) {
        let Some(cache) = cache else { return };
        let entry = match member {
            Member::Field { offset, rep: Rep::Boxed } => shape.header(offset),
            _ => 0,
        };
        self.set_cache_entry(cache, shape, entry);
    }

    fn set_cache_entry(&mut self, cache: PropertyCache, shape: Shape, entry: u64) {
        let address =
            self.context.address_of_static(cache.offset() + shape.index() % property_cache::ENTRIES * WORD);
        // SAFETY: A `PropertyCache` is the offset of `ENTRIES` words in the statics.
        unsafe { *(address as *mut u64) = entry };
    }

    #[cold]
    fn raise_undefined_property(&mut self, object: Object, name: StringIndex) -> Unwind {
        let template = self.dialect.format_undefined_property(self.names.get_name(&self.strings, name));
        self.raise_with_operands(&template, &[object.into()])
    }
}
