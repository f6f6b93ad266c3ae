//! Events in, screens out, with no terminal. The clock and the IDs are fixed, so nothing is masked.

mod scenes;

use super::event::{Effect, Event, JobId};
use super::state::{Stage, State};
use super::view;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::style::Color;
use scenes::{CODE, PATH, feed, finished, full, id, press, proposed, running, scanned, screens};

fn drawn(state: &mut State, (columns, rows): (u16, u16)) -> TestBackend {
    state.size = (columns, rows);
    let mut terminal = Terminal::new(TestBackend::new(columns, rows)).unwrap();
    terminal.draw(|frame| view::draw(frame, state)).unwrap();
    terminal.backend().clone()
}

#[test]
fn every_screen() {
    let wide = [("wide", running(), (160, 45)), ("wide_findings", full(), (210, 40))];
    for (name, mut state, size) in screens().into_iter().map(|(name, state)| (name, state, (80, 24))).chain(wide) {
        insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, drawn(&mut state, size));
        });
    }
}

#[test]
fn every_screen_fits_any_size_and_any_background() {
    for (name, mut state) in screens() {
        for size in
            [0, 1, 2, 5, 17, 40, 101].into_iter().flat_map(|columns| [0, 1, 3, 4, 8, 30].map(|rows| (columns, rows)))
        {
            for cell in &drawn(&mut state, size).buffer().content {
                let is_unreadable = matches!(cell.fg, Color::White | Color::Black | Color::Gray | Color::DarkGray)
                    || cell.bg != Color::Reset;
                assert!(!is_unreadable && !cell.symbol().contains(char::is_control), "{name} at {size:?}: {cell:?}");
            }
        }
        (state.taste.no_colour, state.taste.ascii) = (true, true);
        let plain = drawn(&mut state, (80, 24));
        assert!(
            plain.buffer().content.iter().all(|cell| cell.fg == Color::Reset && cell.symbol().is_ascii()),
            "{name}"
        );
        state.taste.ascii = false;
        let unknown = |cell: &&ratatui::buffer::Cell| {
            cell.symbol().chars().any(|c| !c.is_ascii() && !"决済".contains(c) && crate::output::ascii(c).is_none())
        };
        assert_eq!(drawn(&mut state, (80, 24)).buffer().content.iter().find(unknown), None, "{name}");
    }
}

#[test]
fn nothing_starts_before_a_yes() {
    let mut state = full();
    let starts = |effects: Vec<Effect>| effects.iter().filter(|effect| matches!(effect, Effect::Start(..))).count();
    assert_eq!(starts(feed(&mut state, proposed(&["test_settles"], false))) + starts(press(&mut state, "\nr\x1by")), 0);
    feed(&mut state, proposed(&["test_settles"], false));
    assert!(matches!(press(&mut state, "y")[..], [Effect::Approve(_), Effect::Start(..)]));
}

#[test]
fn a_queued_campaign_starts_when_another_ends() {
    assert!(feed(&mut running(), finished()).iter().any(|effect| matches!(effect, Effect::Start(JobId(2), _))));
}

#[test]
fn rerunning_a_test_keeps_only_its_latest_output() {
    let mut state = full();
    for at in 0..3 {
        feed(&mut state, proposed(&["test_settles"], true));
        let Event::Finished(_, answer) = finished() else { unreachable!() };
        feed(&mut state, Event::Finished(JobId(at), answer));
    }
    let kept =
        state.jobs.iter().map(|job| matches!(&job.stage, Stage::Done(Ok(answer)) if answer.first_problem.is_some()));
    assert_eq!(Vec::from_iter(kept), [false, false, true]);
}

#[test]
fn the_selection_follows_its_row_and_a_filter_takes_no_shortcuts() {
    let mut state = full();
    press(&mut state, "j");
    feed(&mut state, scanned(&CODE.replace("time.sleep", "\n\n    wait_for")));
    assert_eq!(state.chosen_tests(), [id("test_discount")]);
    assert!(!press(&mut state, "/qr").iter().any(|effect| matches!(effect, Effect::Quit | Effect::Propose(..))));
}

#[test]
fn random_keys_never_panic() {
    let mut rng = fastrand::Rng::with_seed(5);
    let keys: Vec<char> = "12345eT=NdDvVCwxnpjkgGrRoctSsbhiO /?qyn\n\x1b\x1b漢".chars().collect();
    for (_, mut state) in screens() {
        for _ in 0..60 {
            press(&mut state, &keys[rng.usize(..keys.len())].to_string());
            drawn(&mut state, (rng.u16(..110), rng.u16(..20)));
        }
    }
}

/// The test runs itself again in a pseudo-terminal, where it takes over the screen and panics on a thread.
#[test]
fn a_panic_on_any_thread_restores_the_terminal() {
    if std::env::var_os("FLAKELAB_TEST_PANIC").is_some() {
        let _screen = super::terminal::Screen::open().unwrap();
        let _ = std::thread::spawn(|| panic!("on purpose")).join();
        std::process::exit(0);
    }
    let pty = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
    let before = format!("{:?}", pty.master.get_termios());
    let mut command = portable_pty::CommandBuilder::new(std::env::current_exe().unwrap());
    command.args(["--nocapture", "a_panic_on_any_thread"]);
    command.env("FLAKELAB_TEST_PANIC", "1");
    let mut child = pty.slave.spawn_command(command).unwrap();
    drop(pty.slave);
    let mut output = Vec::new();
    let _ = pty.master.try_clone_reader().unwrap().read_to_end(&mut output);
    let output = String::from_utf8_lossy(&output);
    assert!(output.split_once("\x1b[?1049l").is_some_and(|(_, after)| after.contains("on purpose")), "{output:?}");
    assert_eq!((child.wait().unwrap().exit_code(), format!("{:?}", pty.master.get_termios())), (101, before));
}

#[test]
fn output_keeps_its_colours_and_the_help_runs_its_entries() {
    let mut state = full();
    press(&mut state, "o");
    assert!(
        drawn(&mut state, (80, 24)).buffer().content.iter().any(|cell| (cell.symbol(), cell.fg) == ("F", Color::Red))
    );
    assert!(matches!(&press(&mut state, "q?/editor\n")[..], [Effect::Edit(path, 5)] if path == PATH));
}

#[test]
fn the_mouse_selects_rows_and_tabs() {
    use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
    let mut state = full();
    let mouse = |kind, column, row| {
        Event::Mouse(MouseEvent { kind, column, row, modifiers: crossterm::event::KeyModifiers::NONE })
    };
    feed(&mut state, mouse(MouseEventKind::Down(MouseButton::Left), 10, 4));
    assert_eq!(state.chosen_tests(), [id("test_discount")]);
    feed(&mut state, mouse(MouseEventKind::ScrollUp, 10, 4));
    assert_eq!(state.chosen_tests(), [id("test_settles")]);
    feed(&mut state, mouse(MouseEventKind::Down(MouseButton::Left), 75, 0));
    assert_eq!(state.tab, super::action::Tab::Runs);
}
