//! Every screen, as a snapshot and at every size.

use super::driver::{USUAL_SIZE, Workbench};
use super::samples::{self, CODE, id};
use super::{blames, hunts};
use crate::app::{QuarantineStatus, Runs};
use crate::config::preferences;
use crate::git::Head;
use crate::model::diagnosis::ExperimentResult;
use crate::output::ascii;
use crate::tui::effect::{Purpose, StartedId};
use crate::tui::event::{DiagnosisProposal, Event, RunProgress};
use crate::tui::settings::Theme;
use ratatui::layout::Size;
use ratatui::style::Color;
use std::fmt::Display;
use std::time::Duration;

const STORE_PROBLEM: &str = "cannot write the history at /store: permission denied. Make it writable";
const CONFIG_PROBLEM: &str = "Keeping the last good config: .flakelab/config.yml:1:1: unknown field `runer`";
/// Those that follow are the themes of whoever runs the tests.
const BUILT_IN_THEMES: usize = 5;

fn with_reports() -> Workbench {
    let mut tests = samples::rerun_tests();
    tests.push(samples::reported_test());
    Workbench::loaded().after(samples::history_loaded(tests))
}

fn with_quarantine_and_runs() -> Workbench {
    Workbench::loaded().after(samples::quarantine_loaded()).after(samples::runs_loaded())
}

/// Each screen, with the name of its snapshot.
fn screens() -> Vec<(&'static str, Workbench)> {
    let loaded = Workbench::loaded;
    let empty = || Workbench::with_code("");
    let no_entries = QuarantineStatus { tests: Vec::new(), log: Vec::new() };
    let suppressed_code = CODE.replace("决済", "flakelab-ignore[hard-sleep]: a stub");
    let broken_history = Event::HistoryLoaded(Head::default(), Err(STORE_PROBLEM.into()));
    let broken_config = Event::ConfigChecked { language: None, problem: Some(CONFIG_PROBLEM.into()) };
    let run_progress = RunProgress { activity: "pytest in ./".into(), tally: samples::tally(7, 1) };
    let tests_listed = Event::TestsListed(Ok(vec![id("test_settles"), id("test_discount")]));
    let started = loaded().after(samples::approved(Purpose::Campaign, &["test_settles"]));
    let diagnosing = || {
        let so_far = Event::InvestigationProgressed(samples::diagnosis(ExperimentResult::Running));
        Workbench::diagnosing().after(Event::TimeLeft(Duration::from_secs(102))).after(so_far)
    };
    let diagnosed = |diagnosis| Workbench::diagnosing().after(Event::InvestigationFinished(Ok(diagnosis)));
    let mut in_a_suite = DiagnosisProposal { other_tests: 41, ..samples::diagnosis_proposal() };
    in_a_suite.command.is_approved = false;
    vec![
        ("loading", Workbench::opened()),
        ("findings_empty", empty()),
        ("history_empty", empty().press("2")),
        ("campaigns_empty", empty().press("3")),
        ("quarantine_empty", empty().after(Event::QuarantineLoaded(Ok(no_entries))).press("4")),
        ("runs_empty", empty().after(Event::RunsLoaded(Ok(Runs { all: Vec::new(), pinned: Vec::new() }))).press("5")),
        ("history_broken", Workbench::opened().press("2").after(broken_history)),
        ("findings", loaded()),
        ("findings_stale_and_marked", loaded().press(" ")),
        ("filter", loaded().press("/rand")),
        ("filter_without_match", loaded().press("/zzz\n")),
        ("history", loaded().press("2")),
        ("campaigns", Workbench::running().press("3jj")),
        ("running", Workbench::running().press("1")),
        ("verdict", started.after(samples::finished_as_flaky(StartedId(0)))),
        ("confirm", loaded().press("r").after(samples::unapproved())),
        ("output", loaded().press("o")),
        ("output_search", loaded().press("o/false\n")),
        ("compared", loaded().press("=")),
        ("help", loaded().press("?")),
        ("help_search", loaded().press("?/quar")),
        ("scope", loaded().press("Sjjjmain")),
        ("options", loaded().press("R1e\n")),
        ("picker", loaded().press("tdis").after(tests_listed)),
        ("suppress", loaded().press("sthe gateway is a stub")),
        ("baseline", loaded().press("b")),
        ("hidden", Workbench::with_code(&suppressed_code).press("hk")),
        ("history_signal", with_reports().press("2j")),
        ("history_filtered", with_reports().press("2O/signal:broken branch:main age:1d\n")),
        ("story", with_reports().press("2j\n")),
        ("history_by_file", with_reports().press("2zO")),
        ("import", loaded().press("iartifacts.zip")),
        ("quarantine", with_quarantine_and_runs().press("4")),
        ("release", with_quarantine_and_runs().press("4x")),
        ("runs", with_quarantine_and_runs().press("5").after(Event::RunProgressed(run_progress))),
        ("confirm_diagnosis", loaded().press("d").after(samples::proposed(in_a_suite))),
        ("diagnosing", diagnosing()),
        ("diagnosis", diagnosed(samples::diagnosis(ExperimentResult::Confirmed))),
        ("diagnosis_with_leak", diagnosed(samples::diagnosis_with_leak())),
        ("diagnosis_unfinished", diagnosed(samples::unfinished_diagnosis())),
        ("diagnosis_without_network", diagnosed(samples::without_network())),
        ("confirm_network", diagnosed(samples::without_network()).press("H")),
        ("experiments", diagnosing().press("Ejj")),
        ("confirm_hunt", loaded().press("F").after(hunts::proposed(false))),
        ("hunting", hunts::hunting()),
        ("hunted", hunts::hunted()),
        ("blame_form", loaded().press("B")),
        ("blaming", blames::blaming()),
        ("blamed", blames::blamed()),
        ("confirm_sync", loaded().press("2P")),
        ("quarantine_form", loaded().press("xraces the gateway\t \tbusy")),
        ("upkeep", with_quarantine_and_runs().press("4u")),
        ("themes", loaded().press("T")),
        ("broken_config", loaded().after(broken_config)),
        ("quit", Workbench::running().press("q")),
        ("problem", loaded().after(Event::Proposed(Purpose::Campaign, Err(STORE_PROBLEM.into())))),
        ("unavailable_key", loaded().press("c")),
    ]
}

