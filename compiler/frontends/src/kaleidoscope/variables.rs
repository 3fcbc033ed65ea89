//! The variables in scope. An inner variable shadows an outer one.

use rustc_hash::FxHashMap;

pub struct VariableScopes<'a, T> {
    visible: FxHashMap<&'a str, T>,
    /// Each bound name, with the variable that it shadowed.
    bound: Vec<(&'a str, Option<T>)>,
}

impl<'a, T: Copy> VariableScopes<'a, T> {
    pub fn new() -> Self {
        VariableScopes { visible: FxHashMap::default(), bound: Vec::new() }
    }

    pub fn find(&self, name: &str) -> Option<T> {
        self.visible.get(name).copied()
    }

    pub fn bind(&mut self, name: &'a str, variable: T) {
        self.bound.push((name, self.visible.insert(name, variable)));
    }

    /// Removes the `count` most recent bindings.
    pub fn unbind(&mut self, count: usize) {
        for (name, shadowed) in self.bound.drain(self.bound.len() - count..).rev() {
            match shadowed {
                Some(variable) => self.visible.insert(name, variable),
                None => self.visible.remove(name),
            };
        }
    }
}
