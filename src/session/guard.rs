//! Chooses the setup of each attempt, and holds back every result that the setup may have caused.
//!
//! A result is in doubt if the test has never passed in its setup, if only the launcher has shown such a failure, or
//! if it failed while other attempts ran. It is released once a pass or a check has cleared that doubt. A part that
//! is blamed is given up for good, and the results that it spoiled are set aside.

use super::check::{Culprit, Ruling};
use super::observation::{Observation, Symptom};
use super::pool;
use super::request::{NetworkRule, Options, Request, Start};
use super::setup::{Choice, Enclosure, Setup};
use super::worker::{Finished, Trouble};
use crate::model::list::add_once;
use crate::model::{Network, Outcome, Process, Tally, text};

/// A flaky test often clears its setup by passing next, so a check waits for so many results in doubt.
const HELD_BEFORE_A_CHECK: usize = 2;
/// After so many checks have found a suspect innocent, it is trusted with any further kind of failure.
const MOST_CHECKS: u32 = 3;
const NOT_CHECKED: &str = "it failed, but that could not be checked in a plain copy of the tree";
const FAILS_IN_A_COPY: &str =
    "it fails in a copy of the tree and not in the tree itself, and namespaces do not work here";
const NEEDS_THE_NETWORK: &str =
    "it reached for the network and failed, and experiments have a private one. --host-network lets it through";
const MOVED_TO_THE_HOSTS_NETWORK: &str =
    "The test reaches for the network, so attempts ran one at a time on the host's.";
const WARM_PROCESS_AGED: &str = "Attempts in one warm process passed at first and then only failed, as if it had \
    grown old. Those were set aside, and the rest were fresh processes.";
const LAUNCHER_AGREES: &str = "flakelab's launcher agreed with the runner's own command, so it started the further \
    attempts, each in a new process. `rerun --fresh` runs the command every time.";
const LAUNCHER_DISAGREES: &str =
    "Every attempt ran the runner's own command, because the test ended otherwise under flakelab's launcher.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Setup,
    Launcher,
    Parallelism,
}

/// What becomes of results once the guard lets go of them.
#[derive(Default)]
pub struct Released {
    pub counted: Vec<Observation>,
    pub set_aside: Vec<Request>,
}

/// A symptom that can neither be counted nor avoided, and why.
struct Unusable {
    symptom: Symptom,
    reason: &'static str,
}

/// How far the runner's launcher, if it has one, may be used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LauncherUse {
    Never,
    /// It has yet to be compared with the runner's own command.
    Untried,
    Trusted,
}

/// The parts of how attempts run that a test may turn out not to bear.
#[derive(Clone, Copy)]
struct Shortcuts {
    /// The setup of a fresh attempt.
    usual: Setup,
    may_fork: bool,
    launcher: LauncherUse,
    may_overlap: bool,
}

pub struct Guard {
    /// What each test begins with.
    at_first: Shortcuts,
    /// The same without the parts that have been given up.
    now: Shortcuts,
    /// The network of the controls, on which attempts fall back.
    plain_network: Network,
    jobs: Option<u32>,
    has_namespaces: bool,
    held: Vec<Finished>,
    given_up: Vec<Culprit>,
    trusted_setups: Vec<Setup>,
    /// The symptoms that have been seen with nothing of ours left to suspect.
    genuine: Vec<Symptom>,
    /// The symptoms that do not come from attempts meeting.
    not_collisions: Vec<Symptom>,
    /// The symptoms that do not come from the launcher.
    not_from_launcher: Vec<Symptom>,
    unusable: Vec<Unusable>,
    setup_checks: u32,
    launcher_checks: u32,
    parallelism_checks: u32,
    notes: Vec<String>,
}

impl Guard {
    /// `has_hooks` means that hooks reset some state which all attempts share.
    pub fn new(choice: &Choice, options: &Options, has_hooks: bool) -> Self {
        let has_private_network = choice.setup.network == Network::Private;
        let is_cut_off = has_private_network && options.network == NetworkRule::Private;
        let is_private = is_cut_off || (has_private_network && options.network == NetworkRule::AsNeeded && !has_hooks);
        let wants_jobs = options.jobs.is_some_and(|jobs| jobs > 1);
        let shortcuts = Shortcuts {
            usual: Setup { network: if is_private { Network::Private } else { Network::Host }, ..choice.setup },
            may_fork: options.may_fork && !has_hooks,
            launcher: if options.may_launch { LauncherUse::Untried } else { LauncherUse::Never },
            // On the host's network attempts can collide on a port, so there they overlap only if the user asks.
            may_overlap: !has_hooks && (is_private || (wants_jobs && !has_private_network)),
        };
        let plain_network = if is_cut_off { Network::Private } else { Network::Host };
        let mut guard = Self::knowing_nothing(shortcuts, plain_network, options.jobs, choice.obstacle.is_none());
        if let Some(obstacle) = &choice.obstacle {
            guard.note(format!("Namespaces do not work here ({obstacle}), so attempts run in copies of the tree."));
        }
        if options.network == NetworkRule::Private && !is_cut_off {
            guard.note("A copy of the tree has no network of its own, so attempts share the host's.".into());
        }
        if has_hooks && wants_jobs {
            guard.note("Hooks reset state that attempts share, so they ran one at a time.".into());
        }
        guard
    }

