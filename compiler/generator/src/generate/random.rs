//! Random choices.

use fastrand::Rng;

pub trait RandomChoice {
    /// Returns true with a probability of `chance` percent.
    fn flip_percent(&mut self, chance: u32) -> bool;

    fn choose_from<T: Clone>(&mut self, choices: &[T]) -> T;

    fn choose_weighted<T: Clone>(&mut self, choices: &[(u32, T)]) -> T;
}

impl RandomChoice for Rng {
    fn flip_percent(&mut self, chance: u32) -> bool {
        self.u32(..100) < chance
    }

    fn choose_from<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.usize(..choices.len())].clone()
    }

    fn choose_weighted<T: Clone>(&mut self, choices: &[(u32, T)]) -> T {
        let mut remaining = self.u32(..choices.iter().map(|(weight, _)| weight).sum::<u32>());
        for (weight, choice) in choices {
            if remaining < *weight {
                return choice.clone();
            }
            remaining -= weight;
        }
        unreachable!("the random number is less than the sum of the weights")
    }
}
