//! The class hierarchy of a program.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::infer::{AbstractLocation, GlobalTypes, Methods, find_methods};
use brolga_mir::{Field, Program, StringId, Type};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Classes<'a> {
    program: &'a Program,
    /// The type of each class's superclass: classes, or nil.
    superclasses: FxHashMap<Shape, Type>,
    subclasses: FxHashMap<Shape, Vec<Shape>>,
    /// A signature file cannot distinguish classes with the same name.
    pub by_name: IndexMap<&'a str, Vec<Shape>>,
}

impl<'a> Classes<'a> {
    pub fn new(program: &'a Program, global_types: Option<&GlobalTypes>) -> Classes<'a> {
        Classes::from_type_lookup(program, |location| {
            global_types.map_or(Type::NEVER, |global_types| global_types.get(location))
        })
    }

    pub fn from_type_lookup(
        program: &'a Program,
        get_type: impl Fn(AbstractLocation) -> Type,
    ) -> Classes<'a> {
        let (superclasses, subclasses, by_name) = Default::default();
        let mut classes = Classes { program, superclasses, subclasses, by_name };
        for class in
            program.shapes().iter().map(|data| data.shape).filter(|shape| shape.kind() == ObjectKind::Class)
        {
            let superclass_type = get_type(AbstractLocation::Field(class, Field::Superclass));
            for &superclass in
                superclass_type.shapes().iter().filter(|shape| shape.kind() == ObjectKind::Class)
            {
                classes.subclasses.entry(superclass).or_default().push(class);
            }
            classes.superclasses.insert(class, superclass_type);
            classes.by_name.entry(classes.get_name(class)).or_default().push(class);
        }
        classes
    }

    /// Returns the name of the class `shape`, or of its class if it is an instance.
    pub fn get_name(&self, shape: Shape) -> &'a str {
        let class =
            if shape.kind() == ObjectKind::Instance { self.program.get_instance_class(shape) } else { shape };
        self.program.text(self.program.shape(class).text)
    }

    pub fn find_by_name(&self, name: &str) -> &[Shape] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn get_superclasses(&self, class: Shape) -> impl Iterator<Item = Shape> {
        self.superclasses[&class].shapes().iter().copied().filter(|shape| shape.kind() == ObjectKind::Class)
    }

    /// Returns true if the superclass of `class` and of each of its ancestors is known.
    pub fn are_ancestors_known(&self, class: Shape) -> bool {
        let is_known =
            |superclasses: &Type| !superclasses.is_never() && !superclasses.has_whole_kind(ObjectKind::Class);
        self.collect_ancestors(class).iter().all(|class| is_known(&self.superclasses[class]))
    }

    /// Returns `class` and its possible ancestors, nearest first.
    pub fn collect_ancestors(&self, class: Shape) -> Vec<Shape> {
        collect_reachable(&[class], |class| self.get_superclasses(class))
    }

    /// Returns the nearest class that is, or is a possible ancestor of, each of `classes`.
    pub fn find_common_ancestor(&self, classes: &[Shape]) -> Option<Shape> {
        let (&first, others) = classes.split_first()?;
        let mut common = self.collect_ancestors(first);
        for &other in others {
            let ancestors: FxHashSet<Shape> = self.collect_ancestors(other).into_iter().collect();
            common.retain(|class| ancestors.contains(class));
        }
        common.first().copied()
    }

    /// Returns `classes` and their possible descendants.
    pub fn collect_descendants(&self, classes: &[Shape]) -> Vec<Shape> {
        self.collect_descendants_while(classes, |_| true)
    }

    /// Like `collect_descendants`, but does not visit subclasses for which `predicate` is false.
    pub fn collect_descendants_while(
        &self,
        classes: &[Shape],
        predicate: impl Fn(Shape) -> bool,
    ) -> Vec<Shape> {
        collect_reachable(classes, |class| {
            self.subclasses.get(&class).into_iter().flatten().copied().filter(|&subclass| predicate(subclass))
        })
    }

    pub fn resolve_methods(&self, class_or_instance: Shape, name: StringId) -> Methods {
        find_methods(self.program, class_or_instance, name, |class| {
            &self.superclasses[&class] & &(&Type::NIL | &Type::from_kind(ObjectKind::Class))
        })
    }
}

fn collect_reachable<Successors: Iterator<Item = Shape>>(
    starts: &[Shape],
    get_successors: impl Fn(Shape) -> Successors,
) -> Vec<Shape> {
    let mut reachable_shapes = starts.to_vec();
    let mut visited: FxHashSet<Shape> = starts.iter().copied().collect();
    let mut index = 0;
    while let Some(&shape) = reachable_shapes.get(index) {
        reachable_shapes.extend(get_successors(shape).filter(|&shape| visited.insert(shape)));
        index += 1;
    }
    reachable_shapes
}
