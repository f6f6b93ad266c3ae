//! Finds out by experiment whether flakelab caused a failure. The words of a message play no part in it.

use super::observation::Symptom;
use super::setup::{Enclosure, Setup};
use crate::model::{Outcome, Process};

/// A setup is blamed once it has failed again so many times while the plain one never failed alike.
const SETUP_ROUNDS: u32 = 3;
/// Parallelism or a launcher is blamed once so many further rounds with it have failed, and no attempt without it has.
const RECURRENCES_TO_BLAME: u32 = 3;
/// With twice as many attempts without the suspect, a flake lands among those with it only one time in three.
const INNOCENT_PER_SUSPECT: u32 = 2;
/// Attempts that start together and share something collide nearly every time, so a few clean rounds clear them.
const CLEAN_ROUNDS: u32 = 3;
const CLEAN_ROUNDS_AFTER_A_RECURRENCE: u32 = 6;
const WIDEST_ROUND: u32 = 4;
/// A flaky test may end otherwise by chance, so a launcher has so many tries to end as the runner's own command did.
const TRIES_TO_AGREE: u32 = 6;
/// A test that ends now this way and now that may take longer to end as it did.
const TRIES_TO_AGREE_BY_CHANCE: u32 = 20;

/// The session ended in the middle of a check.
#[derive(Debug, PartialEq, Eq)]
pub struct Interrupted;

/// Repeats the attempt that is in doubt, in whichever setup a check asks for.
pub trait Repeat {
    /// Starts `count` attempts at once, with nothing else running.
    fn side_by_side(&mut self, setup: Setup, count: u32) -> Result<Vec<Symptom>, Interrupted>;

    fn once(&mut self, setup: Setup) -> Result<Symptom, Interrupted> {
        self.side_by_side(setup, 1)?.pop().ok_or(Interrupted)
    }
}

/// A part of how flakelab runs attempts that can be given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Culprit {
    Fork,
    Launcher,
    PrivateNetwork,
    /// The sandbox is to blame, and the test does well in this other one.
    Sandbox(Enclosure),
    Parallelism,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    /// The test ends in this way without the suspect too.
    Reproduced,
    /// The suspect does not decide how the test ends.
    Cleared,
    Blamed(Culprit),
    /// The plain setup gave no result, so there is nothing to compare with.
    Undecided,
}

/// Checks a `suspect` setup in which the test has ended with `symptom` and has never passed.
/// The symptom is genuine only if each of the `controls` that works shows it too.
pub fn check_setup(
    repeat: &mut impl Repeat,
    symptom: &Symptom,
    suspect: Setup,
    controls: &[Setup],
) -> Result<Ruling, Interrupted> {
    let mut ruling = Ruling::Undecided;
    for &control in controls {
        match compare_setups(repeat, symptom, suspect, control)? {
            Ruling::Undecided => {}
            Ruling::Reproduced => ruling = Ruling::Reproduced,
            decisive @ (Ruling::Cleared | Ruling::Blamed(_)) => return Ok(decisive),
        }
    }
    Ok(ruling)
}

fn compare_setups(
    repeat: &mut impl Repeat,
    symptom: &Symptom,
    suspect: Setup,
    plain: Setup,
) -> Result<Ruling, Interrupted> {
    let mut plain_result = None;
    for _ in 0..SETUP_ROUNDS {
        let in_plain = repeat.once(plain)?;
        let neither_has_a_result = !in_plain.outcome.observed() && !symptom.outcome.observed();
        if in_plain == *symptom || neither_has_a_result {
            return Ok(Ruling::Reproduced);
        }
        // Either the setup is the cause, or the test is flaky and the next attempt may well differ again.
        let again = repeat.once(suspect)?;
        let fails_in_many_ways = in_plain.outcome.failed() && again != *symptom;
        if again.is_pass() || fails_in_many_ways {
            return Ok(Ruling::Cleared);
        }
        if in_plain.outcome.observed() {
            plain_result = Some(in_plain);
        }
    }
    match plain_result {
        Some(plain_result) => find_culprit(repeat, suspect, plain, &plain_result).map(Ruling::Blamed),
        None => Ok(Ruling::Undecided),
    }
}

/// Takes the parts of a setup away one by one, until the test behaves as it does in the plain one.
fn find_culprit(
    repeat: &mut impl Repeat,
    mut setup: Setup,
    plain: Setup,
    plain_result: &Symptom,
) -> Result<Culprit, Interrupted> {
    let mut behaves_plainly = |setup: Setup| -> Result<bool, Interrupted> {
        if setup == plain {
            return Ok(true);
        }
        let result = repeat.once(setup)?;
        Ok(result.is_pass() || result == *plain_result)
    };
    if setup.process != Process::Fresh {
        let shortcut = if setup.process == Process::Launched { Culprit::Launcher } else { Culprit::Fork };
        setup.process = Process::Fresh;
        if behaves_plainly(setup)? {
            return Ok(shortcut);
        }
    }
    if setup.network != plain.network {
        setup.network = plain.network;
        if behaves_plainly(setup)? {
            return Ok(Culprit::PrivateNetwork);
        }
    }
    Ok(Culprit::Sandbox(plain.enclosure))
}

