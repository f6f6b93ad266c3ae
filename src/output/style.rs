//! How text is shown: what it means, and the colours and the language that the user wants.

use crate::model::{Lang, TestId, text};
use std::path::PathBuf;

/// What a piece of text means. The terminal's look or the workbench's theme turns that into a style.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Warning,
    Accent,
    Quiet,
    Strong,
}

/// A piece of text and its tone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Toned {
    pub tone: Tone,
    pub text: String,
}

impl Toned {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self { tone, text: text.into() }
    }
}

/// One labelled line of a card, such as "Owner" and a name.
pub struct Fact {
    pub label: &'static str,
    pub text: String,
}

impl Fact {
    /// The text may be untrusted. It is cleaned and put on one line.
    pub fn new(label: &'static str, text: &str) -> Self {
        Self { label, text: text::one_line(text) }
    }
}

/// The language of text for a terminal, and whether it is coloured.
#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub lang: Lang,
    pub colour: bool,
}

impl Look {
    pub fn paint(self, tone: Tone, text: &str) -> String {
        if !self.colour {
            return text.into();
        }
        let ansi_style = match tone {
            Tone::Good => "32",
            Tone::Bad => "1;31",
            Tone::Warning => "33",
            Tone::Accent => "36",
            Tone::Quiet => "2",
            Tone::Strong => "1",
        };
        format!("\x1b[{ansi_style}m{text}\x1b[0m")
    }

    pub fn show(self, toned: &Toned) -> String {
        self.paint(toned.tone, &toned.text)
    }

    /// Untrusted text, such as a test's ID, as a heading.
    pub fn heading(self, text: &str) -> String {
        self.paint(Tone::Strong, &text::one_line(text))
    }
}

/// What the command line tells the workbench when it opens it.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    /// Any folder in the repository.
    pub folder: PathBuf,
    pub store: Option<PathBuf>,
    /// The language that the user has asked for. Without one, the config or the locale decides.
    pub lang: Option<Lang>,
    /// A message for the first screen.
    pub greeting: Option<String>,
    /// The demo's test, which a hint line takes from its finding to its fix.
    pub tour: Option<TestId>,
    pub theme: Option<String>,
    pub ascii: bool,
}
