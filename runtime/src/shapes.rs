//! The table of shapes: each one's size, reference fields and named members.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use brolga_abi::image::{
    ClassInfo, ClosureInfo, FieldInfo, InstanceInfo, Methods, Role, ShapeInfo, StringIndex,
};
use brolga_abi::layout::{NIL, ObjectKind, Rep, Shape, WORD, array, class, closure, collection, string};

use crate::objects::{ArrayObject, compute_flat_size, compute_rope_size};
use crate::value::{BARRIER_FLAG_SHIFT, CLEAN, Object, Slot, Value};

/// The arrays that the runtime creates for overflow fields.
pub const OVERFLOW_ARRAY: Shape = Shape::new(ObjectKind::Array, 4);
/// The initialiser of a class that declares none.
pub const DEFAULT_INITIALIZER: Shape = Shape::new(ObjectKind::Closure, 5);
const BUILTIN_SHAPES: [Shape; 2] = [OVERFLOW_ARRAY, DEFAULT_INITIALIZER];

pub const LIST_SIZE: usize = (collection::ITEMS + WORD) as usize;
pub const DICTIONARY_SIZE: usize = (collection::REMOVED_COUNT + WORD) as usize;

/// The collector's description of a shape.
#[derive(Clone, Default)]
struct Layout {
    /// Zero for flat strings and arrays, whose size depends on their length.
    fixed_size: usize,
    /// The header bits that promotion sets.
    old_header_bits: u64,
    /// The offset and tag of each field that may hold a reference.
    references: Box<[(usize, u64)]>,
}

impl Layout {
    fn new(info: &ShapeInfo) -> Layout {
        let kind = info.shape.kind();
        let references = info
            .fields
            .iter()
            .filter_map(|field| Some((field.offset as usize, Slot::get_reference_tag(field.rep)?)));
        Layout {
            fixed_size: if kind == ObjectKind::Array { 0 } else { info.size as usize },
            old_header_bits: get_old_header_bits(kind),
            references: references.collect(),
        }
    }
}

/// An object, paired with the layout of its shape.
#[derive(Clone, Copy)]
pub struct ObjectLayout<'a> {
    object: Object,
    layout: &'a Layout,
}

impl ObjectLayout<'_> {
    /// In bytes, including the header.
    #[inline(always)]
    pub fn size(self) -> usize {
        if self.layout.fixed_size != 0 {
            self.layout.fixed_size
        } else if self.object.has_kind(ObjectKind::String) {
            compute_flat_size(self.object.header())
        } else {
            // SAFETY: Only flat strings and arrays have no fixed size.
            array::size(unsafe { ArrayObject::new_unchecked(self.object) }.capacity())
        }
    }

    /// The header bits that promotion sets. They are zero for an immutable object.
    #[inline(always)]
    pub fn old_header_bits(self) -> u64 {
        self.layout.old_header_bits
    }

    /// Visits each field and element that may hold a reference.
    #[inline(always)]
    pub fn for_each_slot(self, mut visit: impl FnMut(Slot)) {
        for &(offset, tag) in &self.layout.references {
            // SAFETY: The object's shape lists this field and its tag.
            visit(unsafe { Slot::new(self.object.address() + offset, tag) });
        }
        if let Some(array) = ArrayObject::from_object(self.object) {
            array.element_slots(0..u32::MAX).for_each(visit);
        }
    }
}

/// The location of a named member in the objects of a shape.
#[derive(Clone, Copy)]
pub enum Member {
    /// A field of an instance, or a method of a class.
    Field { offset: u32, rep: Rep },
    /// An index into an instance's overflow array.
    Overflow(u32),
}

pub type NameMap<T> = HashMap<StringIndex, T, BuildHasherDefault<NameHasher>>;

pub struct DeclaredShape {
    pub info: ShapeInfo,
    pub members: NameMap<Member>,
    pub known_methods: NameMap<Shape>,
    /// The name of each element of an overflow array.
    pub overflow_names: Vec<StringIndex>,
    /// The offset and initial contents of each field of a new instance. `None` is the reference to its class.
    pub initial_fields: Vec<(u32, Option<u64>)>,
    /// The offset of a class's own initialiser. `None` if it inherits one or has none.
    pub own_initializer: Option<u32>,
}

