//! The loop of a session: it starts the attempts that a driver asks for, and delivers those that count.

use super::Session;
use super::check::{self, Interrupted, Repeat};
use super::guard::Doubt;
use super::network_lock::NetworkAccess;
use super::observation::{Observation, Symptom};
use super::request::{Driver, Flow, Request, Start};
use super::setup::Setup;
use super::worker::{Finished, Trouble};
use crate::model::Process;
use anyhow::Result;

impl Session<'_> {
    /// Executes what the driver asks for until it wants no more, or until the session is stopped.
    pub fn drive(&mut self, driver: &mut dyn Driver) -> Result<()> {
        let mut drive = Drive { session: self, driver, waiting: None, is_machine_taken: false };
        let result = drive.run();
        if result.is_err() {
            self.stop();
            while self.pool.running() > 0 {
                self.pool.wait_for_attempt();
            }
        }
        self.guard.drop_unchecked();
        result
    }
}

struct Drive<'drive, 'checkout> {
    session: &'drive mut Session<'checkout>,
    driver: &'drive mut dyn Driver,
    /// A request that waits until it can have the machine to itself.
    waiting: Option<Request>,
    /// The latest attempt to start must have the machine to itself.
    is_machine_taken: bool,
}

/// A large build may use up an attempt's time before it reaches the test, and needs its launcher all the more.
const TIMEOUTS_FOR_A_SLOW_BUILD: u32 = 10;

/// Whether an attempt's time ended before its test was seen to be running.
fn ran_out_of_time_unseen(finished: &Finished, request: &Request) -> bool {
    let attempt = &finished.observation.attempt;
    !attempt.outcome.observed() && attempt.duration_ms >= request.timeout.as_secs_f64() * 1000.0
}

impl Drive<'_, '_> {
    fn run(&mut self) -> Result<()> {
        while self.session.launcher().is_some()
            && self.session.guard.is_launcher_untried()
            && !self.session.is_stopped()
        {
            self.compare_launcher()?;
        }
        loop {
            self.start_attempts();
            if self.session.pool.running() > 0 {
                if let Some(finished) = self.wait_for_attempt()? {
                    self.session.guard.admit(finished);
                    self.deliver_released()?;
                }
                continue;
            }
            match self.session.guard.first_in_doubt() {
                Some((doubted, doubt)) if !self.session.is_stopped() => self.check(doubted.clone(), doubt)?,
                _ => return Ok(()),
            }
        }
    }

    /// Starts as many attempts as are wanted and may run at once. A check that is due lets the others end first.
    fn start_attempts(&mut self) {
        while !self.session.is_stopped() && !self.session.guard.is_check_due() {
            let running = self.session.pool.running();
            if running >= self.session.guard.most_at_once() || (running > 0 && self.is_machine_taken) {
                return;
            }
            let unsettled = running + self.session.guard.held().runs();
            let Some(request) = self.waiting.take().or_else(|| self.driver.next_request(unsettled)) else { return };
            let needs_the_machine = request.conditions.need_the_machine() || matches!(request.start, Start::Plain);
            if needs_the_machine && running > 0 {
                self.waiting = Some(request);
                return;
            }
            self.is_machine_taken = needs_the_machine;
            let can_fork = self.session.runner().warm().is_some_and(|forks| forks.can_apply(&request.conditions));
            let can_launch = self.session.can_launch(&request.conditions);
            self.start(self.session.guard.setup_for(&request, can_fork, can_launch), request);
        }
    }

    fn start(&mut self, mut setup: Setup, request: Request) {
        // This holds for the attempts of a check too, which would otherwise run the tests in another order.
        if self.session.must_launch(&request.conditions) {
            setup.process = Process::Launched;
        }
        let Session { pool, harness, guard, .. } = self.session;
        let shares_the_host = guard.may_overlap() && setup.has_same_sandbox(guard.usual_setup());
        let access = if shares_the_host { NetworkAccess::Shared } else { NetworkAccess::Exclusive };
        pool.start_attempt(harness, setup, request, access);
    }

    /// Waits a moment for an attempt to end. One that was cancelled, or that ended after a change to the checkout,
    /// is dropped.
    fn wait_for_attempt(&mut self) -> Result<Option<Finished>> {
        self.driver.tick();
        self.session.stop_if_out_of_time();
        let session = &mut *self.session;
        let Some(finished) = session.pool.wait_for_attempt() else { return Ok(None) };
        let attempt = &finished.observation.attempt;
        tracing::debug!(outcome = %attempt.outcome, conditions = %attempt.conditions, setup = ?finished.setup, "an attempt ended");
        if finished.was_cancelled || session.change.is_some() {
            return Ok(None);
        }
        let so_far = session.delivered + session.guard.held();
        session.change = session.input_watch.change_before(attempt.outcome, so_far, session.checkout)?;
        if let Some(change) = &session.change {
            tracing::debug!("stopping, because {change}");
            session.stop();
            return Ok(None);
        }
        Ok(Some(finished))
    }

    fn deliver_released(&mut self) -> Result<()> {
        let released = self.session.guard.release();
        for request in released.set_aside {
            self.driver.set_aside(request);
        }
        released.counted.into_iter().try_for_each(|observation| self.deliver(observation))
    }

