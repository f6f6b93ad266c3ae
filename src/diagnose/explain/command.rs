//! The runner's own command for a cause. It is given only once it has been seen to show the failure.

use crate::diagnose::diagnoser::Diagnoser;
use crate::model::diagnosis::ProvenCause;

/// A trigger that fails only now and then gets so many tries.
const MOST_TRIES: usize = 3;
/// Shorter words turn up in any output.
const SHORTEST_WORD: usize = 3;

impl Diagnoser<'_> {
    pub(in crate::diagnose) fn find_runner_command(&mut self, proven: &mut ProvenCause) {
        let proof = &proven.proof;
        let Some(command) = self.executor.runner_command(&proof.trigger) else { return };
        let tries = if proof.with_trigger.passes == 0 { 1 } else { MOST_TRIES };
        // A polluter that fails itself also fails the command, and may do so in much the same words.
        let must_be_exact = !proof.failed_first.is_empty();
        let shows_failure =
            |output: String| output.contains(&proof.message) || (!must_be_exact && mentions(&output, &proof.message));
        let is_seen_to_fail = proven.runner_command.is_some()
            || (0..tries).any(|_| self.executor.output_if_it_fails(&command).is_some_and(shows_failure));
        proven.runner_command = is_seen_to_fail.then_some(command);
    }
}

/// Whether the output has most of the message's words. A command can fail for many reasons, and the values in a
/// message may differ from one failure to the next.
fn mentions(output: &str, message: &str) -> bool {
    let words = message.split(|character: char| !character.is_alphabetic());
    let (found, missing): (Vec<&str>, Vec<&str>) =
        words.filter(|word| word.len() >= SHORTEST_WORD).partition(|word| output.contains(word));
    !found.is_empty() && found.len() >= missing.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_fails_for_another_reason_does_not_show_the_failure() {
        let message = "AssertionError: assert 1041 == 1040";
        assert!(mentions("E   assert 2007 == 2006\ntest_a.py:3: AssertionError", message));
        assert!(!mentions("ERROR: file or directory not found: test_a.py", message));
        assert!(!mentions("no such file", "1 != 2"));
    }
}
