//! Does the loop's work on other threads, and sends the results back as events.

use super::event::{Effect, Event, JobId, Outcome};
use super::inquire::Question;
use super::taste::Taste;
use crate::app::{App, BUDGET, Scan, Subject, clipboard};
use crate::campaign::Plan;
use crate::config::{baseline, preferences, quarantine};
use crate::git::Scope;
use crate::model::diagnosis::{Diagnosis, Investigation, Replay};
use crate::model::text;
use crate::output::{Opening, imports};
use crate::sandbox::Cancel;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use tokio::sync::mpsc::UnboundedSender;

/// What runs repository code, and so can be cancelled.
#[derive(Clone, Copy, PartialEq)]
enum Work {
    Campaign(JobId),
    Run,
    Inquiry,
}

pub struct Background {
    app: App,
    opening: Arc<Mutex<Opening>>,
    events: UnboundedSender<Event>,
    scans: Sender<(Scope, Vec<String>)>,
    recalls: Sender<()>,
    details: Sender<Subject>,
    works: Vec<(Work, Cancel, JoinHandle<()>)>,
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

fn scan_lane(app: App, events: &UnboundedSender<Event>) -> Sender<(Scope, Vec<String>)> {
    let merge = |(_, earlier): (Scope, Vec<String>), (scope, later): (Scope, Vec<String>)| {
        (scope, if earlier.is_empty() || later.is_empty() { Vec::new() } else { [earlier, later].concat() })
    };
    let mut last: Option<Scan> = None;
    lane(events, merge, move |(scope, touched)| {
        let scan = match last.take().filter(|last| last.scope == scope) {
            Some(mut scan) => app.rescan(&mut scan, &touched).map(|()| scan),
            None => app.scan(&scope),
        };
        last = scan.as_ref().ok().cloned();
        Event::Scanned(scope, told(scan))
    })
}

impl Background {
    pub fn start(app: App, opening: Opening, events: UnboundedSender<Event>) -> Self {
        let (tasted, opening) = (events.clone(), Arc::new(Mutex::new(opening)));
        let asked = Arc::clone(&opening);
        // Without a watch they are read once, at the start.
        thread::spawn(move || {
            preferences::watch(|| {
                asked
                    .lock()
                    .is_ok_and(|opening| tasted.send(Event::Tasted(told(Taste::load(&opening).map(Box::new)))).is_ok())
            })
        });
        let (watching, watched) = (app.clone(), events.clone());
        thread::spawn(move || {
            if let Err(error) = watching.watch(|touched| watched.send(Event::Touched(touched)).is_ok()) {
                let _ = watched
                    .send(Event::Failed(format!("cannot watch the working tree: {error:#}. Restart to see changes")));
            }
        });
        let (recalling, detailing, reviewed) = (app.clone(), app.clone(), events.clone());
        Self {
            scans: scan_lane(app.clone(), &events),
            recalls: lane(
                &events,
                |(), ()| (),
                move |()| {
                    let kept = if recalling.config().is_ok() { "Keeping the last good config: " } else { "" };
                    let _ = reviewed.send(Event::Configured(
                        recalling.config_as_written().err().map(|error| format!("{kept}{error:#}")),
                    ));
                    let _ = reviewed
                        .send(Event::Recalled(recalling.repo.head().unwrap_or_default(), told(recalling.history())));
                    Event::Reviewed(told(recalling.quarantine_status()), told(recalling.runs()))
                },
            ),
            details: lane(
                &events,
                |_, later| later,
                move |subject: Subject| {
                    Event::Detailed(subject.clone(), told(detailing.detail(&subject).map(Box::new)))
                },
            ),
            works: Vec::new(),
            opening,
            app,
            events,
        }
    }

    fn spawn(&self, work: impl FnOnce(&App, &UnboundedSender<Event>) -> Event + Send + 'static) -> JoinHandle<()> {
        let (app, events) = (self.app.clone(), self.events.clone());
        thread::spawn(move || _ = events.send(work(&app, &events)))
    }

    fn launch(
        &mut self,
        work: Work,
        run: impl FnOnce(&App, &UnboundedSender<Event>, anyhow::Result<Cancel>) -> Event + Send + 'static,
    ) {
        let cancel = Cancel::new();
        let handle = cancel.as_ref().ok().cloned();
        let thread = self.spawn(move |app, events| run(app, events, cancel));
        self.works.retain(|(_, _, thread)| !thread.is_finished());
        self.works.extend(handle.map(|handle| (work, handle, thread)));
    }