/// Checks whether a failure came from meeting another attempt. It was one of `at_once` that ran in `setup`.
pub fn check_parallelism(repeat: &mut impl Repeat, setup: Setup, at_once: u32) -> Result<Ruling, Interrupted> {
    let suspect = Suspect { part: Culprit::Parallelism, setup, at_once: at_once.min(WIDEST_ROUND) };
    check_recurrence(repeat, suspect, setup)
}

/// Checks whether the launcher brings on a failure now and then that the runner's own command does not have.
pub fn check_launcher(repeat: &mut impl Repeat, setup: Setup) -> Result<Ruling, Interrupted> {
    let suspect = Suspect { part: Culprit::Launcher, setup, at_once: 1 };
    check_recurrence(repeat, suspect, Setup { process: Process::Fresh, ..setup })
}

/// Whether the test can end in the `launched` setup as it has ended under the runner's own command.
pub fn launcher_agrees(repeat: &mut impl Repeat, launched: Setup, expected: &Symptom) -> Result<bool, Interrupted> {
    let mut endings = Vec::new();
    for tries in 0..TRIES_TO_AGREE_BY_CHANCE {
        if tries >= TRIES_TO_AGREE && endings.len() == 1 {
            break;
        }
        let symptom = repeat.once(launched)?;
        if symptom == *expected {
            return Ok(true);
        }
        // Waiting for further hangs would cost more than the launcher saves.
        if symptom.outcome == Outcome::Timeout {
            break;
        }
        if !endings.contains(&symptom) {
            endings.push(symptom);
        }
    }
    Ok(false)
}

/// A way to run rounds of attempts that may cause a failure some of the time.
struct Suspect {
    part: Culprit,
    setup: Setup,
    at_once: u32,
}

