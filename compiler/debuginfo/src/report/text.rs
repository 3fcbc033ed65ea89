//! Formats a report as text.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use super::model::{
    DebugReport, FunctionReport, InlinedCallReport, LineReport, LocationReport, ScopeReport, VariableReport,
};

impl Display for DebugReport {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.globals.iter().try_for_each(|global| global.write_text(out, "", "global"))?;
        for (index, function) in self.functions.iter().enumerate() {
            let separator = if index == 0 && self.globals.is_empty() { "" } else { "\n" };
            write!(out, "{separator}{function}")?;
        }
        Ok(())
    }
}

impl Display for FunctionReport {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "function {}, {} bytes\n  lines", self.name, self.size)?;
        for LineReport { offset, span, statement, prologue_end } in &self.lines {
            let flags = [(statement, "  statement"), (prologue_end, "  prologue end")];
            let flags: String =
                flags.into_iter().filter_map(|(&is_set, name)| is_set.then_some(name)).collect();
            writeln!(out, "    {offset:4x}  {span}{flags}")?;
        }
        let mut children = vec![Vec::new(); self.scopes.len()];
        for (index, scope) in self.scopes.iter().enumerate().rev() {
            scope.parent.into_iter().for_each(|parent| children[parent].push(index));
        }
        let mut pending = vec![(0, 0)];
        while let Some((index, depth)) = pending.pop() {
            self.scopes[index].write_text(out, &"  ".repeat(depth))?;
            pending.extend(children[index].iter().map(|&child| (child, depth + 1)));
        }
        Ok(())
    }
}

impl ScopeReport {
    fn write_text(&self, out: &mut Formatter, indent: &str) -> fmt::Result {
        let ranges = self.ranges.iter().map(format_range).collect::<Vec<_>>().join(", ");
        match (&self.inlined, self.parent) {
            (Some(InlinedCallReport { function, call }), _) => {
                writeln!(out, "{indent}inlined {function}, called at {call}: {ranges}")?;
            }
            (None, Some(_)) => writeln!(out, "{indent}block: {ranges}")?,
            (None, None) => {}
        }
        let role = |variable: &VariableReport| if variable.parameter { "parameter" } else { "variable" };
        self.variables
            .iter()
            .try_for_each(|variable| variable.write_text(out, &format!("{indent}  "), role(variable)))
    }
}

impl VariableReport {
    fn write_text(&self, out: &mut Formatter, indent: &str, role: &str) -> fmt::Result {
        write!(out, "{indent}{role} {}: {}", self.name, self.r#type)?;
        for LocationReport { range, text, .. } in &self.locations {
            match range {
                Some(range) => write!(out, "\n{indent}  {:<10} {text}", format_range(range))?,
                None => write!(out, " at {text}")?,
            }
        }
        writeln!(out, "{}", if self.locations.is_empty() { ", optimised out" } else { "" })
    }
}

fn format_range(range: &Range<u32>) -> String {
    format!("{:x}..{:x}", range.start, range.end)
}
