//! The one table behind key dispatch, the footer and the help.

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
    Compare,
    Edit,
    Theme,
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
    /// In `app.yml`.
    pub name: Word,
    pub keys: &'static [Word],
    /// Its word in the footer, if it has a place there.
    pub hint: Word,
    pub help: Word,
}

type Word = &'static str;

const fn bind(action: Action, name: Word, keys: &'static [Word], hint: Word, help: Word) -> Binding {
    Binding { action, name, keys, hint, help }
}

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = &[
    bind(Action::Rerun, "rerun", &["r"], "rerun", "Rerun the selected or marked tests; in Runs, run the suite"),
    bind(Action::Diagnose, "diagnose", &["d"], "diagnose", "Experiment on the test until its cause is found"),
    bind(Action::Cause, "cause", &["D"], "cause", "Show the test's diagnosis"),
    bind(Action::Verify, "verify", &["v"], "verify", "Replay the test's trigger, to prove a fix"),
    bind(Action::Arm, "arm", &["V"], "", "Verify the test on every save, or stop"),
    bind(Action::Output, "output", &["o"], "output", "Show the failure's output"),
    bind(Action::Compare, "compare", &["="], "", "Compare the failure's output with a pass's"),
    bind(Action::Open, "open", &["Enter"], "timeline", "Open a timeline, a run's report, or the failure's output"),
    bind(Action::Cancel, "cancel", &["c"], "cancel", "Cancel the campaign, the diagnosis or the run"),
    bind(Action::Edit, "edit", &["e"], "edit", "Open your editor at the line"),
    bind(Action::Suppress, "suppress", &["s"], "suppress", "Suppress the finding with a comment in its file"),
    bind(Action::Baseline, "baseline", &["b"], "baseline", "Accept the listed findings, or the marked ones"),
    bind(Action::Quarantine, "quarantine", &["x"], "quarantine", "Add the test to the quarantine, or release it"),
    bind(Action::Renew, "renew", &["n"], "renew", "Renew the test's quarantine"),
    bind(Action::Pin, "pin", &["p"], "pin", "Pin the run as the baseline, or take its pin away"),
    bind(Action::Hidden, "hidden", &["h"], "hidden", "List hidden findings too, or stop"),
    bind(Action::Import, "import", &["i"], "import", "Import a report, a folder or an archive"),
    bind(Action::Sort, "order", &["O"], "order", "Sort History another way"),
    bind(Action::RerunWith, "options", &["R"], "options", "Rerun with chosen options; in Runs, run what has changed"),
    bind(Action::Pick, "pick", &["t"], "any test", "Pick any test in the repository by fuzzy search"),
    bind(Action::Scope, "scope", &["S"], "scope", "Choose which lines are scanned"),
    bind(Action::Mark, "mark", &["Space"], "mark", "Mark or unmark the row; runs are compared with a marked run"),
    bind(Action::Filter, "filter", &["/"], "filter", "Filter or search; History also takes signal:, branch: and age:7d"),
    bind(Action::Copy, "copy", &["C"], "", "Copy the open page, or the test's ID"),
    bind(Action::Save, "save", &["w"], "", "Save the open page to a file; a diagnosis as a bug report"),
    bind(Action::Theme, "theme", &["T"], "", "Switch the theme"),
    bind(Action::Go(Tab::Findings), "findings-tab", &["1"], "", "Go to Findings"),
    bind(Action::Go(Tab::History), "history-tab", &["2"], "", "Go to History"),
    bind(Action::Go(Tab::Campaigns), "campaigns-tab", &["3"], "", "Go to Campaigns"),
    bind(Action::Go(Tab::Quarantine), "quarantine-tab", &["4"], "", "Go to Quarantine"),
    bind(Action::Go(Tab::Runs), "runs-tab", &["5"], "", "Go to Runs"),
    bind(Action::NextTab, "next-tab", &["Tab"], "", "Go to the next tab"),
    bind(Action::Down, "down", &["j", "Down"], "", "Move down"),
    bind(Action::Up, "up", &["k", "Up"], "", "Move up"),
    bind(Action::PageDown, "page-down", &["PgDn"], "", "Move a page down"),
    bind(Action::PageUp, "page-up", &["PgUp"], "", "Move a page up"),
    bind(Action::First, "top", &["g", "Home"], "", "Move to the top"),
    bind(Action::Last, "bottom", &["G", "End"], "", "Move to the bottom"),
    bind(Action::Back, "back", &["Esc"], "", "Go back, or clear the filter and marks"),
    bind(Action::Help, "help", &["?"], "help", "Show this help"),
    bind(Action::Quit, "quit", &["q"], "quit", "Quit"),
];

impl Action {
    pub fn is_movement(self) -> bool {
        self.moved(0, 0, 0).is_some()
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

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn the_manual_lists_every_key() {
        let table: String =
            BINDINGS.iter().map(|it| format!("| {} | `{}` | {} |\n", it.keys.join(", "), it.name, it.help)).collect();
        assert!(
            include_str!("../../docs/workbench.md").contains(&format!("--- |\n{table}\n")),
            "docs/workbench.md should have:\n{table}"
        );
    }
}