    fn knowing_nothing(shortcuts: Shortcuts, plain_network: Network, jobs: Option<u32>, has_namespaces: bool) -> Self {
        Self {
            at_first: shortcuts,
            now: shortcuts,
            plain_network,
            jobs,
            has_namespaces,
            held: Vec::new(),
            given_up: Vec::new(),
            trusted_setups: Vec::new(),
            genuine: Vec::new(),
            not_collisions: Vec::new(),
            not_from_launcher: Vec::new(),
            unusable: Vec::new(),
            setup_checks: 0,
            launcher_checks: 0,
            parallelism_checks: 0,
            notes: Vec::new(),
        }
    }

    /// Starts afresh for another test. Only the first comparison of the launcher still stands.
    pub fn forget_test(&mut self) {
        *self = Self::knowing_nothing(self.at_first, self.plain_network, self.jobs, self.has_namespaces);
    }

    pub fn usual_setup(&self) -> Setup {
        self.now.usual
    }

    pub fn is_cut_off_from_network(&self) -> bool {
        self.plain_network == Network::Private
    }

    fn plain(&self, enclosure: Enclosure) -> Setup {
        Setup { network: self.plain_network, ..Setup::plain(enclosure) }
    }

    pub fn may_fork(&self) -> bool {
        self.now.may_fork
    }

    pub fn stop_forking(&mut self) {
        self.now.may_fork = false;
    }

    pub fn may_launch(&self) -> bool {
        self.now.launcher != LauncherUse::Never
    }

    pub fn is_launcher_untried(&self) -> bool {
        self.now.launcher == LauncherUse::Untried
    }

    /// Takes the result of comparing the launcher with the runner's own command.
    pub fn settle_launcher(&mut self, agrees: bool) {
        self.now.launcher = if agrees { LauncherUse::Trusted } else { LauncherUse::Never };
        self.at_first.launcher = self.now.launcher;
        self.note(if agrees { LAUNCHER_AGREES } else { LAUNCHER_DISAGREES }.into());
    }

    pub fn may_overlap(&self) -> bool {
        self.now.may_overlap
    }

    pub fn most_at_once(&self) -> u32 {
        if self.now.may_overlap { self.jobs.unwrap_or_else(pool::share_of_cores) } else { 1 }
    }

    /// `can_fork` says whether the runner could fork this request, and `can_launch` whether its launcher is to start it.
    pub fn setup_for(&self, request: &Request, can_fork: bool, can_launch: bool) -> Setup {
        match request.start {
            Start::Plain if self.now.usual.is_plainest() => self.now.usual,
            Start::Plain => self.plain(Enclosure::Control),
            Start::Forked(_) if self.now.may_fork && can_fork => Setup { process: Process::Forked, ..self.now.usual },
            Start::Forked(_) | Start::Fresh if can_launch => Setup { process: Process::Launched, ..self.now.usual },
            Start::Forked(_) | Start::Fresh => self.now.usual,
        }
    }

    /// The plain setups in which a result in doubt must come again before it counts.
    pub fn controls_for(&self, doubted: &Finished) -> Vec<Setup> {
        let may_use_a_daemon =
            doubted.setup.enclosure == Enclosure::Namespace && doubted.setup.network == Network::Host;
        let enclosures = if self.now.usual.is_plainest() {
            vec![self.now.usual.enclosure]
        } else if may_use_a_daemon {
            vec![Enclosure::Control, Enclosure::ControlWithRealTemp]
        } else if !self.has_namespaces && !doubted.wrote_to_the_tree {
            // Here every copy lies at another path, so only the real tree can clear it.
            vec![Enclosure::None]
        } else {
            vec![Enclosure::Control]
        };
        enclosures.into_iter().map(|enclosure| self.plain(enclosure)).collect()
    }

