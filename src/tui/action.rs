//! The one table behind key dispatch, the footer and the help.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Findings,
    History,
    Campaigns,
    Quarantine,
    Runs,
}

impl Tab {
    pub const ALL: [Self; 5] = [Self::Findings, Self::History, Self::Campaigns, Self::Quarantine, Self::Runs];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Rerun,
    RerunWith,
    Output,
    Cancel,
    Pick,
    Mark,
    Scope,
    Suppress,
    Open,
    Import,
    Sort,
    Baseline,
    Hidden,
    Diagnose,
    Cause,
    Verify,
    Arm,
    Copy,
    Save,
    Quarantine,
    Renew,
    Pin,
    Filter,
    Go(Tab),
    NextTab,
    Down,
    Up,
    PageDown,
    PageUp,
    First,
    Last,
    Back,
    Help,
    Quit,
}

pub struct Binding {
    pub action: Action,
    pub keys: &'static [KeyCode],
    /// Its word in the footer, if it has a place there.
    pub hint: Option<&'static str>,
    pub help: &'static str,
}

const fn bind(action: Action, keys: &'static [KeyCode], hint: Option<&'static str>, help: &'static str) -> Binding {
    Binding { action, keys, hint, help }
}

use KeyCode::Char;

pub const BINDINGS: &[Binding] = &[
    bind(Action::Rerun, &[Char('r')], Some("rerun"), "Rerun the selected or marked tests; in Runs, run the suite"),
    bind(Action::Diagnose, &[Char('d')], Some("diagnose"), "Experiment on the test until its cause is found"),
    bind(Action::Cause, &[Char('D')], Some("cause"), "Show the test's diagnosis"),
    bind(Action::Verify, &[Char('v')], Some("verify"), "Replay the test's trigger, to prove a fix"),
    bind(Action::Arm, &[Char('V')], None, "Verify the test on every save, or stop"),
    bind(Action::Output, &[Char('o')], Some("output"), "Show the failure's output"),
    bind(Action::Open, &[KeyCode::Enter], Some("timeline"), "Open a timeline, a run's report, or the failure's output"),
    bind(Action::Cancel, &[Char('c')], Some("cancel"), "Cancel the campaign, the diagnosis or the run"),
    bind(Action::Quarantine, &[Char('x')], Some("quarantine"), "Add the test to the quarantine, or release it"),
    bind(Action::Renew, &[Char('n')], Some("renew"), "Renew the test's quarantine"),
    bind(Action::Pin, &[Char('p')], Some("pin"), "Pin the run as the baseline, or take its pin away"),
    bind(Action::Suppress, &[Char('s')], Some("suppress"), "Suppress the finding with a comment in its file"),
    bind(Action::Baseline, &[Char('b')], Some("baseline"), "Accept the listed findings, or the marked ones"),
    bind(Action::Hidden, &[Char('h')], Some("hidden"), "List hidden findings too, or stop"),
    bind(Action::Import, &[Char('i')], Some("import"), "Import a report, a folder or an archive"),
    bind(Action::Sort, &[Char('O')], Some("order"), "Sort History another way"),
    bind(Action::RerunWith, &[Char('R')], Some("options"), "Rerun with chosen options; in Runs, run what has changed"),
    bind(Action::Pick, &[Char('t')], Some("any test"), "Pick any test in the repository by fuzzy search"),
    bind(Action::Scope, &[Char('S')], Some("scope"), "Choose which lines are scanned"),
    bind(Action::Mark, &[Char(' ')], Some("mark"), "Mark or unmark the row; runs are compared with a marked run"),
    bind(
        Action::Filter,
        &[Char('/')],
        Some("filter"),
        "Filter the list; History also takes signal:, branch: and age:7d",
    ),
    bind(Action::Copy, &[Char('C')], None, "Copy the open page, or the test's ID"),
    bind(Action::Save, &[Char('w')], None, "Save the open page to a file; a diagnosis as a bug report"),
    bind(Action::Go(Tab::Findings), &[Char('1')], None, "Go to Findings"),
    bind(Action::Go(Tab::History), &[Char('2')], None, "Go to History"),
    bind(Action::Go(Tab::Campaigns), &[Char('3')], None, "Go to Campaigns"),
    bind(Action::Go(Tab::Quarantine), &[Char('4')], None, "Go to Quarantine"),
    bind(Action::Go(Tab::Runs), &[Char('5')], None, "Go to Runs"),
    bind(Action::NextTab, &[KeyCode::Tab], None, "Go to the next tab"),
    bind(Action::Down, &[Char('j'), KeyCode::Down], None, "Move down"),
    bind(Action::Up, &[Char('k'), KeyCode::Up], None, "Move up"),
    bind(Action::PageDown, &[KeyCode::PageDown], None, "Move a page down"),
    bind(Action::PageUp, &[KeyCode::PageUp], None, "Move a page up"),
    bind(Action::First, &[Char('g'), KeyCode::Home], None, "Move to the top"),
    bind(Action::Last, &[Char('G'), KeyCode::End], None, "Move to the bottom"),
    bind(Action::Back, &[KeyCode::Esc], None, "Go back, or clear the filter and marks"),
    bind(Action::Help, &[Char('?')], Some("help"), "Show this help"),
    bind(Action::Quit, &[Char('q')], Some("quit"), "Quit"),
];

impl Action {
    pub fn of(key: KeyEvent) -> Option<Self> {
        let plain = !key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT);
        BINDINGS.iter().find(|binding| plain && binding.keys.contains(&key.code)).map(|binding| binding.action)
    }

    /// Where a movement leads from `at`, among `count` rows of which `page` are on screen.
    pub fn moved(self, at: usize, count: usize, page: usize) -> Option<usize> {
        let to = match self {
            Self::Down => at + 1,
            Self::Up => at.saturating_sub(1),
            Self::PageDown => at + page,
            Self::PageUp => at.saturating_sub(page),
            Self::First => 0,
            Self::Last => usize::MAX,
            _ => return None,
        };
        Some(to.min(count.saturating_sub(1)))
    }
}

pub fn key_name(key: KeyCode) -> String {
    match key {
        KeyCode::Enter => "Enter".into(),
        KeyCode::PageUp => "PgUp".into(),
        KeyCode::PageDown => "PgDn".into(),
        key => key.to_string(),
    }
}

impl Binding {
    pub fn key_names(&self) -> String {
        self.keys.iter().map(|&key| key_name(key)).collect::<Vec<_>>().join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_key() {
        let table: String =
            BINDINGS.iter().map(|binding| format!("| {} | {} |\n", binding.key_names(), binding.help)).collect();
        assert!(include_str!("../../docs/workbench.md").contains(&table), "docs/workbench.md should have:\n{table}");
    }

    #[test]
    fn every_key_does_what_its_row_says() {
        for binding in BINDINGS {
            assert!(binding.keys.iter().all(|&key| Action::of(key.into()) == Some(binding.action)), "{}", binding.help);
        }
    }
}
