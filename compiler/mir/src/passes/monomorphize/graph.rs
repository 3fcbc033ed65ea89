//! The points-to graph. A node is a set of variables and fields between which values flow, in either direction.

use std::hash::{Hash, Hasher};
use std::mem;

use brolga_abi::layout::ObjectKind;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::ir::*;

/// Structures that differ only below this many fields count as equal.
const MAX_STRUCTURE_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(u32);
entity_impl!(Node);

#[derive(Default)]
struct NodeData {
    ty: Type,
    /// Sorted by field.
    fields: SmallVec<[(Field, Node); 2]>,
}

/// A union-find structure. Only the representative of a set has data.
#[derive(Default)]
pub struct Graph {
    parents: PrimaryMap<Node, Node>,
    data: PrimaryMap<Node, NodeData>,
    /// The steps taken so far that were not constant-time.
    pub work: usize,
}

impl Graph {
    /// Creates `count` consecutive nodes, and returns the first.
    pub fn create_nodes(&mut self, count: usize) -> Node {
        let first = self.parents.next_key();
        for _ in 0..count {
            self.parents.push(self.data.push(NodeData::default()));
        }
        first
    }

    pub fn find(&self, mut node: Node) -> Node {
        while self.parents[node] != node {
            node = self.parents[node];
        }
        node
    }

    fn find_and_compress(&mut self, mut node: Node) -> Node {
        let root = self.find(node);
        while node != root {
            node = mem::replace(&mut self.parents[node], root);
        }
        root
    }

    /// Makes [`Graph::find`] constant-time until the next unification.
    pub fn compress_paths(&mut self) {
        (0..self.parents.len()).for_each(|index| _ = self.find_and_compress(Node::new(index)));
    }

    pub fn get_type(&self, node: Node) -> &Type {
        &self.data[self.find(node)].ty
    }

    pub fn add_type(&mut self, node: Node, ty: &Type) {
        let root = self.find_and_compress(node);
        if self.data[root].ty.union_with(ty) {
            self.work += self.data[root].ty.shapes().len() / 16;
        }
    }

    pub fn get_field(&self, object: Node, field: Field) -> Option<Node> {
        let fields = &self.data[self.find(object)].fields;
        fields.binary_search_by_key(&field, |edge| edge.0).ok().map(|index| self.find(fields[index].1))
    }

    pub fn get_or_create_field(&mut self, object: Node, field: Field) -> Node {
        self.get_field(object, field).unwrap_or_else(|| {
            let contents = self.create_nodes(1);
            self.link_field(object, field, contents);
            contents
        })
    }

    /// Unifies `contents` with the field of `object`.
    pub fn unify_field(&mut self, object: Node, field: Field, contents: Node) {
        if let Some(existing) = self.link_field(object, field, contents) {
            self.unify(existing, contents);
        }
    }

    /// Adds an edge to `contents`, unless `object` has one for `field`. Returns the target of that one.
    fn link_field(&mut self, object: Node, field: Field, contents: Node) -> Option<Node> {
        let root = self.find_and_compress(object);
        let fields = &mut self.data[root].fields;
        let position = fields.binary_search_by_key(&field, |edge| edge.0);
        position.map_err(|index| fields.insert(index, (field, contents))).ok().map(|index| fields[index].1)
    }

    pub fn unify(&mut self, first: Node, second: Node) {
        let mut pending: SmallVec<[(Node, Node); 8]> = SmallVec::from_slice(&[(first, second)]);
        while let Some((first, second)) = pending.pop() {
            let (first, second) = (self.find_and_compress(first), self.find_and_compress(second));
            if first == second {
                continue;
            }
            let (root, merged) = if first.0 < second.0 { (first, second) } else { (second, first) };
            self.parents[merged] = root;
            let NodeData { ty, fields } = mem::take(&mut self.data[merged]);
            self.add_type(root, &ty);
            self.work += fields.len();
            for (field, contents) in fields {
                pending.extend(self.link_field(root, field, contents).map(|existing| (existing, contents)));
            }
        }
    }

    /// Returns a hash for each representative, which is equal for nodes whose types and fields are alike at every
    /// depth. It is zero for a node that holds no value.
    pub fn hash_structures(&self) -> SecondaryMap<Node, u64> {
        let mut hashes = SecondaryMap::with_capacity(self.data.len());
        let mut parents = Vec::new();
        for (node, data) in self.data.iter().filter(|(_, data)| !data.ty.is_never()) {
            hashes[node] = hash_type(&data.ty);
            parents.extend((!data.fields.is_empty()).then_some((node, hashes[node])));
        }
        for _ in 0..MAX_STRUCTURE_DEPTH {
            let hash_fields = |&(node, type_hash): &(Node, u64)| {
                let fields = self.data[node].fields.iter().map(|&(field, it)| (field, hashes[self.find(it)]));
                let stored = fields.filter(|&(_, contents)| contents != 0);
                stored.fold(type_hash, |hash, field| compute_hash((hash, field)))
            };
            let next: Vec<u64> = parents.iter().map(hash_fields).collect();
            parents.iter().zip(next).for_each(|(&(node, _), hash)| hashes[node] = hash);
        }
        hashes
    }
}

/// Returns true if all the shapes of `kind` behave alike, so that only their contents distinguish them.
pub fn is_structural(kind: ObjectKind) -> bool {
    matches!(kind, ObjectKind::List | ObjectKind::Dict | ObjectKind::Array | ObjectKind::Cell)
}

/// Returns the values of `ty` that are not objects or nil, with the two booleans as one.
pub fn get_primitives(ty: &Type) -> [bool; 3] {
    [Type::NUMBER, Type::STRING, Type::BOOL].map(|primitive| ty.overlaps(&primitive))
}

/// Ignores nil, as a test for it is too cheap to justify a clone.
fn hash_type(ty: &Type) -> u64 {
    let (mut kinds, mut hash) = (0_u32, compute_hash(get_primitives(ty)));
    for &shape in ty.shapes() {
        kinds |= 1 << shape.kind() as u32;
        if !is_structural(shape.kind()) {
            hash = compute_hash((hash, shape));
        }
    }
    compute_hash((hash, kinds))
}

/// Never returns zero. A collision only makes two clones or variants one.
pub fn compute_hash(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::with_seed(1);
    value.hash(&mut hasher);
    hasher.finish().max(1)
}
