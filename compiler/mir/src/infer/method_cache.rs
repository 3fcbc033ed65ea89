//! Cached method resolution for sets of receivers.

use std::mem;
use std::rc::Rc;

use brolga_abi::layout::Shape;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::global_types::Dependent;
use super::methods::Method;
use crate::ir::*;

/// Each method, with the instances or classes that resolve to it.
pub(super) type ReceiversByMethod = Rc<[(FuncId, Type)]>;

/// The methods found, and whether the search may fail.
pub(super) type MethodSearch = (SmallVec<[Method; 1]>, bool);

/// Valid until a class that has been searched gains a superclass, which is rare.
#[derive(Default)]
pub(super) struct MethodCache {
    pub by_receivers: FxHashMap<(Type, StringId), ReceiversByMethod>,
    pub by_shape: FxHashMap<(Shape, StringId), MethodSearch>,
    dependents: Vec<Dependent>,
}

impl MethodCache {
    /// Clears the cache, and returns its dependents.
    pub fn invalidate(&mut self) -> Vec<Dependent> {
        mem::take(self).dependents
    }

    pub fn add_dependent(&mut self, dependent: Dependent) {
        if self.dependents.last() != Some(&dependent) {
            self.dependents.push(dependent);
        }
    }
}
