//! Does the loop's work on other threads, and sends the results back as events.

use super::event::{Effect, Event, JobId, Outcome};
use crate::config::baseline;
use crate::git::Scope;
use crate::model::text;
use crate::output::history;
use crate::sandbox::Cancel;
use crate::workbench::{Scan, Subject, Workbench};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use tokio::sync::mpsc::UnboundedSender;

pub struct Background {
    workbench: Workbench,
    events: UnboundedSender<Event>,
    scans: Sender<(Scope, Vec<String>)>,
    recalls: Sender<()>,
    details: Sender<Subject>,
    campaigns: Vec<(JobId, Cancel, JoinHandle<()>)>,
}

fn told<T>(result: anyhow::Result<T>) -> Outcome<T> {
    result.map_err(|error| format!("{error:#}"))
}

/// A thread that does one job at a time. Requests that arrive meanwhile are merged into one.
fn lane<T: Send + 'static>(
    events: &UnboundedSender<Event>,
    merge: fn(T, T) -> T,
    mut work: impl FnMut(T) -> Event + Send + 'static,
) -> Sender<T> {
    let (events, (sender, requests)) = (events.clone(), mpsc::channel());
    thread::spawn(move || {
        while let Ok(first) = requests.recv() {
            let _ = events.send(work(requests.try_iter().fold(first, merge)));
        }
    });
    sender
}

fn scan_lane(workbench: Workbench, events: &UnboundedSender<Event>) -> Sender<(Scope, Vec<String>)> {
    let merge = |(_, earlier): (Scope, Vec<String>), (scope, later): (Scope, Vec<String>)| {
        (scope, if earlier.is_empty() || later.is_empty() { Vec::new() } else { [earlier, later].concat() })
    };
    let mut last: Option<Scan> = None;
    lane(events, merge, move |(scope, touched)| {
        let scan = match last.take().filter(|last| last.scope == scope) {
            Some(mut scan) => workbench.rescan(&mut scan, &touched).map(|()| scan),
            None => workbench.scan(&scope),
        };
        last = scan.as_ref().ok().cloned();
        Event::Scanned(scope, told(scan))
    })
}

impl Background {
    pub fn start(workbench: Workbench, events: UnboundedSender<Event>) -> Self {
        let (watching, watched) = (workbench.clone(), events.clone());
        thread::spawn(move || {
            if let Err(error) = watching.watch(|touched| watched.send(Event::Touched(touched)).is_ok()) {
                let _ = watched
                    .send(Event::Failed(format!("cannot watch the working tree: {error:#}. Restart to see changes")));
            }
        });
        let (recalling, detailing) = (workbench.clone(), workbench.clone());
        Self {
            scans: scan_lane(workbench.clone(), &events),
            recalls: lane(
                &events,
                |(), ()| (),
                move |()| Event::Recalled(recalling.repo.head().unwrap_or_default(), told(recalling.history())),
            ),
            details: lane(
                &events,
                |_, later| later,
                move |subject: Subject| {
                    Event::Detailed(subject.clone(), told(detailing.detail(&subject).map(Box::new)))
                },
            ),
            campaigns: Vec::new(),
            workbench,
            events,
        }
    }

    fn spawn(
        &self,
        work: impl FnOnce(&Workbench, &UnboundedSender<Event>) -> Event + Send + 'static,
    ) -> JoinHandle<()> {
        let (workbench, events) = (self.workbench.clone(), self.events.clone());
        thread::spawn(move || _ = events.send(work(&workbench, &events)))
    }

    fn wrote(&self, result: anyhow::Result<String>) {
        let _ = self.events.send(told(result).map_or_else(Event::Failed, Event::Wrote));
    }

    pub fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::Scan(scope, touched) => _ = self.scans.send((scope, touched)),
            Effect::Recall => _ = self.recalls.send(()),
            Effect::Detail(subject) => _ = self.details.send(subject),
            Effect::ListTests => {
                self.spawn(|workbench, _| {
                    Event::Listed(told(workbench.tests()).map(|sites| sites.into_iter().map(|site| site.id).collect()))
                });
            }
            // Here rather than on a thread, so that a `y` typed straight after `r` finds the question asked.
            Effect::Propose(tests, plan) => {
                let proposals = tests.iter().map(|test| {
                    let proposal = self.workbench.propose(test, &plan)?;
                    self.workbench.is_approved(&proposal).map(|approved| (proposal, approved))
                });
                let _ = self.events.send(Event::Proposed(told(proposals.collect())));
            }
            Effect::Approve(proposal) => {
                if let Err(problem) = told(self.workbench.approve(&proposal)) {
                    let _ = self
                        .events
                        .send(Event::Failed(format!("The campaign runs, but you will be asked again: {problem}")));
                }
            }
            Effect::Start(id, proposal) => match told(Cancel::new()) {
                Ok(cancel) => {
                    let handle = cancel.clone();
                    let thread = self.spawn(move |workbench, events| {
                        let mut progress = |phase, so_far: &_| {
                            _ = events.send(Event::Progressed(id, phase, Box::new(Clone::clone(so_far))))
                        };
                        Event::Finished(id, told(workbench.rerun(&proposal, &cancel, &mut progress).map(Box::new)))
                    });
                    self.campaigns.retain(|(_, _, thread)| !thread.is_finished());
                    self.campaigns.push((id, handle, thread));
                }
                Err(problem) => _ = self.events.send(Event::Finished(id, Err(problem))),
            },
            Effect::Import(typed) => {
                self.spawn(move |workbench, _| {
                    let path = typed
                        .strip_prefix("~/")
                        .and_then(|rest| Some(std::env::home_dir()?.join(rest)))
                        .unwrap_or_else(|| std::path::Path::new(".").join(&typed));
                    told(workbench.import(&[path], &Default::default(), None))
                        .map_or_else(Event::Failed, |done| Event::Imported(history::imports(&done)))
                });
            }
            Effect::Accept(findings) => self.wrote(self.workbench.accept(&findings).map(|done| {
                format!("Accepted {} into {}. Commit it.", text::count(done.added, "finding"), baseline::PATH)
            })),
            Effect::Suppress(finding, reason) => {
                self.wrote(
                    self.workbench
                        .suppress(&finding, &reason)
                        .map(|()| format!("Wrote the comment to {}.", finding.file)),
                );
            }
            Effect::Cancel(id) => {
                self.campaigns.iter().filter(|(it, ..)| *it == id).for_each(|(_, cancel, _)| cancel.cancel())
            }
            Effect::Suspend | Effect::Redraw | Effect::Quit => {}
        }
    }
}

impl Drop for Background {
    /// Waits for the campaigns, so that each is stored and no process is left.
    fn drop(&mut self) {
        self.campaigns.iter().for_each(|(_, cancel, _)| cancel.cancel());
        self.campaigns.drain(..).for_each(|(_, _, thread)| _ = thread.join());
    }
}
