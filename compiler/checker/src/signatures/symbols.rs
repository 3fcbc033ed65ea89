//! The symbols of a program that a signature file can declare.

use brolga_abi::layout::Shape;
use brolga_mir::infer::AbstractLocation;
use brolga_mir::*;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Model, find_outermost_functions};
use crate::notation::SymbolKey;

pub struct SymbolTable<'m> {
    model: &'m Model<'m>,
    pub globals: IndexMap<&'m str, GlobalId>,
    /// The outermost functions and all methods. A name may be defined more than once.
    pub functions: IndexMap<SymbolKey, Vec<FuncId>>,
    /// The name of every property that is stored.
    pub properties: FxHashMap<&'m str, StringId>,
    /// The properties that each class's own methods set on their receiver.
    own_fields: FxHashSet<(Shape, StringId)>,
}

impl<'m> SymbolTable<'m> {
    pub fn new(model: &'m Model) -> SymbolTable<'m> {
        let program = model.program;
        let user_globals = program.globals.iter().filter(|(_, global)| global.debug_type.is_some());
        let globals = user_globals.map(|(id, global)| (global.name.as_str(), id)).collect();
        let (functions, properties, own_fields) = Default::default();
        let mut symbols = SymbolTable { model, globals, functions, properties, own_fields };

        for id in find_outermost_functions(program, model.entry) {
            let function = &program.functions[id];
            if function.shape.is_none() || program.bound_shape(id).is_none() {
                symbols
                    .functions
                    .entry(SymbolKey { class: None, name: function.name.clone() })
                    .or_default()
                    .push(id);
            }
        }
        for (&class_name, classes) in &model.classes.by_name {
            for &class in classes {
                for &(name, method) in &program.class(class).methods {
                    let key =
                        SymbolKey { class: Some(class_name.to_owned()), name: program.text(name).to_owned() };
                    symbols.functions.entry(key).or_default().push(method);
                    let body = program.functions[method].body();
                    let receiver_stores = find_property_stores(body)
                        .filter(|(_, object)| *object == body.params()[IMPLICIT_PARAMETERS - 1]);
                    symbols.own_fields.extend(receiver_stores.map(|(name, _)| (class, name)));
                }
            }
        }
        let stores = program.bodies().flat_map(|(_, body)| find_property_stores(body));
        symbols.properties.extend(stores.map(|(name, _)| (program.text(name), name)));
        symbols
    }

    pub fn get_field_location(&self, class: Shape, name: StringId) -> AbstractLocation {
        AbstractLocation::Field(self.model.program.class(class).instance, Field::Property(name))
    }

    pub fn is_set_by_own_method(&self, class: Shape, name: StringId) -> bool {
        self.own_fields.contains(&(class, name))
    }

    /// Returns true if a method of `class` stores field `name`, or any code stores it on a direct instance.
    pub fn has_field(&self, class: Shape, name: StringId) -> bool {
        self.is_set_by_own_method(class, name)
            || !self.model.get_flows(self.get_field_location(class, name)).is_empty()
    }

    /// Returns `class` and the descendants that inherit its declaration of `field` without redeclaring it.
    pub fn find_inheriting_classes(&self, class: &str, field: &str, declared: &DeclaredFields) -> Vec<Shape> {
        let classes = &self.model.classes;
        classes.collect_descendants_while(classes.find_by_name(class), |subclass| {
            !declared.contains(&(classes.get_name(subclass), field))
        })
    }
}

/// Pairs of a class name and a field name.
pub type DeclaredFields<'a> = FxHashSet<(&'a str, &'a str)>;

/// Returns the property name and the object of each `SetProperty` in `body`.
fn find_property_stores(body: &Body) -> impl Iterator<Item = (StringId, Value)> {
    body.insts.values().filter_map(|inst| match inst.op {
        Op::SetProperty(name) => Some((name, inst.args[0])),
        _ => None,
    })
}
