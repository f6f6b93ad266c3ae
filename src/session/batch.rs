//! Executes a fixed list of attempts.

use super::Session;
use super::interpret;
use super::observation::Observation;
use super::request::{Driver, Flow, Request};
use crate::model::Outcome;
use anyhow::Result;
use std::collections::VecDeque;

impl Session<'_> {
    /// Makes one attempt for each request, and answers in the same order. A request that the end of the session
    /// cut off has an unknown outcome.
    ///
    /// `on_attempt` sees every attempt that counts as it ends, and that includes any that a check adds.
    pub fn execute(
        &mut self,
        requests: &[Request],
        on_attempt: &mut dyn FnMut(&Observation) -> Result<()>,
    ) -> Result<Vec<Observation>> {
        let numbered = requests.iter().enumerate().map(|(number, request)| Request { number, ..request.clone() });
        let mut batch = Batch { queue: numbered.collect(), answers: vec![None; requests.len()], on_attempt };
        self.drive(&mut batch)?;

        // The caller acts on the answers at once, so they must all come from the same inputs.
        if self.change.is_none() {
            self.change = self.input_watch.change_now(self.checkout)?;
        }
        let reason = match &self.change {
            Some(change) => change.to_string(),
            None if self.harness.cancels.user.is_cancelled() => "it was stopped".into(),
            None => "the time ran out. --budget gives it more".into(),
        };
        if self.change.is_some() {
            self.stop();
            batch.answers.fill(None);
        }
        let cut_off = |request: &Request| {
            interpret::not_made(&self.harness, &request.conditions, Outcome::Unknown, reason.clone())
        };
        let answers = batch.answers.into_iter().zip(requests);
        Ok(answers.map(|(answer, request)| answer.unwrap_or_else(|| cut_off(request))).collect())
    }
}

struct Batch<'a> {
    queue: VecDeque<Request>,
    answers: Vec<Option<Observation>>,
    on_attempt: &'a mut dyn FnMut(&Observation) -> Result<()>,
}

impl Driver for Batch<'_> {
    fn next_request(&mut self, _unsettled: u32) -> Option<Request> {
        self.queue.pop_front()
    }

    fn record(&mut self, observation: Observation) -> Result<Flow> {
        (self.on_attempt)(&observation)?;
        if let Some(number) = observation.request {
            self.answers[number] = Some(observation);
        }
        Ok(Flow::Continue)
    }

    fn set_aside(&mut self, request: Request) {
        self.queue.push_front(request);
    }
}