    fn cancel(&self, work: Work) {
        self.works.iter().filter(|(it, ..)| *it == work).for_each(|(_, cancel, _)| cancel.cancel());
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
                self.spawn(|app, _| {
                    Event::Listed(told(app.tests()).map(|sites| sites.into_iter().map(|site| site.id).collect()))
                });
            }
            // Here rather than on a thread, so that a `y` typed straight after `r` finds the question asked.
            Effect::Propose(tests, plan) => {
                let proposals = tests.iter().map(|test| {
                    let proposal = self.app.propose(test, &plan)?;
                    self.app.is_approved(&proposal).map(|approved| (proposal, approved))
                });
                let _ = self.events.send(Event::Proposed(told(proposals.collect())));
            }
            Effect::Approve(proposal) => {
                if let Err(problem) = told(self.app.approve(&proposal)) {
                    let _ = self
                        .events
                        .send(Event::Failed(format!("The campaign runs, but you will be asked again: {problem}")));
                }
            }
            Effect::Start(id, proposal) => self.launch(Work::Campaign(id), move |app, events, cancel| {
                let mut progress =
                    |phase, so_far: &_| _ = events.send(Event::Progressed(id, phase, Box::new(Clone::clone(so_far))));
                Event::Finished(
                    id,
                    told(cancel.and_then(|cancel| app.rerun(&proposal, &cancel, &mut progress)).map(Box::new)),
                )
            }),
            Effect::ProposeRun(request) => {
                self.spawn(move |app, _| {
                    let proposal = app.propose_run(request);
                    Event::RunProposed(told(
                        proposal.and_then(|it| app.is_run_approved(&it).map(|approved| (Box::new(it), approved))),
                    ))
                });
            }
            Effect::StartRun(proposal) => self.launch(Work::Run, move |app, events, cancel| {
                // If the answer cannot be kept, the user is only asked again.
                let _ = app.approve_run(&proposal);
                let mut progress = |doing: &str, tally| _ = events.send(Event::RunProgressed(doing.into(), tally));
                Event::RunFinished(told(
                    cancel.and_then(|cancel| app.run(&proposal, &cancel, &mut progress)).map(Box::new),
                ))
            }),
            Effect::Ask(question, test) => {
                let proposal = self
                    .app
                    .propose(&test, &Plan::for_experiments())
                    .and_then(|it| self.app.is_approved(&it).map(|approved| (Box::new(it), approved)));
                let _ = self.events.send(Event::Asked(question, told(proposal)));
            }
            Effect::Inquire(question, proposal) => self.launch(Work::Inquiry, move |app, events, cancel| {
                let (diagnosis, replay) = (
                    |it: &Diagnosis| Investigation::Diagnosis(Box::new(it.clone())),
                    |it: &Replay| Investigation::Verification(Box::new(it.clone())),
                );
                let show = |inquiry| _ = events.send(Event::Inquiring(inquiry));
                Event::Inquired(told(cancel.and_then(|cancel| match question {
                    Question::Diagnose => {
                        app.diagnose(&proposal, BUDGET, &cancel, &mut |it| show(diagnosis(it))).map(|it| diagnosis(&it))
                    }
                    Question::Verify => {
                        app.verify(&proposal, BUDGET, &cancel, &mut |it| show(replay(it))).map(|it| replay(&it))
                    }
                })))
            }),
            Effect::CancelInquiry => self.cancel(Work::Inquiry),
            Effect::Copy(text) => {
                self.wrote(Ok(clipboard::copy(&text).replace("redirect the output to a file", "press w to save it")))
            }
            Effect::Save(name, text) => {
                self.wrote(self.app.save(&name, &text).map(|path| format!("Saved to {}.", path.display())))
            }
            Effect::CancelRun => self.cancel(Work::Run),
            Effect::Pin(run, true) => {
                self.wrote(self.app.pin(&run).map(|run| format!("Pinned run {} as the baseline.", run.short_id())))
            }
            Effect::Pin(run, false) => self.wrote(self.app.unpin(Some(&run)).map(|()| "Took the pin away.".into())),
            Effect::Decide(deed, test, reason) => self.wrote(
                self.app
                    .decide(deed, &test, &reason)
                    .map(|_| format!("{} {}. Commit {}.", deed.done(), test.leaf(), quarantine::PATH)),
            ),
            Effect::Import(typed) => {
                self.spawn(move |app, _| {
                    let path = typed
                        .strip_prefix("~/")
                        .and_then(|rest| Some(std::env::home_dir()?.join(rest)))
                        .unwrap_or_else(|| std::path::Path::new(".").join(&typed));
                    told(app.import(&[path], &Default::default(), None))
                        .map_or_else(Event::Failed, |done| Event::Imported(imports::summary(&done)))
                });
            }
            Effect::Accept(findings) => self.wrote(self.app.accept(&findings).map(|done| {
                format!("Accepted {} into {}. Commit it.", text::count(done.added, "finding"), baseline::PATH)
            })),
            Effect::Suppress(finding, reason) => {
                self.wrote(
                    self.app.suppress(&finding, &reason).map(|()| format!("Wrote the comment to {}.", finding.file)),
                );
            }
            Effect::Cancel(id) => self.cancel(Work::Campaign(id)),
            Effect::PickTheme(name) => {
                let _ = self.opening.lock().map(|mut opening| opening.theme = None);
                self.wrote(preferences::pick_theme(&name).map(|()| format!("The theme is now {name}.")));
            }
            Effect::Edit(..) | Effect::Suspend | Effect::Redraw | Effect::Quit => {}
        }
    }
}

impl Drop for Background {
    /// Waits for the campaigns, so that each is stored and no process is left.
    fn drop(&mut self) {
        self.works.iter().for_each(|(_, cancel, _)| cancel.cancel());
        self.works.drain(..).for_each(|(_, _, thread)| _ = thread.join());
    }
}
