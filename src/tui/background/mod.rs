//! Carries out effects on other threads, and sends the results back as events.
//!
//! The screen's thread calls the methods of [`Background`], and none of them waits: each only hands work to a
//! thread. Work that might be slow for the same reason shares a thread, so that a locked store, for example,
//! holds up neither a scan nor a change of theme.

mod executions;
mod reads;
mod user_settings;
mod worker;
mod writes;

use super::effect::{Execute, Execution, Read, ScanRequest, Write};
use super::event::Event;
use crate::app::{BUDGET, Steering, Subject};
use crate::output::Opening;
use crate::sandbox::Cancel;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use tokio::sync::mpsc::{self, UnboundedSender};
use user_settings::UserSettings;
use worker::{Queue, Threads, Worker};

pub struct Background {
    threads: Threads,
    settings: Arc<UserSettings>,
    scans: Sender<ScanRequest>,
    records: Sender<()>,
    details: Sender<Subject>,
    /// Proposals and approvals share a queue, so that a proposal knows of every approval given before it.
    proposals: Queue,
    project_writes: Queue,
    theme_writes: Queue,
    copies: Queue,
    steers: Queue,
    running: Vec<Running>,
    /// Steers the latest diagnosis.
    steering: Steering,
    /// Work that must not be cut off holds a clone of this. The channel closes when the last clone is dropped.
    exit_guard: mpsc::Sender<()>,
    exit_guards_dropped: mpsc::Receiver<()>,
}

/// A thread that is running tests.
struct Running {
    execution: Execution,
    cancel: Cancel,
    thread: JoinHandle<()>,
}

impl Background {
    pub fn start(opening: Opening, events: UnboundedSender<Event>) -> Self {
        let threads = Threads::new(events);
        let settings = Arc::new(UserSettings::new(opening.clone()));
        let watched_settings = Arc::clone(&settings);
        threads.spawn(move |worker| watched_settings.load_and_watch(worker));
        threads.spawn(move |worker| reads::open_and_watch(worker, &opening));

        let mut scanner = reads::Scanner::default();
        let (exit_guard, exit_guards_dropped) = mpsc::channel(1);
        Self {
            settings,
            scans: threads
                .merging_queue(ScanRequest::merged_with, move |worker, request| scanner.scan(worker, request)),
            records: threads.merging_queue(|(), ()| (), |worker, ()| reads::load_records(worker)),
            details: threads.merging_queue(|_earlier, later| later, reads::load_detail),
            proposals: threads.queue(),
            project_writes: threads.queue(),
            theme_writes: threads.queue(),
            copies: threads.queue(),
            steers: threads.queue(),
            running: Vec::new(),
            steering: Steering::new(BUDGET),
            exit_guard,
            exit_guards_dropped,
            threads,
        }
    }

    pub fn read(&mut self, read: Read) {
        // A send fails only if its thread has panicked, and a panic ends the process.
        match read {
            Read::Scan(request) => _ = self.scans.send(request),
            Read::Records => _ = self.records.send(()),
            Read::Detail(subject) => _ = self.details.send(subject),
            Read::TestList => _ = self.threads.spawn(reads::list_tests),
            Read::PlaceToEdit(test) => _ = self.threads.spawn(move |worker| reads::find_place_to_edit(worker, &test)),
            Read::Proposals { purpose, tests, plan } => {
                self.proposals.push(move |worker| reads::propose(worker, purpose, &tests, &plan));
            }
            Read::DiagnosisProposal(test, request) => {
                self.proposals.push(move |worker| reads::propose_diagnosis(worker, &test, request));
            }
            Read::RunProposal(request) => _ = self.threads.spawn(move |worker| reads::propose_run(worker, *request)),
            Read::HuntProposal(request) => _ = self.threads.spawn(move |worker| reads::propose_hunt(worker, *request)),
        }
    }

    pub fn write(&mut self, write: Write) {
        let settings = Arc::clone(&self.settings);
        let queue = match write {
            // These can take minutes. Each is stored whole or not at all, so quitting need not wait for it.
            Write::Import { .. } | Write::Sync { .. } => {
                self.threads.spawn(move |worker| writes::perform(worker, &settings, write));
                return;
            }
            Write::Approval(_) => &mut self.proposals,
            Write::Theme(_) => &mut self.theme_writes,
            Write::Clipboard(_) => &mut self.copies,
            Write::Baseline(_)
            | Write::Suppression { .. }
            | Write::Quarantine(_)
            | Write::QuarantineMerge
            | Write::Pin { .. }
            | Write::Unpin { .. }
            | Write::Page { .. } => &mut self.project_writes,
        };
        let exit_guard = self.exit_guard.clone();
        queue.push(move |worker| {
            writes::perform(worker, &settings, write);
            drop(exit_guard);
        });
    }

    pub fn execute(&mut self, execute: Execute) {
        match execute {
            Execute::Campaign(id, proposal) => self.launch(Execution::Campaign(id), move |worker, cancel| {
                executions::campaign(worker, id, &proposal, cancel);
            }),
            Execute::Diagnosis(proposal, request) => {
                self.steering = Steering::new(BUDGET);
                let steering = self.steering.clone();
                self.launch(Execution::Investigation, move |worker, cancel| {
                    executions::diagnosis(worker, &proposal, &request, &steering, cancel);
                });
            }
            Execute::Verification(proposal) => self.launch(Execution::Investigation, move |worker, cancel| {
                executions::verification(worker, &proposal, cancel);
            }),
            Execute::Blame(proposal, request) => self.launch(Execution::Investigation, move |worker, cancel| {
                executions::blame(worker, &proposal, &request, cancel);
            }),
            Execute::Steer(steer) => {
                let steering = self.steering.clone();
                self.steers.push(move |worker| executions::steer(worker, &steering, steer));
            }
            Execute::Run(proposal) => self.launch(Execution::Run, move |worker, cancel| {
                executions::run(worker, &proposal, cancel);
            }),
            Execute::Hunt(proposal) => self.launch(Execution::Hunt, move |worker, cancel| {
                executions::hunt(worker, &proposal, cancel);
            }),
            Execute::Cancel(execution) => {
                for running in self.running.iter().filter(|running| running.execution == execution) {
                    running.cancel.cancel();
                }
            }
        }
    }

    fn launch(&mut self, execution: Execution, work: impl FnOnce(&Worker, &Cancel) + Send + 'static) {
        let cancel = match Cancel::new() {
            Ok(cancel) => cancel,
            Err(error) => return self.threads.send(executions::not_started(execution, &error)),
        };
        let workers_cancel = cancel.clone();
        let exit_guard = self.exit_guard.clone();
        let thread = self.threads.spawn(move |worker| {
            work(worker, &workers_cancel);
            drop(exit_guard);
        });
        self.running.retain(|running| !running.thread.is_finished());
        self.running.push(Running { execution, cancel, thread });
    }

    /// Has an error of the event loop's own shown like any other.
    pub fn report_failure(&self, error: &anyhow::Error) {
        self.threads.send(Event::Failed(format!("{error:#}")));
    }

    /// Cancels the tests, and waits until their results are stored and every write is done.
    pub async fn finish(mut self) {
        for running in &self.running {
            running.cancel.cancel();
        }
        drop(self.exit_guard);
        self.exit_guards_dropped.recv().await;
    }
}
