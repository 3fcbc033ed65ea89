//! Changes the layout of instance shapes, and migrates their live instances.

use brolga_abi::image::{FieldInfo, InstanceInfo, Methods, Role, ShapeInfo};
use brolga_abi::layout::{NIL, ObjectKind, Rep, Shape, WORD};

use super::traversal::forward_object;
use crate::errors::Fallible;
use crate::shapes::{Member, NameMap};
use crate::state::RuntimeState;
use crate::value::{Object, Value};

impl RuntimeState {
    /// Appends a field for an overflow array to the instances of `shape`, whose layout an overlay has chosen. It collects,
    /// and updates `roots`.
    #[cold]
    pub fn add_overflow_array_field(&mut self, shape: Shape, roots: &mut [Value]) -> Fallible<()> {
        let mut layout = self.shapes.get_declared_shape(shape).info.clone();
        let overflow = Some(layout.size);
        layout.role =
            Role::Instance(InstanceInfo { overflow, ..self.shapes.get_instance_info(shape).clone() });
        layout.fields.push(FieldInfo { name: None, offset: layout.size, rep: Rep::Ref });
        layout.size += WORD;
        // SAFETY: The layout keeps every field at its offset.
        if unsafe { self.migrate_instances(vec![layout], roots) } {
            Ok(())
        } else {
            Err(self.raise_out_of_memory())
        }
    }

    /// Returns false, and changes no layout, if the copies do not fit in the heap or an object is pinned. It collects,
    /// and updates `roots`.
    ///
    /// # Safety
    /// Each of `layouts` must be that of a loaded instance shape, with at least its current properties, all boxed. It
    /// may have a class field only if the shape has one, and must have an overflow field if one is in use. No loaded code
    /// may depend on an offset that changes.
    pub(super) unsafe fn migrate_instances(&mut self, layouts: Vec<ShapeInfo>, roots: &mut [Value]) -> bool {
        if layouts.is_empty() {
            return true;
        } else if self.heap.list_pinned_objects().next().is_some() {
            return false;
        }
        let layouts: NameMap<ShapeInfo> =
            layouts.into_iter().map(|info| (info.shape.index(), info)).collect();
        // SAFETY: The caller upholds the same contract.
        if !unsafe { self.try_copy_instances(&layouts, roots) } {
            self.heap.request_major_collection();
            // SAFETY: As above.
            if !unsafe { self.try_copy_instances(&layouts, roots) } {
                return false;
            }
        }
        for info in layouts.into_values() {
            self.debug_shapes.add_shape(&info, &self.strings);
            let shape = info.shape;
            for name in self.shapes.replace_layout(info) {
                self.debug_shapes.add_overflow_field(shape, self.names.get_name(&self.strings, name));
            }
        }
        self.for_each_live_object(roots, |_| {});
        true
    }

    /// Forwards each live instance of `layouts` to a copy. Returns false, and forwards none, if they do not fit.
    ///
    /// # Safety
    /// As for [`RuntimeState::migrate_instances`]. On success, the layouts must be installed and the references
    /// redirected before the heap is used.
    unsafe fn try_copy_instances(&mut self, layouts: &NameMap<ShapeInfo>, roots: &mut [Value]) -> bool {
        if !self.try_empty_nursery(roots) {
            return false;
        }
        let mut originals = Vec::new();
        self.for_each_live_object(roots, |object| {
            if object.has_kind(ObjectKind::Instance) && layouts.contains_key(&object.shape().index()) {
                originals.push(object);
            }
        });
        let get_layout = |object: Object| &layouts[&object.shape().index()];
        // SAFETY: Nothing references a copy until it is initialised and its shape has this size. The header keeps the
        // identity hash.
        let allocate_copy = |&original: &Object| unsafe {
            self.heap.try_allocate_old(&self.shapes, original.header(), get_layout(original).size as usize)
        };
        let Some(copies) = originals.iter().map(allocate_copy).collect::<Option<Vec<_>>>() else {
            return false;
        };
        for (original, copy) in originals.into_iter().zip(copies) {
            // SAFETY: `copy` has the size of this layout, and the caller redirects the references.
            unsafe {
                self.move_fields(original, copy, get_layout(copy));
                forward_object(original, copy);
            }
        }
        true
    }

    /// # Safety
    /// `copy` must have the size of `layout`, and every live object must be old.
    unsafe fn move_fields(&self, original: Object, copy: Object, layout: &ShapeInfo) {
        let Role::Instance(InstanceInfo { overflow, .. }) = layout.role else {
            unreachable!("expected an instance")
        };
        let current = self.shapes.get_instance_info(original.shape());
        // SAFETY: `offset` is that of a field in the current layout.
        let read_word = |offset| unsafe { original.read_word(offset) };
        for field in &layout.fields {
            let word = match (field.name, &current.methods) {
                (Some(name), _) => {
                    let member = self.shapes.read_member(original, name);
                    if let Some((Member::Overflow(index), value)) = member
                        && value != Value::ABSENT
                        && let Some(array) = self.shapes.read_overflow_array(original)
                    {
                        // SAFETY: The slice is not used after this store, which writes no reference.
                        unsafe { array.elements_mut()[index as usize] = Value::ABSENT };
                    }
                    member.map_or(Value::ABSENT, |(_, value)| value).to_word(field.rep)
                }
                _ if Some(field.offset) == overflow => current.overflow.map_or(NIL, read_word),
                (_, Methods::ThroughClass { offset, .. }) => read_word(*offset),
                (_, Methods::Known(_)) => unreachable!("an instance never regains its class field"),
            };
            // SAFETY: `layout` declares this field and its representation.
            unsafe { copy.write_word(field.offset, word) };
        }
    }
}
