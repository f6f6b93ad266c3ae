//! Makes sandboxes of every kind, and owns the scratch folder that they share.

use super::client::SandboxClient;
use super::copy::{Budget, CopyPlan, Links, TreeCopy};
use super::difference::Difference;
use super::folders::{Folders, relocate};
use super::job::JobPaths;
use super::protocol::{NamespaceSetup, Setup, ViewKind, ViewUpdate};
use super::running::{Sandbox, Tree};
use super::shell::{HostJobs, HostShell};
use super::stand_ins::{self, StandIn};
use super::temp::{OwnTemp, make_private_folder};
use super::{exposures, files};
use crate::model::{Isolation, Network};
use crate::platform::MountTable;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

const SYSTEM_TEMP: &str = "/tmp";

/// The number of random characters in the name of the scratch folder, and of each sandbox's folder inside it.
const SCRATCH_NAME_LENGTH: usize = 6;
const SANDBOX_NAME_LENGTH: usize = 3;

/// Dropping the factory removes everything that its sandboxes made.
pub struct SandboxFactory {
    /// The real working tree.
    pub root: PathBuf,
    /// The place for test binaries and helpers. Every sandbox sees it as it is.
    pub scratch: PathBuf,
    folders: Folders,
    host_jobs: HostJobs,
    /// Finding these takes a look at every input, so sandboxes share the answer.
    stand_ins: OnceLock<Vec<StandIn>>,
}

impl SandboxFactory {
    pub fn new(root: &Path, git_dir: &Path) -> Result<Self> {
        let tree = real_folder(root).with_context(|| format!("cannot find the folder {}", root.display()))?;
        let temp = real_folder(&env::temp_dir());
        let system_temp = real_folder(Path::new(SYSTEM_TEMP));
        // A scratch folder inside the tree would count as an edit.
        let temp_outside_tree = temp.as_deref().filter(|temp| !temp.starts_with(&tree));
        let scratch_parent = temp_outside_tree.or(system_temp.as_deref()).unwrap_or(Path::new(SYSTEM_TEMP));
        let scratch = make_private_folder(scratch_parent, "flakelab-", SCRATCH_NAME_LENGTH)?;
        let folders = Folders {
            git: real_folder(git_dir).unwrap_or_else(|| tree.clone()),
            tree,
            home: env::home_dir().and_then(|home| real_folder(&home)),
            temp,
            system_temp,
            scratch: scratch.clone(),
        };
        Ok(Self { root: root.into(), scratch, folders, host_jobs: HostJobs::default(), stand_ins: OnceLock::new() })
    }

    /// A place for builds and hooks, which run in the real working tree.
    pub fn shell(&self) -> HostShell {
        HostShell::new(self.plain_setup(), self.host_jobs.clone())
    }

    pub fn shell_for_own_command(&self) -> HostShell {
        HostShell::new(Setup { is_for_own_command: true, ..self.plain_setup() }, self.host_jobs.clone())
    }

    /// A sandbox for attempts. `files` are the inputs, relative to the root. The error says why a level was refused.
    pub fn sandbox(&self, isolation: Isolation, network: Network, files: &[String]) -> Result<Sandbox> {
        match isolation {
            Isolation::Namespace => self.with_overlays(network, files),
            Isolation::Copy => {
                let own_temp = OwnTemp::new(self.scratch.parent().unwrap_or(&self.scratch))?;
                self.with_copy_elsewhere(self.plan_copy(files, Budget::for_attempts(files))?, Some(own_temp))
            }
        }
    }

    /// The plainest way to run that still protects the working tree, for checking a failure against the sandbox
    /// itself. It has a real copy of the tree, the host's processes, and the usual temp folder's path.
    /// Where namespaces work, jobs see the copy at the tree's own path.
    pub fn control(&self, network: Network, files: &[String]) -> Result<Sandbox> {
        let plan = self.plan_copy(files, Budget::FOR_CONTROL)?;
        self.with_copy_in_place(plan.clone(), &self.folders, network).or_else(|error| {
            // A copy elsewhere has no namespaces, and so no network of its own.
            if network == Network::Private {
                return Err(error);
            }
            tracing::debug!("the control's copy cannot be shown at the tree's own path: {error:#}");
            self.with_copy_elsewhere(plan, None)
        })
    }

    /// A second control, for a test that also fails in the first. Its jobs use the real temp folder, so that a program
    /// outside, such as a container's daemon, sees what they write there. In exchange they cannot rename from that
    /// folder to the tree. It needs namespaces; without them, the first control has the real temp folder already.
    pub fn control_with_real_temp(&self, network: Network, files: &[String]) -> Result<Sandbox> {
        let without_temp = Folders { temp: None, ..self.folders.clone() };
        self.with_copy_in_place(self.plan_copy(files, Budget::FOR_CONTROL)?, &without_temp, network)
    }

    /// The real working tree with no isolation, but with the same supervision, deadlines, capture and cancelling.
    /// Its reports folder is emptied only by [`Sandbox::empty_reports`].
    pub fn unsandboxed(&self) -> Result<Sandbox> {
        let client = SandboxClient::start(&self.plain_setup())?;
        let mut sandbox = self.assemble(client, self.make_sandbox_folder()?, Tree::Real)?;
        sandbox.exposures = exposures::without_a_sandbox();
        Ok(sandbox)
    }

