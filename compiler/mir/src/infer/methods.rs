//! Method resolution, for classes that may have several possible superclasses.

use brolga_abi::layout::Shape;
use smallvec::{SmallVec, smallvec};

use crate::ir::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Method {
    pub function: FuncId,
    /// The number of superclass links from the starting class.
    pub depth: u32,
    /// Its index among that class's own methods.
    pub index: u32,
}

#[derive(Default)]
pub struct Methods {
    pub found: SmallVec<[Method; 1]>,
    /// Whether the search can also fail.
    pub may_miss: bool,
    /// Whether every class on the way has just one possible superclass.
    pub has_one_path: bool,
}

/// As [`find_methods`], with the superclasses that the program declares.
pub fn find_declared_methods(program: &Program, start: Shape, name: StringId) -> Methods {
    let get_superclasses = |class| program.shape(class).field(Field::Superclass).cloned().unwrap_or_default();
    find_methods(program, start, name, get_superclasses)
}

/// Resolves `name` from the class or instance `start`. `superclasses` returns the possible superclasses of a class.
pub fn find_methods(
    program: &Program,
    start: Shape,
    name: StringId,
    mut superclasses: impl FnMut(Shape) -> Type,
) -> Methods {
    let mut methods = Methods { has_one_path: true, ..Methods::default() };
    let first = match &program.shape(start).role {
        Role::Instance { methods: Some(known), .. } => {
            let found = known.iter().find(|(found, _)| *found == name);
            methods.found.extend(found.map(|&(_, function)| Method { function, depth: 0, index: 0 }));
            methods.may_miss = found.is_none();
            return methods;
        }
        Role::Instance { class, .. } => *class,
        _ => start,
    };
    let mut classes: SmallVec<[(Shape, u32); 4]> = smallvec![(first, 0)];
    let (mut next, mut earliest) = (0, first);
    while let Some(&(class, depth)) = classes.get(next) {
        next += 1;
        let own = &program.class(class).methods;
        if let Some(index) = own.iter().position(|(found, _)| *found == name) {
            methods.found.push(Method { function: own[index].1, depth, index: index as u32 });
            continue;
        }
        let above = superclasses(class);
        methods.may_miss |= above.overlaps(&Type::NIL);
        methods.has_one_path &= above.is_subtype_of(&Type::NIL) || above.single_shape().is_some();
        for &superclass in above.shapes() {
            // A superclass is nearly always declared first, which saves the search.
            if superclass < earliest || classes.iter().all(|&(seen, _)| seen != superclass) {
                earliest = earliest.min(superclass);
                classes.push((superclass, depth + 1));
            }
        }
    }
    methods
}
