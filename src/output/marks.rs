//! The symbols that stand for results, so that no result is told by its colour alone.

use super::style::{Tone, Toned};
use crate::model::{Gate, Outcome, Severity, Signal, Verdict};
use std::fmt::Display;

#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub symbol: &'static str,
    pub tone: Tone,
}

impl Mark {
    pub const PASSED: Self = Self { symbol: "✓", tone: Tone::Good };
    pub const FAILED: Self = Self { symbol: "✗", tone: Tone::Bad };
    pub const FLAKY: Self = Self { symbol: "≈", tone: Tone::Bad };
    pub const UNKNOWN: Self = Self { symbol: "?", tone: Tone::Warning };
    pub const WARNING: Self = Self { symbol: "!", tone: Tone::Warning };

    /// The symbol followed by these words, in the mark's tone.
    pub fn with(self, words: impl Display) -> Toned {
        Toned::new(self.tone, format!("{} {words}", self.symbol))
    }
}

pub fn verdict(verdict: Verdict) -> Mark {
    match verdict {
        Verdict::Flaky => Mark::FLAKY,
        Verdict::RealFailure => Mark::FAILED,
        Verdict::Transient => Mark::PASSED,
        Verdict::Inconclusive => Mark::UNKNOWN,
    }
}

pub fn outcome(outcome: Outcome) -> Mark {
    if outcome == Outcome::Pass {
        Mark::PASSED
    } else if outcome.failed() {
        Mark::FAILED
    } else {
        Mark { symbol: "·", tone: Tone::Warning }
    }
}

pub fn signal(signal: Signal) -> Mark {
    match signal {
        Signal::StrongFlake => Mark::FLAKY,
        Signal::Scattered => Mark::UNKNOWN,
        Signal::Broken => Mark::FAILED,
        Signal::Environment | Signal::Infrastructure => Mark::WARNING,
        Signal::InputsChanged => Mark { symbol: "~", tone: Tone::Warning },
    }
}

pub fn gate(gate: Gate) -> Mark {
    match gate {
        Gate::Green => Mark::PASSED,
        Gate::Red => Mark::FAILED,
        Gate::Unknown => Mark::UNKNOWN,
    }
}

pub fn severity_tone(severity: Severity) -> Tone {
    match severity {
        Severity::Critical | Severity::High => Tone::Bad,
        Severity::Medium => Tone::Warning,
        Severity::Low => Tone::Accent,
        Severity::Info => Tone::Quiet,
    }
}

/// The ASCII character that stands for one of flakelab's own symbols. Any other character has none.
pub fn ascii(symbol: char) -> Option<char> {
    let replacement = match symbol {
        '✓' | '╭' | '╮' | '╰' | '╯' => '+',
        '✗' => 'x',
        '≈' => '~',
        '◌' => 'o',
        '▸' | '→' => '>',
        '▾' => 'v',
        '←' => '<',
        '↑' => '^',
        '↓' => 'v',
        '●' | '⠋' | '⠙' | '⠹' | '⠸' | '⠼' | '⠴' | '⠦' | '⠧' | '⠇' | '⠏' => '*',
        '─' | '–' | '·' => '-',
        '│' => '|',
        '…' | '▁' | '▂' => '.',
        '━' | '▃' | '▄' | '▅' => '=',
        '▆' | '▇' | '█' => '#',
        _ => return None,
    };
    Some(replacement)
}