/// Blames the suspect if failures keep coming back with it, and never come in attempts that run one at a time in
/// the `innocent` setup.
fn check_recurrence(repeat: &mut impl Repeat, suspect: Suspect, innocent: Setup) -> Result<Ruling, Interrupted> {
    let mut innocent_attempts = 0;
    let mut suspect_attempts = 0;
    let mut recurrences = 0;
    loop {
        while innocent_attempts < (INNOCENT_PER_SUSPECT * suspect_attempts).max(1) {
            if repeat.once(innocent)?.outcome.failed() {
                return Ok(Ruling::Reproduced);
            }
            innocent_attempts += 1;
        }
        if recurrences == RECURRENCES_TO_BLAME {
            return Ok(Ruling::Blamed(suspect.part));
        }
        let mut rounds_left = if recurrences == 0 { CLEAN_ROUNDS } else { CLEAN_ROUNDS_AFTER_A_RECURRENCE };
        loop {
            suspect_attempts += suspect.at_once;
            if repeat.side_by_side(suspect.setup, suspect.at_once)?.iter().any(|result| result.outcome.failed()) {
                break;
            }
            rounds_left -= 1;
            if rounds_left == 0 {
                return Ok(Ruling::Cleared);
            }
        }
        recurrences += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Network;

    const PLAIN: Setup = Setup::plain(Enclosure::Control);
    const SANDBOX: Culprit = Culprit::Sandbox(Enclosure::Control);
    const FAST: Setup = Setup { enclosure: Enclosure::Namespace, network: Network::Private, process: Process::Forked };

    /// A simulated test, which is told its setup and how many attempts run at once.
    struct Simulated<Behaviour>(Behaviour);

    impl<Behaviour: FnMut(Setup, u32) -> Symptom> Repeat for Simulated<Behaviour> {
        fn side_by_side(&mut self, setup: Setup, count: u32) -> Result<Vec<Symptom>, Interrupted> {
            Ok((0..count).map(|_| (self.0)(setup, count)).collect())
        }
    }

    fn fails_at(line: u32) -> Symptom {
        Symptom::at_line(Outcome::Fail, line)
    }

    fn fails_if(fails: bool) -> Symptom {
        if fails { fails_at(1) } else { Symptom::at_line(Outcome::Pass, 0) }
    }

    fn ruling_on_setup(mut test: impl FnMut(Setup) -> Symptom) -> Ruling {
        check_setup(&mut Simulated(|setup, _| test(setup)), &fails_at(1), FAST, &[PLAIN]).unwrap()
    }

    fn ruling_on_parallelism(mut fails: impl FnMut(u32) -> bool) -> Ruling {
        check_parallelism(&mut Simulated(|_, at_once| fails_if(fails(at_once))), FAST, 2).unwrap()
    }

    #[test]
    fn only_a_launcher_whose_endings_vary_gets_more_tries_to_agree() {
        let agrees_at_the_tenth = |ending_before: fn(u32) -> Symptom| {
            let mut tries = 0;
            let mut test = Simulated(|_, _| {
                tries += 1;
                if tries == 10 { fails_at(7) } else { ending_before(tries) }
            });
            launcher_agrees(&mut test, FAST, &fails_at(7)).unwrap()
        };
        assert!(agrees_at_the_tenth(|tries| fails_if(tries % 2 == 0)));
        assert!(!agrees_at_the_tenth(|_| fails_if(false)));
    }

    #[test]
    fn a_real_failure_costs_one_more_attempt() {
        let mut attempts = 0;
        let ruling = ruling_on_setup(|_| {
            attempts += 1;
            fails_at(1)
        });
        assert_eq!((ruling, attempts), (Ruling::Reproduced, 1));
    }

    #[test]
    fn the_part_that_breaks_the_test_is_named() {
        let fork = ruling_on_setup(|setup| fails_if(setup.process == Process::Forked));
        let network = ruling_on_setup(|setup| fails_if(setup.network == Network::Private));
        let sandbox = ruling_on_setup(|setup| fails_if(setup.enclosure == Enclosure::Namespace));
        assert_eq!([fork, network, sandbox], [Culprit::Fork, Culprit::PrivateNetwork, SANDBOX].map(Ruling::Blamed));
    }

    #[test]
    fn a_sandbox_that_hides_the_real_failure_behind_its_own_is_blamed() {
        let ruling = ruling_on_setup(|setup| fails_at(if setup == PLAIN { 9 } else { 1 }));
        assert_eq!(ruling, Ruling::Blamed(SANDBOX));
    }

    #[test]
    fn one_control_in_which_the_test_passes_is_enough() {
        let second = Setup::plain(Enclosure::ControlWithRealTemp);
        let mut test = Simulated(|setup, _| fails_if(setup != second));
        let ruling = check_setup(&mut test, &fails_at(1), FAST, &[PLAIN, second]);
        assert_eq!(ruling, Ok(Ruling::Blamed(Culprit::Sandbox(second.enclosure))));
    }

    #[test]
    fn a_failure_that_differs_every_time_is_not_blamed_on_the_setup() {
        let mut lines = 2..;
        assert_eq!(ruling_on_setup(|_| fails_at(lines.next().unwrap())), Ruling::Cleared);
    }

    #[test]
    fn a_control_without_a_result_decides_nothing() {
        let broken = Symptom::at_line(Outcome::InfraFailure, 0);
        assert_eq!(
            ruling_on_setup(|setup| if setup == PLAIN { broken.clone() } else { fails_at(1) }),
            Ruling::Undecided
        );
    }

    #[test]
    fn attempts_that_always_collide_are_blamed() {
        assert_eq!(ruling_on_parallelism(|at_once| at_once > 1), Ruling::Blamed(Culprit::Parallelism));
    }

    #[test]
    fn a_launcher_is_blamed_for_failures_that_only_it_has() {
        let launched = Setup { process: Process::Launched, ..FAST };
        let mut launches = 0;
        let mut every_other_launch_fails = Simulated(|setup: Setup, _| {
            launches += u32::from(setup == launched);
            fails_if(setup == launched && launches % 2 == 0)
        });
        assert_eq!(check_launcher(&mut every_other_launch_fails, launched), Ok(Ruling::Blamed(Culprit::Launcher)));
        assert_eq!(check_launcher(&mut Simulated(|_, _| fails_at(1)), launched), Ok(Ruling::Reproduced));
    }

    #[test]
    fn a_flake_is_seldom_blamed_on_flakelab() {
        let mut rng = fastrand::Rng::with_seed(7);
        for rate in [0.01, 0.05, 0.1, 0.3, 0.5, 0.9] {
            let mut blames = |check: &dyn Fn(&mut fastrand::Rng) -> Ruling| {
                (0..2000).filter(|_| matches!(check(&mut rng), Ruling::Blamed(_))).count()
            };
            let on_setup = blames(&|rng| ruling_on_setup(|_| fails_if(rng.f64() < rate)));
            let on_parallelism = blames(&|rng| ruling_on_parallelism(|_| rng.f64() < rate));
            assert!(on_setup < 50 && on_parallelism < 50, "{on_setup} and {on_parallelism} in 2000 at {rate}");
        }
    }
}
