//! Runs jobs in namespaces.
//!
//! The supervisor enters a mount namespace once, with a user namespace unless it is root, and a network namespace if
//! one was asked for. For each job it forks a child into a further mount namespace. That child mounts the job's view of
//! the files and runs the job, and when it ends the kernel takes every mount with it. At the namespace level the child
//! is also the first process of a PID namespace, so the kernel takes every process too. After a quick job that
//! has changed nothing, the child runs the next one as well (see `kept_view`).

use super::copy_view::CopyView;
use super::inspector::Inspector;
use super::job_runner::JobRunner;
use super::kept_view::KeptView;
use super::layers::{Layers, Storage};
use super::layout::Joining;
use super::overlay_view::OverlayView;
use crate::model::Network;
use crate::platform::namespaces::{enter_mount_namespace, fork_into_namespaces, number_processes_after};
use crate::platform::network::enter_private_network;
use crate::platform::{Forked, OverlayAttributes, Privilege, ProcessIds, listening_sockets, processes};
use crate::sandbox::difference::Difference;
use crate::sandbox::folders::Folders;
use crate::sandbox::job::Job;
use crate::sandbox::protocol::{NamespaceSetup, Request, ViewKind, ViewUpdate, receive, send};
use anyhow::{Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io;
use std::path::Path;

/// Any ID will do to find out whether process IDs can be chosen.
const TRIAL_PROCESS_ID: u32 = 300;

pub struct Namespaces<'a> {
    privilege: Privilege,
    layers: Layers,
    view: View<'a>,
    can_choose_process_ids: bool,
    left_over: LeftOver,
}

/// What a child leaves for the supervisor to deal with.
#[derive(Default, Serialize, Deserialize)]
struct LeftOver {
    /// Its last job left ports held on the private network, so the next needs a new one.
    needs_new_network: bool,
    /// It read this while it waited for another job.
    unserved_request: Option<Request>,
}