impl DeclaredShape {
    fn new(info: ShapeInfo) -> DeclaredShape {
        let to_member =
            |field: &FieldInfo| Some((field.name?, Member::Field { offset: field.offset, rep: field.rep }));
        let mut members: NameMap<Member> = info.fields.iter().filter_map(to_member).collect();
        let (mut known_methods, mut initial_fields, mut own_initializer) =
            (NameMap::default(), Vec::new(), None);
        match &info.role {
            Role::Class(class) => {
                for (&name, offset) in class.methods.iter().zip((class::METHODS..).step_by(WORD as usize)) {
                    members.insert(name, Member::Field { offset, rep: Rep::Ref });
                    if name == class.initializer {
                        own_initializer = Some(offset);
                    }
                }
            }
            Role::Instance(InstanceInfo { methods, overflow }) => {
                if let Methods::Known(methods) = methods {
                    known_methods.extend(methods.iter().copied());
                }
                let get_initial_word = |field: &FieldInfo| match (field.name, field.rep) {
                    (None, _) => (Some(field.offset) == *overflow).then_some(NIL),
                    (Some(_), Rep::Number | Rep::Int) => Some(0),
                    (Some(_), rep) => Some(Value::ABSENT.to_word(rep)),
                };
                initial_fields
                    .extend(info.fields.iter().map(|field| (field.offset, get_initial_word(field))));
            }
            Role::Plain | Role::Foreign | Role::Biased | Role::Closure(_) => {}
        }
        DeclaredShape {
            info,
            members,
            known_methods,
            overflow_names: Vec::new(),
            initial_fields,
            own_initializer,
        }
    }
}

pub struct Shapes {
    /// By shape index.
    layouts: Vec<Layout>,
    declared: Vec<DeclaredShape>,
    /// The shapes of the collections and arrays that natives create.
    foreign: Vec<Shape>,
}

impl Shapes {
    pub fn new() -> Shapes {
        let mut layouts = vec![Layout::default(); Shape::FIRST_DECLARED_INDEX as usize];
        let children = [string::ROPE_LEFT, string::ROPE_RIGHT].map(|offset| (offset as usize, 0));
        for bits in [Shape::ROPE_BIT, Shape::ROPE_BIT | Shape::NON_ASCII_BIT] {
            let rope = Layout {
                fixed_size: compute_rope_size(bits.into()),
                old_header_bits: 0,
                references: children.into(),
            };
            layouts[Shape(bits).index() as usize] = rope;
        }
        for shape in BUILTIN_SHAPES {
            layouts[shape.index() as usize].old_header_bits = get_old_header_bits(shape.kind());
        }
        layouts[DEFAULT_INITIALIZER.index() as usize].fixed_size = closure::CAPTURES as usize;
        Shapes { layouts, declared: Vec::new(), foreign: Vec::new() }
    }

    pub fn add_shape(&mut self, info: ShapeInfo) {
        assert_eq!(info.shape.index() as usize, self.layouts.len(), "shapes are loaded in order");
        self.layouts.push(Layout::new(&info));
        self.foreign.extend((info.role == Role::Foreign).then_some(info.shape));
        self.declared.push(DeclaredShape::new(info));
    }

    pub fn remove_last_shapes(&mut self, count: usize) {
        self.layouts.truncate(self.layouts.len() - count);
        self.declared.truncate(self.declared.len() - count);
    }

    /// Replaces the layout of an instance shape. The overflow members that it does not declare keep their indices.
    /// Returns the former name of each overflow element.
    pub fn replace_layout(&mut self, info: ShapeInfo) -> Vec<StringIndex> {
        self.layouts[info.shape.index() as usize] = Layout::new(&info);
        let declared = self.get_declared_shape_mut(info.shape);
        let old = std::mem::replace(declared, DeclaredShape::new(info));
        for &name in &old.overflow_names {
            declared.members.entry(name).or_insert_with(|| old.members[&name]);
        }
        declared.overflow_names = old.overflow_names.clone();
        old.overflow_names
    }

    /// Sets the shape of the instances that a generic call of `class` creates, and returns the former one.
    pub fn replace_instance_shape(&mut self, class: Shape, instance: Shape) -> Shape {
        match &mut self.get_declared_shape_mut(class).info.role {
            Role::Class(info) => std::mem::replace(&mut info.instance, instance),
            _ => unreachable!("expected a class shape"),
        }
    }

    /// Returns the shape of the objects of `kind` that natives create.
    pub fn get_foreign_shape(&self, kind: ObjectKind) -> Shape {
        *self
            .foreign
            .iter()
            .find(|shape| shape.kind() == kind)
            .expect("a program with natives declares these shapes")
    }

    /// Returns the value that `element` of `array` stands for.
    #[inline]
    pub fn remove_bias(&self, array: ArrayObject, element: Value) -> Value {
        let index = array.as_object().shape().index().checked_sub(Shape::FIRST_DECLARED_INDEX);
        match element.as_number() {
            Some(number)
                if index.is_some_and(|it| matches!(self.declared[it as usize].info.role, Role::Biased)) =>
            {
                Value::from_number(number - array::BIAS)
            }
            _ => element,
        }
    }

    /// Changes the name of a member from `old` to `new` in every shape.
    pub fn rename_member(&mut self, old: StringIndex, new: StringIndex) {
        for declared in &mut self.declared {
            if let Some(member) = declared.members.remove(&old) {
                declared.members.insert(new, member);
                declared.overflow_names.iter_mut().filter(|name| **name == old).for_each(|name| *name = new);
            }
        }
    }

