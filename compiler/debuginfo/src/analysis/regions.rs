//! Builds the tree of a function's inlined calls and lexical blocks, with the code ranges and variables of each.
//!
//! A variable declared in the middle of a block starts a nested region, so it is neither listed nor shadows another
//! variable until its declaration has executed.

use std::cell::LazyCell;
use std::ops::Range;

use brolga_mir::{DebugLocation, FuncId, InlineId, ScopeId, VariableId};
use rustc_hash::FxHashMap;

use super::function::AnalyzedFunction;
use super::locations::VariableLocator;
use super::point_tree::PointTree;
use crate::description::ScopeRegion;

/// DWARF consumers recurse on nested regions. Beyond this limit, a scope's variables share the last region, where each
/// is optimised out until its declaration has executed.
const MAX_REGIONS_PER_SCOPE: usize = 64;

/// An inlined call (`None` for the function itself), a scope, and a stage: the number of the scope's declaration
/// offsets that have been passed.
type RegionKey = (Option<InlineId>, ScopeId, usize);

struct RegionNode {
    key: RegionKey,
    parent: Option<usize>,
    call: Option<(FuncId, DebugLocation)>,
    variables: Vec<VariableId>,
    /// The index of each program point in the region, with the current source offset in the region's frame.
    points: Vec<(usize, u32)>,
}

struct RegionTree<'a> {
    function: &'a AnalyzedFunction<'a>,
    variables: &'a FxHashMap<ScopeId, Vec<VariableId>>,
    /// For each scope, the source offsets at which further variables become visible.
    stages: FxHashMap<ScopeId, Vec<u32>>,
    nodes: Vec<RegionNode>,
    by_key: FxHashMap<RegionKey, usize>,
}

pub fn build_regions(
    function: &AnalyzedFunction,
    variables: &FxHashMap<ScopeId, Vec<VariableId>>,
    locator: &VariableLocator,
) -> Vec<ScopeRegion> {
    let mut tree = RegionTree {
        function,
        variables,
        stages: FxHashMap::default(),
        nodes: Vec::new(),
        by_key: FxHashMap::default(),
    };
    tree.get_or_create_node((None, function.program.functions[function.id].scope, 0));
    for (index, point) in function.points.iter().enumerate() {
        let Some(location) = function.get_point_location(point) else { continue };
        let (mut next, mut source_offset) = (Some(tree.get_node_at(location)), location.span.start);
        while let Some(node) = next.map(|next| &mut tree.nodes[next]) {
            node.points.push((index, source_offset));
            source_offset = node.call.map_or(source_offset, |(_, call)| call.span.start);
            next = node.parent;
        }
    }

    let mut regions: Vec<ScopeRegion> = Vec::new();
    let mut region_indices: Vec<usize> = Vec::new();
    // The node that created each region. Its descendants may share the region.
    let mut owners: Vec<&RegionNode> = Vec::new();
    for node in &tree.nodes {
        let parent = node.parent.map(|parent| region_indices[parent]);
        let can_share = |&region: &usize| {
            let RegionNode { key: (frame, scope, _), points, .. } = owners[region];
            let is_same_code =
                (*frame, *scope) == (node.key.0, node.key.1) && points.len() == node.points.len();
            node.call.is_none() && (node.variables.is_empty() || is_same_code)
        };
        let region = parent.filter(can_share).unwrap_or(regions.len());
        region_indices.push(region);
        if region == regions.len() {
            owners.push(node);
            regions.push(ScopeRegion {
                parent,
                call: node.call,
                code: tree.compute_code_ranges(node),
                variables: Vec::new(),
            });
        }
        let points = LazyCell::new(|| PointTree::new(function.points, &node.points));
        let locate = |&variable: &VariableId| locator.describe_variable((node.key.0, variable), &points);
        regions[region].variables.extend(node.variables.iter().map(locate));
    }
    regions
}

impl RegionTree<'_> {
    fn get_node_at(&mut self, location: DebugLocation) -> usize {
        let key = self.get_key_at(location.inlined, location.scope, location.span.start);
        self.get_or_create_node(key)
    }

    fn get_key_at(&mut self, frame: Option<InlineId>, scope: ScopeId, offset: u32) -> RegionKey {
        (frame, scope, self.get_stage_at(scope, offset))
    }

    fn get_stage_at(&mut self, scope: ScopeId, offset: u32) -> usize {
        let program = self.function.program;
        let stages = self.stages.entry(scope).or_insert_with(|| {
            let declared = self.variables.get(&scope).into_iter().flatten().map(|&id| &program.variables[id]);
            let mut offsets: Vec<u32> = declared
                .filter(|variable| !variable.is_parameter)
                .map(|variable| variable.visible_from)
                .collect();
            offsets.retain(|&offset| offset > program.scopes[scope].span.start);
            offsets.sort_unstable();
            offsets.dedup();
            offsets.truncate(MAX_REGIONS_PER_SCOPE);
            offsets
        });
        stages.partition_point(|&start| start <= offset)
    }

    /// Returns the index of the node for `key`. Creates it and its ancestors if they are missing.
    fn get_or_create_node(&mut self, key: RegionKey) -> usize {
        let mut missing = Vec::new();
        let mut next = Some(key);
        while let Some(key) = next.filter(|key| !self.by_key.contains_key(key)) {
            let call = self.get_inlined_call(key);
            missing.push((key, call));
            next = self.get_parent_key(key, call);
        }
        let mut parent = next.map(|key| self.by_key[&key]);
        for (key @ (_, scope, stage), call) in missing.into_iter().rev() {
            let program = self.function.program;
            let mut variables = self.variables.get(&scope).cloned().unwrap_or_default();
            variables.retain(|&id| {
                let variable = &program.variables[id];
                stage
                    == if variable.is_parameter { 0 } else { self.get_stage_at(scope, variable.visible_from) }
            });
            self.by_key.insert(key, self.nodes.len());
            self.nodes.push(RegionNode { key, parent, call, variables, points: Vec::new() });
            parent = Some(self.nodes.len() - 1);
        }
        self.by_key[&key]
    }

    fn get_inlined_call(&self, (frame, scope, stage): RegionKey) -> Option<(FuncId, DebugLocation)> {
        let is_outermost = stage == 0 && self.function.program.scopes[scope].parent.is_none();
        let inlined = &self.function.body.inlined[frame.filter(|_| is_outermost)?];
        Some((inlined.callee, self.function.get_visible_location(inlined.call)))
    }

    fn get_parent_key(
        &mut self,
        (frame, scope, stage): RegionKey,
        call: Option<(FuncId, DebugLocation)>,
    ) -> Option<RegionKey> {
        let program = self.function.program;
        let scope_data = &program.scopes[scope];
        match (stage, scope_data.parent, call) {
            (1.., ..) => Some((frame, scope, stage - 1)),
            (_, Some(outer), _) => Some(self.get_key_at(frame, outer, scope_data.span.start)),
            (_, _, Some((_, call))) => Some(self.get_key_at(call.inlined, call.scope, call.span.start)),
            _ => Some((None, program.functions[self.function.id].scope, 0)).filter(|root| root.1 != scope),
        }
    }

    fn compute_code_ranges(&self, node: &RegionNode) -> Vec<Range<u32>> {
        let points = self.function.points;
        if node.parent.is_none() {
            return Vec::from_iter(points.last().map(|last| 0..last.code.end));
        }
        let chunks = node.points.chunk_by(|a, b| a.0 + 1 == b.0);
        chunks.map(|chunk| points[chunk[0].0].code.start..points[chunk[chunk.len() - 1].0].code.end).collect()
    }
}
