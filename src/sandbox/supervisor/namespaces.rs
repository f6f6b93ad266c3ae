//! Runs jobs in namespaces.
//!
//! The supervisor enters a mount namespace once, with a user namespace unless it is root, and a network namespace if
//! one was asked for. For each job it forks a child into a further mount namespace. That child mounts the job's view of
//! the files and runs the job, and when it ends the kernel takes every mount with it. At the namespace level the child
//! is also the first process of a PID namespace, so the kernel takes every process too.

use super::copy_view::CopyView;
use super::inspector::Inspector;
use super::job_runner::JobRunner;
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
use crate::sandbox::protocol::{NamespaceSetup, ViewKind, ViewUpdate, receive, send};
use anyhow::{Result, anyhow, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io;
use std::path::Path;

/// Any ID will do to find out whether process IDs can be chosen.
const TRIAL_PROCESS_ID: u32 = 300;

pub struct Namespaces<'a> {
    privilege: Privilege,
    layers: Layers,
    view: View<'a>,
    can_choose_process_ids: bool,
    /// Whether the last job left ports held on the private network, so that the next needs a new one.
    needs_new_network: bool,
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
            ViewKind::Copy { mirror } => Ok(Self::new(privilege, layers, View::Copy(CopyView::plan(folders, mirror)))),
        }
    }

    fn new(privilege: Privilege, layers: Layers, view: View<'a>) -> Self {
        Self { privilege, layers, view, can_choose_process_ids: true, needs_new_network: false }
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
            (View::Copy(view), ViewUpdate::Uncopied(paths)) => {
                view.uncopied = paths;
                // Mounting the view once shows now, rather than in a job, whether this machine allows it.
                self.in_child(|_| Ok(()))
            }
            _ => bail!("the update does not fit this kind of sandbox"),
        }
    }

    pub fn run(&mut self, runner: &JobRunner, job: &Job, last_process_id: u32) -> Result<()> {
        if self.needs_new_network {
            enter_private_network()?;
            self.needs_new_network = false;
        }
        let chooses_process_ids = self.process_ids() == ProcessIds::Private && self.can_choose_process_ids;
        let ports_held = self.in_child(|inspector| {
            if chooses_process_ids {
                number_processes_after(last_process_id)?;
            }
            Ok(runner.run(job, Some(inspector))?.ports_held)
        })?;
        self.needs_new_network = ports_held;
        Ok(())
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