    #[inline(always)]
    pub fn get_layout(&self, object: Object) -> ObjectLayout<'_> {
        ObjectLayout { object, layout: &self.layouts[object.shape().index() as usize] }
    }

    /// Returns the field at `index` among those that the shape of `object` declares.
    pub fn read_field(&self, object: Object, index: usize) -> Option<Value> {
        let field = self.get_declared_shape(object.shape()).info.fields.get(index)?;
        // SAFETY: The object's shape declares this field and its representation.
        Some(unsafe { Value::from_word(object.read_word(field.offset), field.rep) })
    }

    /// Returns the location and the value, which may be absent, of the member `name` of `object`.
    #[inline]
    pub fn read_member(&self, object: Object, name: StringIndex) -> Option<(Member, Value)> {
        let member = *self.get_declared_shape(object.shape()).members.get(&name)?;
        Some((member, self.read_member_at(object, member)))
    }

    /// `member` must be a location in the shape of `object`.
    #[inline]
    pub(crate) fn read_member_at(&self, object: Object, member: Member) -> Value {
        match member {
            // SAFETY: The object's shape declares this field and its representation.
            Member::Field { offset, rep } => unsafe { Value::from_word(object.read_word(offset), rep) },
            Member::Overflow(index) => {
                let array = self.read_overflow_array(object);
                array.and_then(|array| array.get_element(index as usize)).unwrap_or(Value::ABSENT)
            }
        }
    }

    /// Returns `None` until an overflow field of `instance` has been set.
    pub fn read_overflow_array(&self, instance: Object) -> Option<ArrayObject> {
        let offset = self.get_overflow_offset(instance.shape());
        // SAFETY: The instance's shape declares this field, which is nil or references an array.
        unsafe { Some(ArrayObject::new_unchecked(instance.read_optional_reference(offset)?)) }
    }

    pub fn get_overflow_offset(&self, shape: Shape) -> u32 {
        self.get_instance_info(shape)
            .overflow
            .expect("a shape without an overflow array declares every field")
    }

    /// Returns true if `shape` is built in or has been loaded.
    pub fn is_valid(&self, shape: Shape) -> bool {
        match shape.index().checked_sub(Shape::FIRST_DECLARED_INDEX) {
            Some(index) => {
                self.declared.get(index as usize).is_some_and(|declared| declared.info.shape == shape)
            }
            None => {
                let flat_ascii = Shape(shape.0 & !(Shape::ROPE_BIT | Shape::NON_ASCII_BIT));
                flat_ascii == Shape::STRING || BUILTIN_SHAPES.contains(&shape)
            }
        }
    }

    pub fn get_declared_shape(&self, shape: Shape) -> &DeclaredShape {
        &self.declared[(shape.index() - Shape::FIRST_DECLARED_INDEX) as usize]
    }

    pub fn get_declared_shape_mut(&mut self, shape: Shape) -> &mut DeclaredShape {
        &mut self.declared[(shape.index() - Shape::FIRST_DECLARED_INDEX) as usize]
    }

    pub fn get_closure_info(&self, shape: Shape) -> &ClosureInfo {
        match &self.get_declared_shape(shape).info.role {
            Role::Closure(info) => info,
            _ => unreachable!("expected a closure shape"),
        }
    }

    pub fn get_class_info(&self, shape: Shape) -> &ClassInfo {
        match &self.get_declared_shape(shape).info.role {
            Role::Class(info) => info,
            _ => unreachable!("expected a class shape"),
        }
    }

    /// Returns the class whose instances have the shape `instance`. It is declared before that shape.
    pub fn find_class(&self, instance: Shape) -> Option<&ShapeInfo> {
        let earlier = &self.declared[..(instance.index() - Shape::FIRST_DECLARED_INDEX) as usize];
        let is_match =
            |info: &&ShapeInfo| matches!(&info.role, Role::Class(class) if class.instance == instance);
        earlier.iter().rev().map(|declared| &declared.info).find(is_match)
    }

    pub fn get_instance_info(&self, shape: Shape) -> &InstanceInfo {
        match &self.get_declared_shape(shape).info.role {
            Role::Instance(info) => info,
            _ => unreachable!("expected an instance shape"),
        }
    }
}

/// Strings and closures are immutable, and use the byte of the barrier flag for their length or arity.
fn get_old_header_bits(kind: ObjectKind) -> u64 {
    if matches!(kind, ObjectKind::String | ObjectKind::Closure) {
        0
    } else {
        u64::from(CLEAN) << BARRIER_FLAG_SHIFT
    }
}

/// A multiplicative hash, which suffices because names are small sequential indices.
#[derive(Default)]
pub struct NameHasher(u64);

impl Hasher for NameHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    fn write_u32(&mut self, name: u32) {
        self.0 = (self.0 ^ u64::from(name)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
