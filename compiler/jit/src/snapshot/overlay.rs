//! Describes a snapshot to the runtime: its temporary shapes, and the changes that it needs in the live objects.

use brolga_abi::image::{self, InstanceInfo, Methods, ShapeInfo};
use brolga_abi::layout::{ObjectKind, Shape};
use brolga_codegen::CodegenContext;
use brolga_mir::snapshot::{Snapshot, find_allocated_shapes};
use brolga_mir::{Field, FuncId, Linkage, Role};
use brolga_runtime::{ObjectPatch, Overlay, Runtime};
use rustc_hash::FxHashSet;

/// `shapes` describes the shapes of `snapshot`, by its own numbers. `get_addresses` return the code of one of its functions
/// in the session and in the snapshot.
pub fn build_overlay(
    snapshot: &Snapshot,
    codegen: &CodegenContext,
    runtime: &Runtime,
    shapes: Vec<ShapeInfo>,
    is_persistent: &dyn Fn(Shape) -> bool,
    get_addresses: [&dyn Fn(FuncId) -> usize; 2],
) -> Overlay {
    let mut overlay = Overlay::default();
    add_patches(&mut overlay, snapshot, codegen, is_persistent, get_addresses);
    let mut migrated = FxHashSet::default();
    for info in shapes {
        let (shape, origin) = (info.shape, snapshot.live_state().get_origin(info.shape));
        if shape.kind() == ObjectKind::Instance && is_persistent(shape) && migrated.insert(origin) {
            let current = runtime.get_shape_info(origin);
            overlay.layouts.extend(find_changed_layout(codegen, &info, current));
        }
        let info = renumber_shapes(info, |shape| codegen.data.layouts.get_header_shape(shape));
        if info.shape != origin {
            overlay.shapes.push(info);
        } else if let image::Role::Class(class) = info.role {
            overlay.instance_shapes.push((origin, class.instance));
        }
    }
    overlay.property_caches = codegen.data.statics.property_caches.values().copied().collect();
    overlay
}

/// Adds the changes that make closures run the snapshot's code, and those that give the surviving objects the session's
/// shapes and code.
fn add_patches(
    overlay: &mut Overlay,
    snapshot: &Snapshot,
    codegen: &CodegenContext,
    is_persistent: &dyn Fn(Shape) -> bool,
    [get_session_address, get_snapshot_address]: [&dyn Fn(FuncId) -> usize; 2],
) {
    let (program, live) = (&snapshot.program, snapshot.live_state());
    let (allocated, live_shapes) = (find_allocated_shapes(program), FxHashSet::from_iter(&live.shapes));
    for data in program.shapes() {
        let (shape, new_shape) =
            (codegen.data.layouts.get_header_shape(data.shape), live.get_origin(data.shape));
        let (mut code, mut has_changed) = (None, shape != new_shape);
        if let Role::Closure { function, .. } = data.role {
            let declared = &program.functions[function];
            has_changed |= allocated.contains(&data.shape);
            if declared.has_body() && shape == new_shape {
                let address = get_snapshot_address(function);
                overlay
                    .static_closures
                    .extend(codegen.data.statics.closures.get(&function).map(|&it| (it, address)));
                if declared.linkage == Linkage::Dynamic
                    && live_shapes.contains(&data.shape)
                    && !live.static_only_shapes.contains(&data.shape)
                {
                    overlay.entry_patches.push(ObjectPatch { shape, new_shape, code: Some(address) });
                    has_changed = true;
                }
            }
            code = has_changed.then(|| get_session_address(function));
        }
        if has_changed && is_persistent(data.shape) {
            overlay.exit_patches.push(ObjectPatch { shape, new_shape, code });
        }
    }
}

/// Returns the layout of the snapshot's instance shape `info` as that of the session's shape `current`, if they differ.
fn find_changed_layout(codegen: &CodegenContext, info: &ShapeInfo, current: &ShapeInfo) -> Option<ShapeInfo> {
    let get_offset = |field| codegen.data.layouts.get_field_placement(info.shape, field).offset;
    let (program, data) = (codegen.program, codegen.program.shape(info.shape));
    let mut role = renumber_shapes(info.clone(), |shape| codegen.data.layouts.get_header_shape(shape)).role;
    if let image::Role::Instance(InstanceInfo { methods, .. }) = &mut role
        && data.field(Field::Class).is_some()
    {
        let runs_once = program.class(program.get_instance_class(info.shape)).runs_once;
        *methods = Methods::ThroughClass { offset: get_offset(Field::Class), runs_once };
    }
    let is_same = role == current.role && info.fields.iter().all(|field| current.fields.contains(field));
    (!is_same).then(|| ShapeInfo { shape: current.shape, role, ..info.clone() })
}

fn renumber_shapes(mut info: ShapeInfo, get_header_shape: impl Fn(Shape) -> Shape) -> ShapeInfo {
    info.shape = get_header_shape(info.shape);
    match &mut info.role {
        image::Role::Closure(closure) => closure.bound = closure.bound.map(get_header_shape),
        image::Role::Class(class) => class.instance = get_header_shape(class.instance),
        image::Role::Instance(InstanceInfo { methods: Methods::Known(methods), .. }) => {
            methods.iter_mut().for_each(|(_, shape)| *shape = get_header_shape(*shape))
        }
        _ => {}
    }
    info
}
