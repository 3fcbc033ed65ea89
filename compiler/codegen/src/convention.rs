//! Calling conventions: the representation of each parameter and result, and whether a call may collect garbage.

use brolga_abi::layout::Rep;
use brolga_mir::call_graph::CallGraph;
use brolga_mir::{Constant, FuncId, Function, Linkage, Op, Program, Safepoint};
use cranelift_codegen::ir::{self, AbiParam, Signature, types};
use cranelift_codegen::isa::CallConv;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Debug)]
pub struct CallingConvention {
    /// `None` for a parameter that is not passed, because it is unused or constant.
    pub parameters: SmallVec<[Option<Rep>; 8]>,
    /// `None` if the result is a constant.
    pub result: Option<Rep>,
    pub may_collect: bool,
}

impl CallingConvention {
    fn compute(function: &Function, may_collect: bool) -> CallingConvention {
        let declared = function.parameters.iter();
        let (parameters, result) = match function.linkage {
            Linkage::Dynamic => {
                return CallingConvention { may_collect, ..CallingConvention::for_closure(declared.len()) };
            }
            Linkage::Open | Linkage::Exported => {
                (declared.map(|ty| Some(ty.rep())).collect(), Some(function.result.rep()))
            }
            Linkage::Internal => {
                let is_variable = |ty| Constant::from_singleton_type(ty).is_none();
                let passed = declared.zip(find_used_parameters(function));
                (
                    passed.map(|(ty, is_used)| (is_used && is_variable(ty)).then(|| ty.rep())).collect(),
                    is_variable(&function.result).then(|| function.result.rep()),
                )
            }
        };
        CallingConvention { parameters, result, may_collect }
    }

    /// Returns the convention of an indirect call through a closure. `count` includes the implicit parameters.
    pub fn for_closure(count: usize) -> CallingConvention {
        let parameters = (0..count).map(|index| Some(if index == 0 { Rep::Ref } else { Rep::Boxed }));
        CallingConvention { parameters: parameters.collect(), result: Some(Rep::Boxed), may_collect: true }
    }

    pub fn to_signature(&self) -> Signature {
        create_signature(CallConv::SystemV, self.parameters.iter().flatten().copied(), self.result)
    }
}

fn find_used_parameters(function: &Function) -> Vec<bool> {
    let body = function.body();
    let mut used = vec![false; function.parameters.len()];
    for inst in body.insts.values().filter(|inst| !inst.op.is_debug_marker()) {
        // A canonical body numbers its parameters first.
        for arg in &inst.args {
            if let Some(is_used) = used.get_mut(arg.as_u32() as usize) {
                *is_used = true;
            }
        }
    }
    used
}

/// The conventions of the functions of one unit.
#[derive(Default)]
pub struct CallingConventions(FxHashMap<FuncId, CallingConvention>);

impl CallingConventions {
    pub fn compute(program: &Program, graph: &CallGraph) -> CallingConventions {
        let mut conventions = CallingConventions(FxHashMap::default());
        for scc in &graph.sccs {
            let scc_may_collect = scc.iter().any(|&function| {
                let body = program.functions[function].body();
                let mut external_callees =
                    graph.callees(function).filter(|&callee| !graph.is_recursive(function, callee));
                body.insts.values().any(|inst| may_collect(&inst.op))
                    || external_callees.any(|callee| conventions.may_collect(callee))
            });
            let scc_conventions = scc.iter().map(|&function| {
                (function, CallingConvention::compute(&program.functions[function], scc_may_collect))
            });
            conventions.0.extend(scc_conventions);
        }
        conventions
    }

    pub fn get(&self, program: &Program, function: FuncId) -> CallingConvention {
        self.0
            .get(&function)
            .cloned()
            .unwrap_or_else(|| CallingConvention::compute(&program.functions[function], true))
    }

    pub fn may_collect(&self, function: FuncId) -> bool {
        self.0.get(&function).is_none_or(|convention| convention.may_collect)
    }
}

pub fn get_clif_type(rep: Rep) -> ir::Type {
    match rep {
        Rep::Boxed | Rep::Ref | Rep::Int64 => types::I64,
        Rep::Number => types::F64,
        Rep::Int => types::I32,
        Rep::Bool => types::I8,
        Rep::Vector => types::F64X2,
    }
}

pub fn create_signature(
    call_conv: CallConv,
    parameters: impl IntoIterator<Item = Rep>,
    result: Option<Rep>,
) -> Signature {
    // Rust and C expect a bool argument to be zero-extended.
    let to_abi_param = |rep| {
        let parameter = AbiParam::new(get_clif_type(rep));
        if rep == Rep::Bool { parameter.uext() } else { parameter }
    };
    Signature {
        params: parameters.into_iter().map(to_abi_param).collect(),
        returns: result.into_iter().map(|rep| AbiParam::new(get_clif_type(rep))).collect(),
        call_conv,
    }
}

/// Returns true if `op` may collect garbage. Returns false for a direct call, where it depends on the callee.
fn may_collect(op: &Op) -> bool {
    matches!(op.properties().safepoint, Safepoint::Rarely | Safepoint::Always)
}
