//! What the user can do, and the one table behind the keys, the footer, the help and the manual.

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

    pub fn title(self) -> &'static str {
        match self {
            Self::Findings => "Findings",
            Self::History => "History",
            Self::Campaigns => "Campaigns",
            Self::Quarantine => "Quarantine",
            Self::Runs => "Runs",
        }
    }
}

/// The choice after `current`, going round from the last to the first.
pub fn next_of<T: Copy + PartialEq>(choices: &[T], current: T) -> T {
    let index = choices.iter().position(|choice| *choice == current).unwrap_or(0);
    choices[(index + 1) % choices.len()]
}

/// The choice before `current`, going round from the first to the last.
pub fn previous_of<T: Copy + PartialEq>(choices: &[T], current: T) -> T {
    let index = choices.iter().position(|choice| *choice == current).unwrap_or(0);
    choices[(index + choices.len() - 1) % choices.len()]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    Down,
    Up,
    PageDown,
    PageUp,
    First,
    Last,
}

impl Movement {
    /// Where the movement leads from `position`, among `count` rows of which `page` make a page.
    pub fn apply(self, position: usize, count: usize, page: usize) -> usize {
        let last = count.saturating_sub(1);
        let target = match self {
            Self::Down => position + 1,
            Self::Up => position.saturating_sub(1),
            Self::PageDown => position + page,
            Self::PageUp => position.saturating_sub(page),
            Self::First => 0,
            Self::Last => last,
        };
        target.min(last)
    }

    /// The first visible line after scrolling a text of `line_count` lines, of which `height` are in view.
    pub fn scroll(self, top: usize, line_count: usize, height: usize) -> usize {
        let last_top = line_count.saturating_sub(height);
        self.apply(top.min(last_top), last_top + 1, height)
    }
}

/// [`BINDINGS`] says what each action does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Rerun,
    RerunWithOptions,
    PickTest,
    Cancel,
    HuntChanges,
    HuntSuite,
    Diagnose,
    ShowDiagnosis,
    ChooseExperiment,
    SkipExperiment,
    GiveMoreTime,
    RestartDiagnosis,
    ToggleHostNetwork,
    Verify,
    VerifyOnSave,
    Blame,
    ShowOutput,
    Compare,
    Open,
    ShowStory,
    Edit,
    Copy,
    Save,
    Suppress,
    AcceptIntoBaseline,
    ToggleHidden,
    ChooseScope,
    Quarantine,
    Renew,
    HandOver,
    Upkeep,
    Sync,
    Pin,
    Import,
    Sort,
    Group,
    Mark,
    Filter,
    Move(Movement),
    GoTo(Tab),
    NextTab,
    ChooseTheme,
    Back,
    Help,
    Quit,
}

impl Action {
    /// Whether the page of a diagnosis takes it, and stays open.
    pub fn works_on_diagnosis_page(self) -> bool {
        let is_for_the_page = matches!(self, Self::Copy | Self::Save | Self::Cancel | Self::Edit | Self::Move(_));
        is_for_the_page || self.is_about_a_cause() || self == Self::Blame
    }

    /// Whether it can be the next step that a test's story names.
    pub fn follows_from_a_story(self) -> bool {
        matches!(self, Self::Rerun | Self::Diagnose | Self::Blame | Self::Verify | Self::Quarantine | Self::Renew)
    }

    pub fn works_on_blame_page(self) -> bool {
        matches!(self, Self::Copy | Self::Save | Self::Cancel | Self::Move(_) | Self::Blame | Self::Diagnose)
    }

    pub fn works_on_hunt_page(self) -> bool {
        let is_for_the_page = matches!(self, Self::Copy | Self::Save | Self::Cancel | Self::Move(_));
        is_for_the_page || matches!(self, Self::Open | Self::ShowDiagnosis | Self::HuntChanges | Self::HuntSuite)
    }

    pub fn is_about_a_cause(self) -> bool {
        matches!(
            self,
            Self::Diagnose
                | Self::ChooseExperiment
                | Self::SkipExperiment
                | Self::GiveMoreTime
                | Self::RestartDiagnosis
                | Self::ToggleHostNetwork
                | Self::Verify
                | Self::VerifyOnSave
        )
    }
}

