//! The meet operation that both dataflow analyses use.

/// The dataflow meet: intersects `current` with `incoming`, both sorted. `None` represents an unreached block. Returns
/// true if `current` changed.
pub fn intersect_facts<T: Copy + Ord>(current: &mut Option<Vec<T>>, incoming: &[T]) -> bool {
    let Some(facts) = current else {
        *current = Some(incoming.to_vec());
        return true;
    };
    let count = facts.len();
    facts.retain(|fact| incoming.binary_search(fact).is_ok());
    facts.len() < count
}