    fn deliver(&mut self, observation: Observation) -> Result<()> {
        self.session.delivered.count(observation.outcome(), 1);
        if self.driver.record(observation)? == Flow::Stop {
            self.session.stop();
        }
        Ok(())
    }

    /// Runs the test by itself with the runner's own command, and then with the launcher until that ends alike.
    /// The launcher's attempts count only if it does.
    fn compare_launcher(&mut self) -> Result<()> {
        let own_command = self.session.guard.usual_setup();
        let launched = Setup { process: Process::Launched, ..own_command };
        let request = Request::new(self.session.target().timeout);
        let patient_request = Request::new(request.timeout.saturating_mul(TIMEOUTS_FOR_A_SLOW_BUILD));
        let mut repeater = Repeater { drive: self, request: &request, attempts: Vec::new(), error: None };
        let mut expected = repeater.once(own_command);
        if repeater.attempts.iter().any(|attempt| ran_out_of_time_unseen(attempt, &request)) {
            repeater.request = &patient_request;
            expected = repeater.once(own_command);
            repeater.request = &request;
        }
        let comparison = expected.and_then(|expected| check::launcher_agrees(&mut repeater, launched, &expected));
        let Repeater { mut attempts, error, .. } = repeater;

        // A test that reaches out is moved to the host's network, so it is compared again there.
        let has_reached_out = attempts.iter().any(|attempt| attempt.trouble == Some(Trouble::ReachedOut))
            && !self.session.is_cut_off_from_network();
        match comparison {
            Err(Interrupted) => self.session.stop(),
            Ok(_) if has_reached_out => attempts.retain(|attempt| attempt.trouble.is_some()),
            Ok(agrees) => self.session.guard.settle_launcher(agrees),
        }
        if comparison != Ok(true) {
            attempts.retain(|attempt| attempt.setup == own_command || (has_reached_out && attempt.trouble.is_some()));
        }
        for mut attempt in attempts {
            attempt.observation.request = None;
            self.session.guard.admit(attempt);
        }
        self.deliver_released()?;
        error.map_or(Ok(()), Err)
    }

    /// Finds out whether flakelab caused a result, and then releases what that settles.
    fn check(&mut self, doubted: Finished, doubt: Doubt) -> Result<()> {
        let controls = self.session.guard.controls_for(&doubted);
        let mut repeater = Repeater { drive: self, request: &doubted.request, attempts: Vec::new(), error: None };
        let ruling = match doubt {
            Doubt::Setup => check::check_setup(&mut repeater, &doubted.observation.symptom(), doubted.setup, &controls),
            Doubt::Launcher => check::check_launcher(&mut repeater, doubted.setup),
            Doubt::Parallelism => check::check_parallelism(&mut repeater, doubted.setup, doubted.observation.at_once),
        };
        let Repeater { attempts, error, .. } = repeater;
        let Ok(ruling) = ruling else {
            self.session.stop();
            return error.map_or(Ok(()), Err);
        };
        self.session.guard.accept(&doubted, doubt, ruling);
        self.deliver_released()?;
        if self.session.guard.can_use_attempts_like(&doubted) {
            self.deliver_first_pass_and_failure(attempts)?;
        }
        Ok(())
    }

    /// A check chooses its attempts by their outcomes, so counting them would bend the failure rate. But a verdict
    /// must never lack a pass or a genuine failure that was seen, so the first of each does count.
    fn deliver_first_pass_and_failure(&mut self, attempts: Vec<Finished>) -> Result<()> {
        // A control is a plainest setup, against which a check compares the one in doubt.
        // A control can have a fault of its own, which the next one shows. So only the last vouches for a failure.
        let last_control = attempts.iter().map(|attempt| attempt.setup).rfind(|setup| setup.is_plainest());
        for Finished { observation, setup, .. } in attempts {
            let delivered = self.session.delivered;
            let is_first_pass = observation.passed() && delivered.passes == 0;
            let is_first_failure = observation.failed() && Some(setup) == last_control && delivered.fails == 0;
            if is_first_pass || is_first_failure {
                self.deliver(Observation { request: None, ..observation })?;
            }
        }
        Ok(())
    }
}

/// Makes the attempts of a check, and keeps them.
struct Repeater<'check, 'drive, 'checkout> {
    drive: &'check mut Drive<'drive, 'checkout>,
    request: &'check Request,
    attempts: Vec<Finished>,
    /// What interrupted the check, if it was an error.
    error: Option<anyhow::Error>,
}

impl Repeat for Repeater<'_, '_, '_> {
    fn side_by_side(&mut self, setup: Setup, count: u32) -> Result<Vec<Symptom>, Interrupted> {
        for _ in 0..count {
            self.drive.start(setup, self.request.clone());
        }
        let mut symptoms = Vec::new();
        while self.drive.session.pool.running() > 0 {
            // A ruling rests on every one of these attempts, so none may come from other inputs.
            self.drive.session.input_watch.look_next_time();
            match self.drive.wait_for_attempt() {
                Ok(Some(finished)) => {
                    symptoms.push(finished.observation.symptom());
                    self.attempts.push(finished);
                }
                Ok(None) => {}
                Err(error) => {
                    self.error = Some(error);
                    return Err(Interrupted);
                }
            }
        }
        if symptoms.len() == count as usize { Ok(symptoms) } else { Err(Interrupted) }
    }
}
