//! Listings of the code that a REPL has run.

use std::mem;

use brolga_codegen::{FunctionListing, ListingKind, list_compiled_functions};
use brolga_mir::{CompilationMode, FuncId, Program, Unit};

use super::optimizer::{OptimizedCode, with_shared_tables};
use super::{JitState, MAX_LISTABLE_FUNCTIONS, Session};
use crate::emit::{create_mir_listing, format_listing_text};
use crate::{Error, Phase};

/// Returns true if `qualified_name` is the function `name`, or a method of the class `name`.
fn matches_name(qualified_name: &str, name: &str) -> bool {
    qualified_name == name || qualified_name.split_once('.').is_some_and(|(class, _)| class == name)
}

/// Returns the functions that have the code of `name`: its own, or else those that have inlined it.
fn find_optimized_functions(program: &Program, name: &str) -> Vec<FuncId> {
    let is_match = |function: FuncId| matches_name(&program.functions[function].name, name);
    let has_own_code = |name: &str| program.bodies().any(|(id, _)| program.functions[id].name == name);
    let is_only_inlined = |callee: FuncId| is_match(callee) && !has_own_code(&program.functions[callee].name);
    let bodies = program.bodies();
    bodies
        .filter(|&(id, body)| is_match(id) || body.inlined.values().any(|call| is_only_inlined(call.callee)))
        .map(|it| it.0)
        .collect()
}

fn get_listing_kind(phase: Phase) -> Option<ListingKind> {
    match phase {
        Phase::Clif => Some(ListingKind::Clif),
        Phase::Asm => Some(ListingKind::Asm),
        _ => None,
    }
}

fn create_unit(functions: Vec<FuncId>) -> Unit {
    Unit { functions, entry: None, mode: CompilationMode::Interactive }
}

impl Session {
    /// Returns the functions of the last input that compiled.
    pub fn latest_functions(&self) -> Vec<FuncId> {
        self.latest.clone()
    }

    /// Returns the latest definition of the function `name`, or of each method of the class `name`.
    pub fn find_functions(&self, name: &str) -> Vec<FuncId> {
        let functions = &self.state.program.functions;
        let mut matches: Vec<FuncId> = Vec::new();
        for (id, function) in functions.iter().filter(|(_, function)| matches_name(&function.name, name)) {
            matches.retain(|&earlier| functions[earlier].name != function.name);
            matches.push(id);
        }
        matches
    }

    /// Returns the listing of the function or class `name`, or else of the last input. It is of the optimised code if
    /// the last input ran that. `phase` must be MIR, CLIF or assembly.
    pub fn format_listing(&mut self, phase: Phase, name: Option<&str>) -> Result<String, Error> {
        let optimized = self.list_optimized_code(phase, name)?;
        let unoptimized = match name {
            Some(_) if !optimized.is_empty() => Vec::new(),
            Some(name) => self.find_functions(name),
            None => self.latest_unoptimized.clone(),
        };
        let mut listings = self.list_unoptimized_code(phase, unoptimized)?;
        listings.extend(optimized);
        Ok(format_listing_text(phase, &listings))
    }

    fn list_optimized_code(
        &mut self,
        phase: Phase,
        name: Option<&str>,
    ) -> Result<Vec<FunctionListing>, Error> {
        let (JitState { program, jit, passes, .. }, mut listings) = (&mut self.state, Vec::new());
        for OptimizedCode { snapshot, layout, has_deferred_passes } in &mut self.latest_optimized {
            listings.extend(with_shared_tables(program, snapshot, |snapshot| {
                if mem::take(has_deferred_passes) {
                    passes.run_function_passes(&mut snapshot.program, &snapshot.unit);
                }
                let program = &snapshot.program;
                let selected = match name {
                    Some(name) => find_optimized_functions(program, name),
                    None => snapshot.unit.get_defined_functions(program),
                };
                let Some(kind) = get_listing_kind(phase) else {
                    return Ok::<_, Error>(create_mir_listing(program, &create_unit(selected)));
                };
                let mut functions = jit.recompile_snapshot(snapshot, layout, &self.sources)?;
                functions.retain(|compiled| selected.contains(&compiled.function));
                Ok(list_compiled_functions(program, &functions, jit.architecture(), kind))
            })?);
        }
        Ok(listings)
    }

    fn list_unoptimized_code(
        &mut self,
        phase: Phase,
        functions: Vec<FuncId>,
    ) -> Result<Vec<FunctionListing>, Error> {
        if functions.iter().any(|function| self.compiled[..self.discarded_count].contains(function)) {
            let message = format!("only the last {MAX_LISTABLE_FUNCTIONS} functions and inputs can be shown");
            return Err(Error::Unsupported(message));
        }
        let JitState { program, jit, .. } = &mut self.state;
        let entry = functions.iter().copied().find(|function| self.latest_entries.contains(function));
        let unit = Unit { entry, ..create_unit(functions) };
        let Some(kind) = get_listing_kind(phase) else { return Ok(create_mir_listing(program, &unit)) };
        let compiled = jit.recompile_unit(program, &self.sources, &unit)?;
        Ok(list_compiled_functions(program, &compiled, jit.architecture(), kind))
    }
}
