//! Suggests corrections for misspelt names.

use std::cell::Cell;

/// Longer names get no suggestion, because edit distance takes quadratic time.
const MAX_NAME_LENGTH: usize = 100;
/// The total number of comparisons after which suggestions stop. Without it, a file with many undefined names would
/// take quadratic time.
const MAX_CANDIDATES: usize = 300_000;

#[derive(Default)]
pub struct SpellChecker {
    compared_count: Cell<usize>,
}

impl SpellChecker {
    /// Returns a sentence that suggests the candidate closest to `name`, or an empty string.
    pub fn suggest_name<'a>(&self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
        self.find_similar_name(name, candidates)
            .map_or_else(String::new, |similar| format!(" Did you mean '{similar}'?"))
    }

    /// Returns the candidate closest to `name`, if a misspelling can explain their difference.
    pub fn find_similar_name<'a>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Option<&'a str> {
        if name.len() > MAX_NAME_LENGTH || self.compared_count.get() > MAX_CANDIDATES {
            return None;
        }
        let (max_distance, lowercase_name) =
            (name.len().div_ceil(4).min(name.len() / 2), name.to_lowercase());
        let candidates = candidates.into_iter().inspect(|_| self.compared_count.update(|count| count + 1));
        let similar_length =
            candidates.filter(|&it| it != name && it.len().abs_diff(name.len()) <= max_distance);
        let distances = similar_length
            .map(|candidate| (strsim::osa_distance(&lowercase_name, &candidate.to_lowercase()), candidate));
        let best = (distances.filter(|(distance, _)| *distance <= max_distance)).min_by_key(
            |&(distance, candidate)| (distance, strsim::osa_distance(name, candidate), candidate),
        );
        best.map(|(_, candidate)| candidate)
    }
}
