//! Results as people and programs read them. Builds text, and prints nothing.

pub mod cards;
mod catalog;
pub mod compare;
pub mod dashboard;
pub mod diagnosis;
pub mod findings;
pub mod github;
pub mod history;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod phrases;
pub mod plain;
pub mod quarantine;
pub mod rules;
pub mod runs;
mod verdict;

use crate::model::Lang;

/// How text for a terminal is dressed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub lang: Lang,
    pub colour: bool,
}

/// What a piece of text means, which the terminal's look or the workbench's theme turns into a style.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Warning,
    Accent,
    Quiet,
    Strong,
}

impl Look {
    pub fn paint(self, tone: Tone, text: &str) -> String {
        let code = match tone {
            Tone::Good => "32",
            Tone::Bad => "1;31",
            Tone::Warning => "33",
            Tone::Accent => "36",
            Tone::Quiet => "2",
            Tone::Strong => "1",
        };
        if self.colour { format!("\x1b[{code}m{text}\x1b[0m") } else { text.into() }
    }
}

/// How the workbench was asked to open.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    pub lang: Lang,
    pub greeting: Option<String>,
    pub theme: Option<String>,
    pub ascii: bool,
}

/// What stands for one of our own marks where there is only ASCII.
pub fn ascii(mark: char) -> Option<char> {
    const MARKS: [(&str, char); 14] = [
        ("✓", '+'),
        ("✗", 'x'),
        ("≈", '~'),
        ("◌", 'o'),
        ("▸→", '>'),
        ("←", '<'),
        ("↑", '^'),
        ("↓", 'v'),
        ("●⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", '*'),
        ("─–·", '-'),
        ("━▃▄▅", '='),
        ("│", '|'),
        ("╭╮╰╯", '+'),
        ("…▁▂", '.'),
    ];
    MARKS.iter().find(|(marks, _)| marks.contains(mark)).map(|it| it.1).or("▆▇█".contains(mark).then_some('#'))
}