fn assert_snapshot(name: &str, screen: impl Display) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../../../snapshots");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, screen));
}

#[test]
fn every_screen_matches_its_snapshot() {
    for (name, mut workbench) in screens() {
        assert_snapshot(name, workbench.draw(USUAL_SIZE));
    }
    assert_snapshot("wide", Workbench::running().draw(Size::new(160, 45)));
    assert_snapshot("wide_findings", Workbench::loaded().draw(Size::new(210, 40)));
}

/// The other snapshots hold only text. These list the style of each stretch of it too.
#[test]
fn the_light_theme_and_no_colour_match_their_snapshots() {
    let light = Theme::build("light", &preferences::themes()[..BUILT_IN_THEMES]).unwrap();
    for (name, mut workbench) in screens() {
        if !["findings", "history_signal", "diagnosis"].contains(&name) {
            continue;
        }
        workbench.state.appearance.is_colourless = true;
        assert_snapshot(&format!("{name}_colourless"), format!("{:?}", workbench.draw(USUAL_SIZE).buffer()));
        workbench.state.appearance.is_colourless = false;
        workbench.state.appearance.theme = light.clone();
        assert_snapshot(&format!("{name}_light"), format!("{:?}", workbench.draw(USUAL_SIZE).buffer()));
    }
}

#[test]
fn every_screen_fits_any_size_and_any_background() {
    for (name, mut workbench) in screens() {
        for columns in [0, 1, 2, 5, 17, 40, 101] {
            for rows in [0, 1, 3, 4, 8, 30] {
                for cell in &workbench.draw(Size::new(columns, rows)).buffer().content {
                    let may_match_background =
                        matches!(cell.fg, Color::White | Color::Black | Color::Gray | Color::DarkGray);
                    let is_legible = !may_match_background && cell.bg == Color::Reset;
                    assert!(is_legible, "{name} at {columns}x{rows}: {cell:?}");
                    assert!(!cell.symbol().contains(char::is_control), "{name} at {columns}x{rows}: {cell:?}");
                }
            }
        }
    }
}

#[test]
fn every_screen_can_do_without_colour_and_unicode() {
    for (name, mut workbench) in screens() {
        for cell in &workbench.draw(USUAL_SIZE).buffer().content {
            let has_stand_in = |symbol: char| symbol.is_ascii() || CODE.contains(symbol) || ascii(symbol).is_some();
            assert!(cell.symbol().chars().all(has_stand_in), "{name}: {cell:?}");
        }
        workbench.state.appearance.is_colourless = true;
        workbench.state.appearance.is_ascii = true;
        for cell in &workbench.draw(USUAL_SIZE).buffer().content {
            assert!(cell.fg == Color::Reset && cell.symbol().is_ascii(), "{name}: {cell:?}");
        }
    }
}

#[test]
fn random_keys_never_panic() {
    let mut random = fastrand::Rng::with_seed(5);
    let keys: Vec<char> = "12345EHa>+eT=NdDvVCwxnpjkgGrRoctSsbhiOzI /?qyn\n\t\x1b\x1b漢".chars().collect();
    for (_, mut workbench) in screens() {
        for _ in 0..60 {
            workbench = workbench.press(&keys[random.usize(..keys.len())].to_string());
            workbench.draw(Size::new(random.u16(..110), random.u16(..20)));
        }
    }
}
