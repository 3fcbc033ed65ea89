//! The state that a program inherits from the earlier inputs of a REPL.

use brolga_abi::census::NumberRange;
use brolga_abi::layout::Shape;
use cranelift_entity::SecondaryMap;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Constant, Field, GlobalId, Program, Role, Type};

/// The globals and objects that exist when a [snapshot](crate::snapshot) starts. Later code may read every global, and
/// every object that one reaches, however the run ends.
#[derive(Clone, Debug, Default)]
pub struct LiveState {
    /// `None` for a global that has no value yet.
    pub globals: SecondaryMap<GlobalId, Option<LiveGlobal>>,
    /// The shapes of the existing objects that the globals reach.
    pub shapes: Vec<Shape>,
    /// Those of them whose only object is a static closure.
    pub static_only_shapes: FxHashSet<Shape>,
    /// The types of those objects' fields. A property that is not listed is absent.
    pub fields: IndexMap<(Shape, Field), Type, FxBuildHasher>,
    /// The range of the numbers in each of those fields that has any.
    pub number_ranges: FxHashMap<(Shape, Field), NumberRange>,
    /// For each shape, the session's shape that it is a copy or a variant of.
    pub origins: Vec<Shape>,
}

#[derive(Clone, Debug)]
pub struct LiveGlobal {
    pub ty: Type,
    pub number_range: Option<NumberRange>,
    pub constant: Option<Constant>,
}

impl LiveState {
    pub fn get_origin(&self, shape: Shape) -> Shape {
        self.origins[Program::get_shape_index(shape)]
    }

    /// Returns the *persistent* shapes: those whose objects may be live after the run, by the types that `program`
    /// declares.
    pub fn find_persistent_shapes(&self, program: &Program) -> IndexSet<Shape, FxBuildHasher> {
        let mut persistent: IndexSet<Shape, FxBuildHasher> = self.shapes.iter().copied().collect();
        let add_type = |persistent: &mut IndexSet<Shape, FxBuildHasher>, ty: &Type| {
            persistent.extend(ty.shapes());
            if !(ty - &Type::STRING).is_finite() {
                let declared = program.shapes().iter().map(|data| data.shape);
                persistent.extend(declared.filter(|shape| ty.has_whole_kind(shape.kind())));
            }
        };
        program.globals.values().for_each(|global| add_type(&mut persistent, &global.ty));
        let mut visited_count = 0;
        while let Some(data) = persistent.get_index(visited_count).map(|&shape| program.shape(shape)) {
            visited_count += 1;
            data.fields.iter().for_each(|(_, ty)| add_type(&mut persistent, ty));
            if let Role::Instance { class, .. } = data.role {
                persistent.insert(class);
            }
        }
        persistent
    }
}