    /// The outcomes of the results that are in doubt.
    pub fn held(&self) -> Tally {
        let mut tally = Tally::default();
        for finished in &self.held {
            tally.count(finished.observation.outcome(), 1);
        }
        tally
    }

    /// Takes a result. [`Guard::release`] gives it back once it is clear whether it counts.
    pub fn admit(&mut self, mut finished: Finished) {
        match &finished.trouble {
            Some(Trouble::CannotFork(why)) => {
                self.now.may_fork = false;
                self.note(format!("Every attempt was a fresh process, because after loading the test {why}."));
            }
            Some(Trouble::ParentAged) => self.give_up(Culprit::Fork, || WARM_PROCESS_AGED.into()),
            Some(Trouble::ReachedOut) if !self.is_cut_off_from_network() => {
                self.give_up(Culprit::PrivateNetwork, || MOVED_TO_THE_HOSTS_NETWORK.into());
            }
            // Once the test has passed without the network, the lack of it explains no failure.
            Some(Trouble::ReachedOut) if finished.observation.failed() && self.trusted_setups.is_empty() => {
                finished.observation = finished.observation.voided(Outcome::Unknown, NEEDS_THE_NETWORK.into());
            }
            Some(Trouble::ReachedOut) | None => {}
        }
        if finished.observation.passed() {
            add_once(&mut self.trusted_setups, finished.setup);
        } else if finished.setup.process == Process::Fresh {
            add_once(&mut self.not_from_launcher, finished.observation.symptom());
        }
        self.held.push(finished);
    }

    /// The oldest result that is still in doubt.
    pub fn first_in_doubt(&self) -> Option<(&Finished, Doubt)> {
        self.held.iter().find_map(|finished| Some((finished, self.doubt_about(finished)?)))
    }

    /// Whether a check should come before any further attempt.
    pub fn is_check_due(&self) -> bool {
        match self.first_in_doubt() {
            // No further attempt could clear this doubt.
            Some((_, Doubt::Launcher | Doubt::Parallelism)) => true,
            Some((_, Doubt::Setup)) => self.held.len() >= HELD_BEFORE_A_CHECK,
            None => false,
        }
    }

    fn doubt_about(&self, finished: &Finished) -> Option<Doubt> {
        let observation = &finished.observation;
        if observation.passed() || finished.request.is_search || self.is_spoiled(finished) {
            return None;
        }
        if observation.attempt.message() == NEEDS_THE_NETWORK {
            return None;
        }
        let symptom = observation.symptom();
        if self.genuine.contains(&symptom) || self.why_unusable(&symptom).is_some() {
            return None;
        }
        if !finished.setup.is_plainest() && !self.trusted_setups.contains(&finished.setup) {
            return Some(Doubt::Setup);
        }
        let can_be_compared = finished.setup.process == Process::Launched && !finished.needs_launcher;
        let is_new_failure = observation.failed() && !self.not_from_launcher.contains(&symptom);
        if can_be_compared && is_new_failure && self.launcher_checks < MOST_CHECKS {
            return Some(Doubt::Launcher);
        }
        let may_have_collided =
            observation.failed() && observation.at_once > 1 && !self.not_collisions.contains(&symptom);
        (may_have_collided && self.parallelism_checks < MOST_CHECKS).then_some(Doubt::Parallelism)
    }

    /// Whether a result depends on a part that has been given up.
    fn is_spoiled(&self, finished: &Finished) -> bool {
        // A test that could not reach the network may have passed by leaving something out.
        if finished.trouble == Some(Trouble::ReachedOut) && !self.is_cut_off_from_network() {
            return true;
        }
        let uses = |culprit: &Culprit| match culprit {
            Culprit::Fork => finished.setup.process == Process::Forked,
            Culprit::Launcher => finished.setup.process == Process::Launched,
            Culprit::PrivateNetwork => finished.setup.network == Network::Private,
            Culprit::Sandbox(_) => finished.setup.enclosure != self.now.usual.enclosure,
            Culprit::Parallelism => finished.observation.at_once > 1,
        };
        !finished.observation.passed() && self.given_up.iter().any(uses)
    }