    /// Sentences that say what an attempt at this level can still write to for real.
    pub fn exposures(&self, isolation: Isolation, files: &[String]) -> Vec<String> {
        match isolation {
            Isolation::Namespace => exposures::of_overlays(&self.uncovered()),
            Isolation::Copy => {
                // A tree that cannot be read gives its error when the sandbox is made.
                let plan = self.plan_copy(files, Budget::for_attempts(files));
                exposures::of_copy(&self.folders, &plan.map(|plan| plan.uncopied()).unwrap_or_default())
            }
        }
    }

    /// Folders that the namespace level should cover but cannot, because something is mounted inside them.
    pub fn uncovered(&self) -> Vec<PathBuf> {
        self.folders.uncovered(&MountTable::read().unwrap_or_default())
    }

    fn with_overlays(&self, network: Network, files: &[String]) -> Result<Sandbox> {
        let folder = self.make_sandbox_folder()?;
        let mut client = SandboxClient::start(&self.namespace_setup(&folder, ViewKind::Overlays(network)))?;
        let mut stand_ins = Vec::new();
        if client.differences.contains(&Difference::OnlyOneUser) {
            stand_ins = self.stand_ins.get_or_init(|| stand_ins::find(&self.folders, files)).clone();
            client.update_view(ViewUpdate::StandIns(stand_ins.clone()))?;
        }
        let mut sandbox = self.assemble(client, folder, Tree::Overlaid { stand_ins })?;
        if sandbox.client.differences.contains(&Difference::TempAtAnotherPath) {
            sandbox.own_temp = Some(OwnTemp::new(&self.scratch)?);
        }
        sandbox.exposures = self.exposures(Isolation::Namespace, files);
        Ok(sandbox)
    }

    /// A sandbox whose jobs run in a copy of the tree, at the path where that copy really is.
    fn with_copy_elsewhere(&self, plan: CopyPlan, own_temp: Option<OwnTemp>) -> Result<Sandbox> {
        let own_temp_path = own_temp.as_ref().map(|temp| temp.path().to_owned());
        let client = SandboxClient::start(&Setup { own_temp: own_temp_path, ..self.plain_setup() })?;
        let folder = self.make_sandbox_folder()?;
        // The copy keeps the tree's name, which some tools take for the project's.
        let root = folder.join("tree").join(self.root.file_name().unwrap_or("root".as_ref()));
        let copy = TreeCopy::make(plan, &root, Links::Symbolic)?;
        let exposures = exposures::of_copy(&self.folders, &copy.uncopied());

        let mut sandbox = self.assemble(client, folder, Tree::Copied(copy))?;
        sandbox.paths.root = root;
        sandbox.own_temp = own_temp;
        sandbox.exposures = exposures;
        Ok(sandbox)
    }

    /// A sandbox whose jobs see a copy of the tree at the tree's own path, and a private view of any temp folder
    /// that `folders` names.
    fn with_copy_in_place(&self, plan: CopyPlan, folders: &Folders, network: Network) -> Result<Sandbox> {
        let folder = self.make_sandbox_folder()?;
        let mirror = folder.join("mirror");
        let root = relocate(&folders.tree, Path::new("/"), &mirror);
        let setup =
            Setup { folders: folders.clone(), ..self.namespace_setup(&folder, ViewKind::Copy { mirror, network }) };
        // The supervisor starts first, so that nothing is copied on a machine without namespaces.
        let mut client = SandboxClient::start(&setup)?;
        let copy = TreeCopy::make(plan, &root, Links::MountPoints)?;
        client.update_view(ViewUpdate::Uncopied(copy.uncopied()))?;
        let exposures = exposures::of_copy_in_place(folders, &copy.uncopied(), &MountTable::read()?);

        let mut sandbox = self.assemble(client, folder, Tree::Copied(copy))?;
        sandbox.exposures = exposures;
        Ok(sandbox)
    }

    fn plan_copy(&self, files: &[String], budget: Budget) -> Result<CopyPlan> {
        CopyPlan::make(&self.root, files, budget)
    }

    fn plain_setup(&self) -> Setup {
        Setup { folders: self.folders.clone(), own_temp: None, namespaces: None, is_for_own_command: false }
    }

    fn namespace_setup(&self, sandbox_folder: &Path, view: ViewKind) -> Setup {
        let namespaces = NamespaceSetup { sandbox_folder: sandbox_folder.into(), view };
        Setup { namespaces: Some(namespaces), ..self.plain_setup() }
    }

    fn make_sandbox_folder(&self) -> Result<PathBuf> {
        make_private_folder(&self.scratch, "", SANDBOX_NAME_LENGTH)
    }

    fn assemble(&self, client: SandboxClient, folder: PathBuf, tree: Tree) -> Result<Sandbox> {
        let paths = JobPaths { root: self.root.clone(), reports: folder.join("reports"), cache: folder.join("cache") };
        fs::create_dir(&paths.reports).context("cannot make the attempt's report folder")?;
        Ok(Sandbox {
            client,
            paths,
            folder,
            tree,
            own_temp: None,
            exposures: Vec::new(),
            host_jobs: self.host_jobs.clone(),
            host_jobs_seen: self.host_jobs.count(),
        })
    }
}

impl Drop for SandboxFactory {
    fn drop(&mut self) {
        files::remove(&self.scratch);
    }
}

/// The path of a folder with its links resolved, if there is such a folder.
fn real_folder(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.is_dir())
}