pub struct Binding {
    pub action: Action,
    /// The action's name in `workbench.yml`.
    pub name: &'static str,
    pub default_keys: &'static [&'static str],
    pub help: &'static str,
    /// The action's label in the footer, if it has a place there.
    pub footer_label: Option<&'static str>,
}

impl Binding {
    const fn new(action: Action, name: &'static str, default_keys: &'static [&str], help: &'static str) -> Self {
        Self { action, name, default_keys, help, footer_label: None }
    }

    const fn in_footer(self, label: &'static str) -> Self {
        Self { footer_label: Some(label), ..self }
    }
}

/// The footer and the help list the actions in this order.
pub const BINDINGS: &[Binding] = &[
    Binding::new(Action::Rerun, "rerun", &["r"], "Rerun the selected or marked tests; in Runs, run the suite")
        .in_footer("rerun"),
    Binding::new(
        Action::Diagnose,
        "diagnose",
        &["d"],
        "Look for the test's cause, going on from any earlier diagnosis",
    )
    .in_footer("diagnose"),
    Binding::new(Action::ShowDiagnosis, "cause", &["D"], "Show the test's diagnosis").in_footer("cause"),
    Binding::new(Action::ChooseExperiment, "experiment", &["E"], "Choose the cause to look for"),
    Binding::new(Action::RestartDiagnosis, "restart", &["a"], "Diagnose the test anew, leaving earlier results aside"),
    Binding::new(
        Action::ToggleHostNetwork,
        "network",
        &["H"],
        "Let the test's experiments use the host's network, or stop",
    ),
    Binding::new(Action::Verify, "verify", &["v"], "Replay the test's trigger, to prove a fix").in_footer("verify"),
    Binding::new(Action::VerifyOnSave, "arm", &["V"], "Verify the test on every save, or stop"),
    Binding::new(Action::Blame, "blame", &["B"], "Find the commit that made the test fail").in_footer("blame"),
    Binding::new(Action::ShowOutput, "output", &["o"], "Show the failure's output").in_footer("output"),
    Binding::new(Action::Compare, "compare", &["="], "Compare the failure's output with a pass's"),
    Binding::new(Action::Open, "open", &["Enter"], "Open a test's story, a run's report, or the failure's output")
        .in_footer("story"),
    Binding::new(Action::ShowStory, "story", &["I"], "Tell the test's whole story, from any tab").in_footer("story"),
    Binding::new(
        Action::Cancel,
        "cancel",
        &["c"],
        "Cancel the campaign, the diagnosis, the blame, the hunt or the run",
    )
    .in_footer("cancel"),
    Binding::new(Action::SkipExperiment, "skip", &[">"], "Skip the experiment that is running").in_footer("skip"),
    Binding::new(Action::GiveMoreTime, "more-time", &["+"], "Give the running diagnosis another minute")
        .in_footer("a minute"),
    Binding::new(Action::Edit, "edit", &["e"], "Open your editor at the line").in_footer("edit"),
    Binding::new(Action::Suppress, "suppress", &["s"], "Suppress the finding with a comment in its file")
        .in_footer("suppress"),
    Binding::new(Action::AcceptIntoBaseline, "baseline", &["b"], "Accept the listed findings, or the marked ones")
        .in_footer("baseline"),
    Binding::new(
        Action::Quarantine,
        "quarantine",
        &["x"],
        "Add the selected or marked tests to the quarantine, or release them",
    )
    .in_footer("quarantine"),
    Binding::new(Action::Renew, "renew", &["n"], "Renew the selected or marked entries").in_footer("renew"),
    Binding::new(Action::Upkeep, "upkeep", &["u"], "Release, renew or drop many entries at once, or merge the file")
        .in_footer("upkeep"),
    Binding::new(Action::HandOver, "hand-over", &["A"], "Give the selected or marked entries another owner")
        .in_footer("hand over"),
    Binding::new(Action::Sync, "sync", &["P"], "Pull the team's history from origin, and push yours").in_footer("sync"),
    Binding::new(Action::Pin, "pin", &["p"], "Pin the run as the baseline, or take its pin away").in_footer("pin"),
    Binding::new(Action::ToggleHidden, "hidden", &["h"], "List hidden findings too, or stop").in_footer("hidden"),
    Binding::new(Action::HuntChanges, "hunt-changes", &["f"], "Hunt for flakes in the tests that the diff changes")
        .in_footer("hunt diff"),
    Binding::new(Action::HuntSuite, "hunt-suite", &["F"], "Hunt for flakes in the whole suite").in_footer("hunt suite"),
    Binding::new(Action::Import, "import", &["i"], "Import a report, a folder or an archive").in_footer("import"),
    Binding::new(Action::Sort, "order", &["O"], "Sort History by another column").in_footer("sort"),
    Binding::new(Action::Group, "group", &["z"], "Group History by file, owner or failure").in_footer("group"),
    Binding::new(
        Action::RerunWithOptions,
        "options",
        &["R"],
        "Rerun with chosen options; in Runs, run what has changed",
    )
    .in_footer("options"),
    Binding::new(Action::PickTest, "pick", &["t"], "Pick any test in the repository by fuzzy search")
        .in_footer("any test"),
    Binding::new(Action::ChooseScope, "scope", &["S"], "Choose which lines are scanned").in_footer("scope"),
    Binding::new(Action::Mark, "mark", &["Space"], "Mark or unmark the row; runs are compared with a marked run")
        .in_footer("mark"),
    Binding::new(Action::Filter, "filter", &["/"], "Filter or search; History also takes signal:, branch: and age:7d")
        .in_footer("filter"),
    Binding::new(Action::Copy, "copy", &["C"], "Copy the open page, or the test's ID"),
    Binding::new(Action::Save, "save", &["w"], "Save the open page to a file; a diagnosis as a bug report"),
    Binding::new(Action::ChooseTheme, "theme", &["T"], "Switch the theme"),
    Binding::new(Action::GoTo(Tab::Findings), "findings-tab", &["1"], "Go to Findings"),
    Binding::new(Action::GoTo(Tab::History), "history-tab", &["2"], "Go to History"),
    Binding::new(Action::GoTo(Tab::Campaigns), "campaigns-tab", &["3"], "Go to Campaigns"),
    Binding::new(Action::GoTo(Tab::Quarantine), "quarantine-tab", &["4"], "Go to Quarantine"),
    Binding::new(Action::GoTo(Tab::Runs), "runs-tab", &["5"], "Go to Runs"),
    Binding::new(Action::NextTab, "next-tab", &["Tab"], "Go to the next tab"),
    Binding::new(Action::Move(Movement::Down), "down", &["j", "Down"], "Move down"),
    Binding::new(Action::Move(Movement::Up), "up", &["k", "Up"], "Move up"),
    Binding::new(Action::Move(Movement::PageDown), "page-down", &["PgDn"], "Move a page down"),
    Binding::new(Action::Move(Movement::PageUp), "page-up", &["PgUp"], "Move a page up"),
    Binding::new(Action::Move(Movement::First), "top", &["g", "Home"], "Move to the top"),
    Binding::new(Action::Move(Movement::Last), "bottom", &["G", "End"], "Move to the bottom"),
    Binding::new(Action::Back, "back", &["Esc"], "Go back, or clear the filter and marks"),
    Binding::new(Action::Help, "help", &["?"], "Show this help").in_footer("help"),
    Binding::new(Action::Quit, "quit", &["q"], "Quit").in_footer("quit"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_key() {
        let mut table = String::new();
        for binding in BINDINGS {
            table += &format!("| {} | `{}` | {} |\n", binding.default_keys.join(", "), binding.name, binding.help);
        }
        let manual = include_str!("../../docs/workbench.md");
        assert!(manual.contains(&format!("--- |\n{table}\n")), "docs/workbench.md should have:\n{table}");
    }
}