    fn why_unusable(&self, symptom: &Symptom) -> Option<&'static str> {
        self.unusable.iter().find(|unusable| unusable.symptom == *symptom).map(|unusable| unusable.reason)
    }

    /// Acts on the ruling of a check.
    pub fn accept(&mut self, doubted: &Finished, doubt: Doubt, ruling: Ruling) {
        let symptom = doubted.observation.symptom();
        tracing::debug!(?doubt, ?ruling, setup = ?doubted.setup, "checked whether flakelab caused a result");
        match (ruling, doubt) {
            (Ruling::Reproduced, Doubt::Setup) => {
                add_once(&mut self.genuine, symptom);
                self.setup_checks += 1;
                if self.setup_checks >= MOST_CHECKS {
                    add_once(&mut self.trusted_setups, doubted.setup);
                }
            }
            (Ruling::Cleared, Doubt::Setup) => add_once(&mut self.trusted_setups, doubted.setup),
            (Ruling::Reproduced | Ruling::Cleared, Doubt::Launcher) => {
                self.not_from_launcher.push(symptom);
                self.launcher_checks += 1;
            }
            (Ruling::Reproduced | Ruling::Cleared, Doubt::Parallelism) => {
                self.not_collisions.push(symptom);
                self.parallelism_checks += 1;
            }
            (Ruling::Undecided, _) => self.unusable.push(Unusable { symptom, reason: NOT_CHECKED }),
            // A whole session in the real tree could do harm that the user did not ask for.
            (Ruling::Blamed(Culprit::Sandbox(Enclosure::None)), _) => {
                self.unusable.push(Unusable { symptom, reason: FAILS_IN_A_COPY });
            }
            (Ruling::Blamed(culprit), _) => {
                self.give_up(culprit, || explain_blame(culprit, doubted.observation.attempt.message()));
            }
        }
    }

    /// Whether a check's own attempts may be counted after this result's ruling.
    pub fn can_use_attempts_like(&self, doubted: &Finished) -> bool {
        self.why_unusable(&doubted.observation.symptom()).is_none()
    }

    fn give_up(&mut self, culprit: Culprit, explanation: impl FnOnce() -> String) {
        if self.given_up.contains(&culprit) {
            return;
        }
        self.given_up.push(culprit);
        self.note(explanation());
        match culprit {
            Culprit::Fork => self.now.may_fork = false,
            Culprit::Launcher => {
                self.now.launcher = LauncherUse::Never;
                self.notes.retain(|note| note != LAUNCHER_AGREES);
            }
            Culprit::PrivateNetwork => self.now.usual.network = Network::Host,
            Culprit::Sandbox(replacement) => self.now.usual = self.plain(replacement),
            Culprit::Parallelism => {}
        }
        // Attempts on the host's network could collide on a port.
        self.now.may_overlap &= matches!(culprit, Culprit::Fork | Culprit::Launcher);
    }

    /// Lets go of the results that are no longer in doubt, in the order in which they ended.
    pub fn release(&mut self) -> Released {
        let mut released = Released::default();
        for finished in std::mem::take(&mut self.held) {
            if self.doubt_about(&finished).is_some() {
                self.held.push(finished);
            } else if self.is_spoiled(&finished) {
                tracing::debug!(setup = ?finished.setup, given_up = ?self.given_up, "an attempt was set aside");
                // The attempts that compare the launcher answer no request of the driver's.
                released.set_aside.extend(finished.observation.request.map(|_| finished.request));
            } else {
                released.counted.push(self.count(finished.observation));
            }
        }
        released
    }

    fn count(&self, observation: Observation) -> Observation {
        if observation.passed() {
            return observation;
        }
        match self.why_unusable(&observation.symptom()) {
            Some(reason) => observation.voided(Outcome::InfraFailure, reason.into()),
            None => observation,
        }
    }

    /// Drops the results that are still in doubt when a session is stopped, and says so.
    pub fn drop_unchecked(&mut self) {
        let failures = self.held.drain(..).filter(|finished| finished.observation.failed()).count();
        if failures > 0 {
            let failures = text::count(failures, "failure");
            self.note(format!("It stopped before it could check that flakelab was not the cause of {failures}, so that is not counted."));
        }
    }

    pub fn note(&mut self, note: String) {
        tracing::debug!("{note}");
        add_once(&mut self.notes, note);
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }
}

fn explain_blame(culprit: Culprit, message: &str) -> String {
    let (where_it_went_wrong, remedy) = match culprit {
        Culprit::Fork => ("in a warm process", "were fresh processes"),
        Culprit::Launcher => ("under flakelab's launcher", "ran the runner's own command"),
        Culprit::PrivateNetwork => ("on a private network", "ran one at a time on the host's"),
        Culprit::Sandbox(_) => ("in flakelab's usual sandbox", "ran one at a time in a plain copy of the tree"),
        Culprit::Parallelism => ("beside another attempt", "ran one at a time"),
    };
    format!(
        "It went wrong only {where_it_went_wrong}, so those attempts were set aside and the rest {remedy}: {message}"
    )
}
