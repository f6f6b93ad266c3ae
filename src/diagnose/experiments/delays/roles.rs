//! What a line of source seems to do. Its words decide, in whichever language, so this only ever ranks and suggests.

use regex::RegexSet;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Sleep,
    /// It starts a thread or a task.
    Spawn,
    /// It waits for a signal, or begins to listen for one.
    Wait,
    /// It tells another thread that it may go on.
    Signal,
    Lock,
    Check,
}

/// The first that matches a line gives its role.
const WORDS: [(Role, &str); 9] = [
    (Role::Sleep, r"(?i)sleep\w*\(|\bdelay\(|setTimeout|time\.After(Func)?\(|call_later"),
    (Role::Spawn, r"^\s*go |spawn|Thread\(|\.(start|Start|submit|execute|schedule|Go)\("),
    (Role::Spawn, r"create_task|ensure_future|gather\(|Async\("),
    (Role::Wait, r"(?i)(\.|_)a?wait\w*\(|\.join\(\)|\.recv|\.result\(|\bonce\(|\.listen\("),
    (Role::Wait, r"\bselect \{|(^|[=(,]|case|return)\s*<-"),
    (Role::Signal, r"(?i)\.(set|done|signal\w*|broadcast|countDown|notify\w*|set_result|complete|emit|release)\("),
    (Role::Signal, r"(?i)\.(send|put|offer|store)\(|\b(close|cancel)\(|<-"),
    (Role::Lock, r"(?i)(\b|_|un|r)lock|synchronized|\.acquire\(|mutex"),
    (Role::Check, r"^\s*(\} else )?(if|elif|while)\b"),
];

static PATTERNS: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(WORDS.map(|(_, pattern)| pattern)).expect("valid patterns"));

impl Role {
    pub fn of(code: &str) -> Option<Self> {
        PATTERNS.matches(code).iter().next().map(|position| WORDS[position].0)
    }

    /// Whether such a line shows that something else runs meanwhile.
    pub fn shows_concurrency(self) -> bool {
        matches!(self, Self::Sleep | Self::Spawn | Self::Wait)
    }
}

/// Whether a test's source sleeps, starts threads or waits for I/O.
pub fn suggests_a_race(source: &str) -> bool {
    source.lines().any(|code| Role::of(code).is_some_and(Role::shows_concurrency) || code.contains("await"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_direction_of_a_channel_tells_a_wait_from_a_signal() {
        for receive in ["\t<-done", "first := <-tabs", "case <-ctx.Done():", "return <-result"] {
            assert_eq!(Role::of(receive), Some(Role::Wait), "{receive}");
        }
        assert_eq!(Role::of("\tf.events <- event"), Some(Role::Signal));
    }

    #[test]
    fn a_class_that_is_named_after_listening_waits_for_nothing() {
        assert_eq!(Role::of("listener = new MessageListener(Message.class);"), None);
    }

    #[test]
    fn arithmetic_suggests_no_race() {
        assert!(!suggests_a_race("def test_total():\n    if cart.items:\n        assert ', '.join(names) == total"));
        assert!(suggests_a_race("def test_total():\n    worker.start()"));
    }
}
