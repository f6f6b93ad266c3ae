//! Decides when each test begins.
//!
//! The harness starts tests in the order of their names. Given enough threads it starts all of them at once, and each
//! thread then waits here until it is let go.

use crate::events::Event;
use crate::hash_keys::mix;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, hint, thread};

/// Names a file with one test a line, in the order in which they are to begin. Without it, no test is held.
const ORDER_VARIABLE: &str = "FLAKELAB_RUST_ORDER";
/// Says how many tests may run at a time.
const AT_ONCE_VARIABLE: &str = "FLAKELAB_RUST_AT_ONCE";

/// A thread waits no longer for the others to wake up, since they may need its core for that.
const LONGEST_SPIN: Duration = Duration::from_millis(5);
/// Tests that begin together are each late by up to 2 to this power, in microseconds.
const LONGEST_LAG_EXPONENT: u64 = 10;

/// The threads that have been let go together, and have not woken up yet.
static STILL_ASLEEP: AtomicUsize = AtomicUsize::new(0);

pub struct Schedule {
    /// The place of each test in the order.
    places: BTreeMap<String, usize>,
    at_once: usize,
    /// How many tests the harness has yet to start.
    unstarted: usize,
    /// The tests that have started and not ended, by their place and name. Sending lets one go.
    held: BTreeMap<(usize, String), Option<Sender<()>>>,
    /// For the thread that the harness is about to create.
    next_turn: Option<Turn>,
}

/// What a test's thread waits for.
pub struct Turn {
    signal: Receiver<()>,
    is_shared: bool,
}

impl Schedule {
    pub fn requested() -> Self {
        let order = env::var_os(ORDER_VARIABLE).and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
        let places = order.lines().map(String::from).zip(0..).collect();
        let at_once = env::var(AT_ONCE_VARIABLE).ok().and_then(|number| number.parse().ok()).unwrap_or(1);
        Self { places, at_once, unstarted: 0, held: BTreeMap::new(), next_turn: None }
    }

    pub fn holds_tests(&self) -> bool {
        !self.places.is_empty()
    }

    pub fn take_turn(&mut self) -> Option<Turn> {
        self.next_turn.take()
    }

    /// `before_test` is called just before each test begins.
    pub fn follow(&mut self, event: Event, mut before_test: impl FnMut(&str)) {
        match event {
            Event::SuiteStarted { tests } => self.unstarted = tests,
            Event::TestStarted(test) if !self.holds_tests() => before_test(&test),
            Event::TestStarted(test) => self.hold(test),
            Event::TestEnded(test) => drop(self.held.remove(&self.key_of(test))),
        }
        if self.unstarted == 0 {
            self.let_the_first_go(before_test);
        }
    }

    fn key_of(&self, test: String) -> (usize, String) {
        (self.places.get(&test).copied().unwrap_or_default(), test)
    }

    fn hold(&mut self, test: String) {
        let (sender, signal) = mpsc::channel();
        self.held.insert(self.key_of(test), Some(sender));
        self.next_turn = Some(Turn { signal, is_shared: self.at_once > 1 });
        self.unstarted = self.unstarted.saturating_sub(1);
    }

    fn let_the_first_go(&mut self, mut before_test: impl FnMut(&str)) {
        let first = self.held.iter_mut().take(self.at_once);
        let waiting: Vec<_> = first.filter_map(|((_, test), signal)| Some((test, signal.take()?))).collect();
        STILL_ASLEEP.fetch_add(waiting.len(), Ordering::SeqCst);
        for (test, signal) in waiting {
            before_test(test);
            // An ignored test has no thread to wake, so this may fail.
            let _ = signal.send(());
        }
    }
}

impl Turn {
    pub fn wait(self) {
        let _ = self.signal.recv();
        STILL_ASLEEP.fetch_sub(1, Ordering::SeqCst);
        if self.is_shared {
            // Many a test takes less time than a thread needs to wake up.
            spin(LONGEST_SPIN, || STILL_ASLEEP.load(Ordering::SeqCst) > 0);
            spin(random_lag(), || true);
        }
    }
}

/// Which test must be ahead for a clash, and by how much, is not known. So every order of magnitude gets its chance.
fn random_lag() -> Duration {
    let random = mix((SystemTime::now(), thread::current().id()));
    let longest_nanoseconds = 1000 << (random % (LONGEST_LAG_EXPONENT + 1));
    Duration::from_nanos(mix(random) % longest_nanoseconds)
}

fn spin(longest: Duration, goes_on: impl Fn() -> bool) {
    let began = Instant::now();
    while goes_on() && began.elapsed() < longest {
        hint::spin_loop();
    }
}
