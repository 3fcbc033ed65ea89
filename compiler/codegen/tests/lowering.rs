//! Compiles small MIR modules, and compares their Cranelift IR with the snapshots in `snapshots/`.

use brolga_abi::layout::Rep;
use brolga_codegen::{
    CodeDestination, CodegenContext, CodegenError, CodegenOptions, CodegenTarget, CompileBuffers, Cpu,
    DataLayout, HostFeatureDetector, ListingKind, create_listing,
};
use brolga_mir::text::parse_module;
use brolga_mir::{OptLevel, Program, Unit, canonicalize, verify_body};
use brolga_syntax::Sources;
use insta::assert_snapshot;

const OPTIONS: CodegenOptions =
    CodegenOptions { level: OptLevel::Full, debug_info: false, cpu: Cpu::Baseline };
const NO_HOST: HostFeatureDetector = |_| Err("baseline code must not depend on the host");

const NODE_MODULE: &str = r#"
module program
shape Node.class class "Node" [superclass: nil] creates Node with .init methods [] once
shape Node instance "Node instance" [.next: number|nil|Node] of Node.class methods []
"#;

const SAFEPOINT_FUNCTIONS: &str = "
function allocate -> Node open
block0(v0: nil|Node):
    v1: Node = new Node v0
    return v1

function live_across_collecting_call -> Node open
block0(v0: Node, v1: Node):
    v2: Node = call_direct allocate v1
    return v0

function identity -> Node open
block0(v0: Node):
    return v0

function live_across_leaf_call -> Node open
block0(v0: Node, v1: Node):
    v2: Node = call_direct identity v1
    return v0
";

fn parse_and_verify(text: &str) -> (Program, Unit) {
    let (mut program, unit) = parse_module(text).unwrap();
    for function in unit.get_defined_functions(&program) {
        canonicalize(program.functions[function].body_mut());
        verify_body(&program, function, program.functions[function].body()).unwrap();
    }
    (program, unit)
}

fn compile_to_clif(text: &str) -> Result<String, CodegenError> {
    let (program, unit) = parse_and_verify(text);
    let functions =
        create_listing(&program, &Sources::default(), &unit, OPTIONS, NO_HOST, ListingKind::Clif)?;
    let mut clif = String::new();
    for function in functions {
        clif += &format!("\n; {}\n", function.name);
        clif.extend(function.lines.into_iter().map(|line| line.text + "\n"));
    }
    Ok(clif)
}

#[test]
fn switch_lowering_matches_the_snapshots() {
    let compile_switch = |cases: [i32; 4]| {
        let cases: Vec<_> =
            cases.iter().zip(1..).map(|(key, block)| format!("{key}: block{block}")).collect();
        let blocks: String =
            (1..=5).map(|n| format!("block{n}:\n    v{n}: int = const {n}\n    return v{n}\n")).collect();
        let switch = format!("switch v0 ints [{}] else block5", cases.join(", "));
        compile_to_clif(&format!(
            "module program\nfunction f -> int open\nblock0(v0: int):\n    {switch}\n{blocks}"
        ))
        .unwrap()
    };
    let (dense, sparse) = (compile_switch([-1, 0, 1, 3]), compile_switch([0, 1000, 2000, 3000]));
    assert!(dense.contains("br_table") && !sparse.contains("br_table"));
    assert_snapshot!("dense_switch", dense);
    assert_snapshot!("sparse_switch", sparse);
}

#[test]
fn boxing_conversions_match_the_snapshot() {
    let functions = ["number", "bool", "Node"]
        .map(|ty| format!("function box_{ty} -> any open\nblock0(v0: {ty}):\n    return v0\n"));
    assert_snapshot!("boxing", compile_to_clif(&(NODE_MODULE.to_owned() + &functions.concat())).unwrap());
}

/// References are spilled only across calls that may collect.
#[test]
fn safepoints_match_the_snapshot() {
    assert_snapshot!("safepoints", compile_to_clif(&(NODE_MODULE.to_owned() + SAFEPOINT_FUNCTIONS)).unwrap());
}

#[test]
fn stack_maps_list_only_live_references() {
    let (program, unit) = parse_and_verify(&(NODE_MODULE.to_owned() + SAFEPOINT_FUNCTIONS));
    let target = CodegenTarget::new(OPTIONS, CodeDestination::Memory, NO_HOST).unwrap();
    let (sources, mut data) = (Sources::default(), DataLayout::default());
    let (codegen, mut image) = CodegenContext::new(&program, &sources, &unit, &target, &mut data);
    codegen.compile_unit(&mut image, &mut CompileBuffers::default()).unwrap();

    let roots: Vec<Vec<Rep>> =
        image.functions.iter().map(|info| info.roots.iter().map(|root| root.rep).collect()).collect();
    assert_eq!(roots, [vec![Rep::Ref], vec![Rep::Ref], vec![], vec![]]);
}

/// Only a reference that is stored in an existing object needs a barrier.
#[test]
fn write_barriers_match_the_snapshot() {
    let functions = "
function store_reference -> Node open
block0(v0: Node, v1: Node):
    store .next v0, v1 of Node
    return v0

function store_number -> Node open
block0(v0: Node, v1: number):
    store .next v0, v1 of Node
    return v0

function store_in_new_object -> Node open
block0(v0: number):
    v1: Node = new Node v0
    store .next v1, v1 of Node
    return v1
";
    assert_snapshot!("write_barrier", compile_to_clif(&(NODE_MODULE.to_owned() + functions)).unwrap());
}

#[test]
fn a_library_function_cannot_allocate() {
    let library = NODE_MODULE.replace("module program", "module library") + SAFEPOINT_FUNCTIONS;
    assert!(matches!(compile_to_clif(&library), Err(CodegenError::NeedsRuntime(name)) if name == "allocate"));
}
