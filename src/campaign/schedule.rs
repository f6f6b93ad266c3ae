//! Chooses the conditions of each attempt, and which results may count.
//!
//! Attempts run side by side only on private networks, where they cannot meet. Anything that could make
//! flakelab the cause of a failure sends the campaign back to the plain way: one fresh process at a time,
//! on the host's network.

use super::Plan;
use super::shortcut::Shortcut;
use super::worker::{Finished, Ticket};
use crate::model::{Company, Isolation, Network, Outcome, Process, Setting, text};

/// What is fixed at start-up, such as Python's hash seed, gets this many chances before any fork.
const FRESH_FIRST: u32 = 12;
/// A shortcut needs room for a held result, a plain attempt and a second try.
const LEAST_FOR_SHORTCUTS: u32 = 3;

pub struct Schedule {
    plan: Plan,
    pub isolation: Isolation,
    network: Shortcut,
    fork: Shortcut,
    /// Attempts may overlap on the host's network, because the user asked for jobs and nothing has failed.
    overlap: bool,
    /// Attempts have met in something that no sandbox covers.
    serial: bool,
    pub notes: Vec<String>,
}

impl Schedule {
    /// `outside_state` means that hooks reset something which all attempts share.
    pub fn new(plan: &Plan, isolation: Isolation, private_network: bool, can_fork: bool, outside_state: bool) -> Self {
        let offered = |possible: bool| match possible && !outside_state && plan.planned() >= LEAST_FOR_SHORTCUTS {
            true => Shortcut::default(),
            false => Shortcut::refused(),
        };
        let mut notes = Vec::new();
        if outside_state && plan.jobs.is_some_and(|jobs| jobs > 1) {
            notes.push("Hooks reset state that attempts share, so they ran one at a time.".into());
        }
        Self {
            plan: plan.clone(),
            isolation,
            network: offered(private_network),
            fork: offered(can_fork && !plan.fresh),
            overlap: !private_network && !outside_state && plan.jobs.is_some_and(|jobs| jobs > 1),
            serial: false,
            notes,
        }
    }

    pub fn held(&self) -> u32 {
        self.network.held() + self.fork.held()
    }

    /// The next attempt, and how many may be running with it. `last` is set when the plan has no room left
    /// for a result that might not count.
    pub fn next(&self, counted: u32, cores: u32, last: bool) -> (Ticket, u32) {
        let takes = |shortcut: &Shortcut| shortcut.is_proven() || (shortcut.is_next() && !last);
        // One question at a time, so that a failure has one suspect.
        let settled = self.network.is_proven() || self.network.is_refused();
        let may_fork = settled && counted >= FRESH_FIRST && !self.fork.is_refused();
        let (private, forked) = (takes(&self.network), may_fork && takes(&self.fork));
        let conditions = Setting {
            company: self.plan.company,
            shuffle_seed: (self.plan.company == Company::Shuffled).then(|| fastrand::u32(1..1 << 31)),
            isolation: self.isolation,
            network: if private { Network::Private } else { Network::Host },
            process: if forked { Process::Forked } else { Process::Fresh },
        };
        let on_trial = may_fork && !self.fork.is_proven();
        let side_by_side = (self.network.is_proven() || self.overlap) && !on_trial && !self.serial;
        let most = if side_by_side { self.plan.jobs.unwrap_or(cores) } else { 1 };
        (
            Ticket {
                conditions,
                forks_per_parent: (counted / 3).clamp(4, 50),
                overlaps: self.overlap,
                in_parallel: most > 1,
            },
            most,
        )
    }

    /// Takes a result, and returns those that count from now on.
    pub fn admit(&mut self, mut finished: Finished) -> Vec<Finished> {
        let Setting { isolation, network, process, .. } = finished.attempt.setting;
        let went_wrong = finished.attempt.outcome != Outcome::Pass;
        if let Some(why) = finished.cannot_fork.take() {
            self.fork.refuse();
            self.notes.push(format!("Every attempt was a fresh process, because after loading the test {why}."));
        }
        if finished.parent_aged {
            self.fork.refuse();
            self.notes.push("Forks began to fail as their parent grew old, so that did not count and the rest were fresh processes.".into());
            return Vec::new();
        }
        if finished.reached_out {
            self.network.refuse();
            self.notes.push("The test reaches for the network, so attempts ran one at a time on the host's.".into());
            return Vec::new();
        }
        if went_wrong
            && isolation == Isolation::Namespace
            && self.plan.isolation.is_none()
            && crossed_devices(&finished.attempt.output)
        {
            self.isolation = Isolation::Copy;
            self.network.refuse();
            self.notes.push("An overlay refused one of the test's renames, so that attempt was set aside.".into());
            return Vec::new();
        }
        if finished.attempt.outcome.failed()
            && (finished.overlapped || (finished.in_parallel && collided(finished.attempt.message())))
        {
            (self.overlap, self.serial) = (false, true);
            self.notes.push(format!(
                "An attempt failed while others may have held its port or file, so it was set aside and the rest ran one at a time: {}",
                finished.attempt.message()
            ));
            return Vec::new();
        }
        let mut counted = Vec::new();
        for finished in self.network.admit(finished, network == Network::Private) {
            let forked = process == Process::Forked && finished.attempt.setting.process == Process::Forked;
            counted.extend(self.fork.admit(finished, forked));
        }
        self.set_aside(Shortcut::is_discredited);
        counted
    }

    /// Drops what the `chosen` shortcuts still hold, and says so.
    pub fn set_aside(&mut self, chosen: fn(&Shortcut) -> bool) {
        for (shortcut, way) in [(&mut self.network, "on a private network"), (&mut self.fork, "in a forked process")] {
            if shortcut.held() > 0 && chosen(shortcut) {
                let attempts = text::count(shortcut.refuse(), "trial attempt");
                self.notes
                    .push(format!("{attempts} {way} did not pass, and did not count: that may have been the cause."));
            }
        }
    }
}

/// The tree and /tmp are separate mounts under overlays, where they are often one file system outside.
fn crossed_devices(output: &str) -> bool {
    ["nvalid cross-device link", "cross-device link not permitted"].iter().any(|words| output.contains(words))
}

/// Whether a failure reads like two attempts meeting at a fixed path outside the sandbox.
fn collided(message: &str) -> bool {
    let signs = [
        "file exists",
        "already exists",
        "eexist",
        "already in use",
        "is locked",
        "resource busy",
        "temporarily unavailable",
    ];
    signs.iter().any(|sign| message.to_lowercase().contains(sign))
}
