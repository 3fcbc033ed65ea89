//! Remarks on property accesses and calls that specialisation leaves generic.

use brolga_mir::Op;

use crate::hot_code::HotInst;
use crate::{Analysis, Finding, RemarkKind};

impl Analysis<'_> {
    pub(crate) fn find_generic_operations(&self) -> Vec<Finding> {
        let explain = |hot: &HotInst| {
            let (body, inst) = hot.resolve(self.optimized);
            let operation = match inst.op {
                Op::GetProperty(name)
                | Op::SetProperty(name)
                | Op::Lookup(name)
                | Op::LookupInClass(name) => {
                    format!("property '{}' is looked up by name at run time", self.optimized.text(name))
                }
                Op::Call => "the call is generic, with boxed arguments and a check of the callee".to_owned(),
                _ => return None,
            };
            let message = format!(
                "{operation}, because no fixed set of targets was selected for the {} classes or functions that reach it",
                body[inst.args[0]].ty.shapes().len()
            );
            let topic = (operation, Default::default());
            Some(Finding { inst: *hot, kind: RemarkKind::Generic, topic, message, cause: None })
        };
        self.hot_instructions.iter().filter_map(explain).collect()
    }
}
