//! A faster way to run attempts must show that it is not the cause of what it reports.
//!
//! It is proven once it passes, or once it fails in a way that the plain way has failed too. Until then its
//! failures are held back. If it only ever fails where the plain way passes, they are set aside and it is
//! not used again.

use super::worker::Finished;
use crate::model::Outcome;

const MOST_HELD: usize = 3;

#[derive(Default)]
pub struct Shortcut {
    proven: bool,
    refused: bool,
    held: Vec<Finished>,
    /// The kinds of result that the plain way has given.
    plain: Vec<(Outcome, Option<String>)>,
    /// The plain way has passed since the last result was held.
    due: bool,
}

fn kind(finished: &Finished) -> (Outcome, Option<String>) {
    (finished.attempt.outcome, finished.attempt.signature().map(String::from))
}

impl Shortcut {
    pub fn refused() -> Self {
        Self { refused: true, ..Self::default() }
    }

    /// Gives it up for good, and returns how many results go with it.
    pub fn refuse(&mut self) -> usize {
        self.refused = true;
        self.held.drain(..).count()
    }

    pub fn is_proven(&self) -> bool {
        self.proven && !self.refused
    }

    pub fn is_refused(&self) -> bool {
        self.refused
    }

    pub fn held(&self) -> u32 {
        self.held.len() as u32
    }

    /// Whether the next attempt should take it.
    pub fn is_next(&self) -> bool {
        !self.refused && (self.proven || self.held.is_empty() || self.due)
    }

    /// Whether it has failed often enough, beside plain passes, to be the cause.
    pub fn is_discredited(&self) -> bool {
        self.held.len() >= MOST_HELD
    }

    /// Takes a result, and returns those that count from now on.
    pub fn admit(&mut self, finished: Finished, took_it: bool) -> Vec<Finished> {
        let kind = kind(&finished);
        if took_it {
            self.proven |= kind.0 == Outcome::Pass || self.plain.contains(&kind);
        } else if !self.proven && !self.refused {
            self.proven = self.held.iter().any(|held| self::kind(held) == kind);
            self.due |= kind.0 == Outcome::Pass;
            if !self.plain.contains(&kind) {
                self.plain.push(kind);
            }
        }
        if took_it && !self.proven {
            self.due = false;
            self.held.push(finished);
            return Vec::new();
        }
        let released = if self.proven { std::mem::take(&mut self.held) } else { Vec::new() };
        released.into_iter().chain([finished]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Outcome::{Fail, Pass, Timeout};

    /// Runs `count` attempts whose outcomes depend on the way taken, and returns those that counted.
    fn counted(count: usize, mut outcome: impl FnMut(bool) -> Outcome) -> (Vec<Outcome>, Shortcut) {
        let (mut shortcut, mut counted) = (Shortcut::default(), Vec::new());
        for _ in 0..count {
            let took_it = shortcut.is_next();
            counted.extend(
                shortcut.admit(Finished::sample(outcome(took_it)), took_it).iter().map(|it| it.attempt.outcome),
            );
            if shortcut.is_discredited() {
                shortcut.refuse();
            }
        }
        (counted, shortcut)
    }

    #[test]
    fn a_shortcut_that_breaks_the_test_invents_no_flake() {
        let (counted, shortcut) = counted(10, |took_it| if took_it { Fail } else { Pass });
        assert_eq!(counted, [Pass; 7]);
        assert!(shortcut.is_refused());
    }

    #[test]
    fn a_real_failure_that_came_first_is_not_lost() {
        let mut outcomes = [Fail, Pass, Pass].into_iter();
        assert_eq!(counted(3, |_| outcomes.next().unwrap()).0, [Pass, Fail, Pass]);
    }

    #[test]
    fn only_the_same_failure_vouches_for_it() {
        assert_eq!(counted(4, |_| Fail).0, [Fail; 4]);
        assert_eq!(counted(4, |took_it| if took_it { Timeout } else { Fail }).0, [Fail; 3]);
    }
}