enum View<'a> {
    Overlays(OverlayView<'a>),
    Copy(CopyView<'a>),
}

impl<'a> Namespaces<'a> {
    /// The error says what this machine refuses.
    pub fn enter(folders: &'a Folders, setup: &'a NamespaceSetup) -> Result<Self> {
        let privilege = enter_mount_namespace()?;
        let layers = Layers::choose(&setup.sandbox_folder)?;
        match &setup.view {
            ViewKind::Overlays(network) => {
                Self::with_overlays(privilege, layers, folders, &setup.sandbox_folder, *network)
            }
            ViewKind::Copy { mirror, network } => {
                if *network == Network::Private {
                    enter_private_network()?;
                }
                Ok(Self::new(privilege, layers, View::Copy(CopyView::plan(folders, mirror))))
            }
        }
    }

    fn new(privilege: Privilege, layers: Layers, view: View<'a>) -> Self {
        Self { privilege, layers, view, can_choose_process_ids: true, left_over: LeftOver::default() }
    }

    /// Tries the layout that is most like a plain run, and falls back on one overlay for each folder.
    fn with_overlays(
        privilege: Privilege,
        layers: Layers,
        folders: &'a Folders,
        sandbox_folder: &'a Path,
        network: Network,
    ) -> Result<Self> {
        // The host's sockets can be listed only from the host's network.
        let sockets = listening_sockets();
        if network == Network::Private {
            enter_private_network()?;
        }
        let joining = match layers.attributes {
            OverlayAttributes::Trusted => Joining::Always,
            OverlayAttributes::User => Joining::WhereNothingIsMounted,
        };
        let plan = |joining| OverlayView::plan(folders, sandbox_folder, network, joining).map(View::Overlays);
        let mut namespaces = Self::new(privilege, layers, plan(joining)?);
        if namespaces.try_overlays().is_err() {
            namespaces.view = plan(Joining::Never)?;
            namespaces.try_overlays()?;
        }
        if let View::Overlays(view) = &mut namespaces.view {
            view.arrange_sockets(sockets)?;
        }
        Ok(namespaces)
    }

    fn try_overlays(&mut self) -> Result<()> {
        self.can_choose_process_ids = self.in_child(|_| Ok(number_processes_after(TRIAL_PROCESS_ID).is_ok()))?;
        Ok(())
    }

    pub fn differences(&self) -> Vec<Difference> {
        let mut differences = match &self.view {
            View::Overlays(view) => view.differences(),
            View::Copy(view) => view.differences(),
        };
        if matches!(self.view, View::Overlays(_)) && self.layers.attributes == OverlayAttributes::User {
            differences.push(Difference::FoldersCannotBeRenamed);
        }
        if self.privilege == Privilege::UserNamespace {
            differences.push(Difference::OnlyOneUser);
        }
        if !self.can_choose_process_ids {
            differences.push(Difference::SameProcessIds);
        }
        differences
    }

    pub fn update_view(&mut self, update: ViewUpdate) -> Result<()> {
        match (&mut self.view, update) {
            (View::Overlays(view), ViewUpdate::StandIns(stand_ins)) => view.make_stand_ins(&stand_ins),
            // No child outlives an update, so the next job mounts a new view.
            (_, ViewUpdate::Remount) => Ok(()),
            (View::Copy(view), ViewUpdate::Uncopied(paths)) => {
                view.uncopied = paths;
                // Mounting the view once shows now, rather than in a job, whether this machine allows it.
                self.in_child(|_| Ok(()))
            }
            _ => bail!("the update does not fit this kind of sandbox"),
        }
    }

    pub fn run(&mut self, runner: &JobRunner, job: Job, last_process_id: u32) -> Result<()> {
        if self.left_over.needs_new_network {
            enter_private_network()?;
            self.left_over.needs_new_network = false;
        }
        self.left_over = self.in_child(|inspector| self.run_in_view(runner, inspector, job, last_process_id))?;
        Ok(())
    }

    /// Runs a job, and those that follow for as long as the view can be kept.
    fn run_in_view(
        &self,
        runner: &JobRunner,
        inspector: &Inspector,
        mut job: Job,
        mut last_process_id: u32,
    ) -> Result<LeftOver> {
        let chooses_process_ids = self.process_ids() == ProcessIds::Private && self.can_choose_process_ids;
        let may_keep_view = chooses_process_ids && inspector.network == Network::Private;
        let kept_view = may_keep_view.then(|| KeptView::watch(inspector)).transpose()?;
        loop {
            if chooses_process_ids {
                number_processes_after(last_process_id)?;
            }
            if runner.run(&job, Some(inspector))?.ports_held {
                return Ok(LeftOver { needs_new_network: true, unserved_request: None });
            }
            let usable_until = kept_view.as_ref().filter(|_| !job.spare).and_then(KeptView::usable_until);
            match usable_until.and_then(|end| runner.next_request_before(end)) {
                Some(Request::Run { job: next_job, last_process_id: next_start }) => {
                    job = next_job;
                    last_process_id = next_start;
                }
                unserved_request => return Ok(LeftOver { needs_new_network: false, unserved_request }),
            }
        }
    }

    pub fn take_unserved_request(&mut self) -> Option<Request> {
        self.left_over.unserved_request.take()
    }

    fn process_ids(&self) -> ProcessIds {
        match self.view {
            View::Overlays(_) => ProcessIds::Private,
            View::Copy(_) => ProcessIds::Shared,
        }
    }

    /// Does `work` in a child that has the view mounted, and returns the child's answer.
    fn in_child<Answer>(&self, work: impl FnOnce(&Inspector) -> Result<Answer>) -> Result<Answer>
    where
        Answer: Serialize + DeserializeOwned,
    {
        if self.layers.storage == Storage::Disk {
            self.layers.clear()?;
        }
        let (reader, writer) = io::pipe()?;
        // SAFETY: the supervisor has one thread.
        if unsafe { fork_into_namespaces(self.process_ids()) }? == Forked::Child {
            processes::adopt_orphans();
            let answer = self.mount_view().and_then(|inspector| work(&inspector));
            let _ = send(&writer, &answer.map_err(|error| format!("{error:#}")));
            // SAFETY: this leaves without running the destructors of values that belong to the supervisor.
            unsafe { libc::_exit(0) }
        }
        drop(writer);
        let answer: io::Result<Result<Answer, String>> = receive(&reader);
        if answer.is_err() {
            // Without a PID namespace, the processes of a child that was killed have been left to the supervisor.
            processes::kill_all(None);
        }
        match self.layers.storage {
            // Unmounting waits on the kernel, so the next job starts meanwhile where it can.
            Storage::Memory => processes::reap_ended(),
            Storage::Disk => processes::reap_all(),
        }
        match answer {
            Ok(answer) => answer.map_err(|reason| anyhow!(reason)),
            Err(_) => bail!("the sandbox was killed"),
        }
    }

    fn mount_view(&self) -> Result<Inspector> {
        self.layers.enter()?;
        match &self.view {
            View::Overlays(view) => view.mount(&self.layers),
            View::Copy(view) => view.mount(&self.layers),
        }
    }
}
