//! The ways in which an attempt can be run, and the choice of the fastest that works on this machine.

use crate::model::{Isolation, Network, Process};
use crate::sandbox::{Sandbox, SandboxFactory};
use anyhow::{Result, bail};

/// What stands between an attempt and the user's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Enclosure {
    /// Copy-on-write views, in namespaces of their own.
    Namespace,
    /// A copy of the tree at another path.
    Copy,
    /// The sandbox that is most like a plain run. It is slower to make, so it is used to check the others.
    Control,
    /// The control with the real temp folder, which a program outside, such as a container's daemon, can see.
    ControlWithRealTemp,
    /// Nothing: the attempt runs in the real tree.
    None,
}

impl Enclosure {
    /// The level that users know it as.
    pub fn isolation(self) -> Isolation {
        match self {
            Self::Namespace => Isolation::Namespace,
            Self::Copy | Self::Control | Self::ControlWithRealTemp | Self::None => Isolation::Copy,
        }
    }
}

/// Everything that flakelab chooses about an attempt and that might change its outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    pub enclosure: Enclosure,
    pub network: Network,
    pub process: Process,
}

impl Setup {
    /// A fresh process on the host's network.
    pub const fn plain(enclosure: Enclosure) -> Self {
        Self { enclosure, network: Network::Host, process: Process::Fresh }
    }

    /// Whether nothing is left in it to be suspected of a failure. A control has a private network only where
    /// the host's is ruled out.
    pub fn is_plainest(self) -> bool {
        self.process == Process::Fresh && !matches!(self.enclosure, Enclosure::Namespace | Enclosure::Copy)
    }

    /// Whether one sandbox can serve both.
    pub fn has_same_sandbox(self, other: Self) -> bool {
        self.enclosure == other.enclosure && self.network == other.network
    }

    /// `files` are the paths of the inputs.
    pub fn make_sandbox(self, factory: &SandboxFactory, files: &[String]) -> Result<Sandbox> {
        let sandbox = match self.enclosure {
            Enclosure::Namespace | Enclosure::Copy => factory.sandbox(self.enclosure.isolation(), self.network, files),
            Enclosure::Control => factory.control(self.network, files),
            Enclosure::ControlWithRealTemp => factory.control_with_real_temp(self.network, files),
            Enclosure::None => factory.unsandboxed(),
        }?;
        tracing::debug!(setup = ?self, "made a sandbox");
        for difference in sandbox.differences() {
            tracing::debug!("{difference}");
        }
        for exposure in sandbox.exposures() {
            tracing::debug!("{exposure}");
        }
        Ok(sandbox)
    }
}

/// The setup with which a session begins.
pub struct Choice {
    pub setup: Setup,
    /// The sandbox that proved the setup to work, ready for the first attempt.
    pub sandbox: Option<Sandbox>,
    /// Why namespaces were tried and not used.
    pub obstacle: Option<String>,
}

/// Chooses the level that the user asked for, or else the best that works.
pub fn choose(factory: &SandboxFactory, wanted: Option<Isolation>) -> Result<Choice> {
    let copies = |obstacle| Choice { setup: Setup::plain(Enclosure::Copy), sandbox: None, obstacle };
    if wanted == Some(Isolation::Copy) {
        return Ok(copies(None));
    }
    match try_namespaces(factory) {
        Ok(choice) => Ok(choice),
        Err(why) if wanted.is_some() => bail!("namespace isolation does not work here: {why:#}. Use --isolation copy"),
        Err(why) => Ok(copies(Some(format!("{why:#}")))),
    }
}

/// Whether the namespace level works here. The error says why it does not.
pub fn probe_namespaces(factory: &SandboxFactory) -> Result<()> {
    try_namespaces(factory).map(drop)
}

fn try_namespaces(factory: &SandboxFactory) -> Result<Choice> {
    let on_network = |network| -> Result<Choice> {
        let setup = Setup { network, ..Setup::plain(Enclosure::Namespace) };
        Ok(Choice { setup, sandbox: Some(setup.make_sandbox(factory, &[])?), obstacle: None })
    };
    on_network(Network::Private).or_else(|_| on_network(Network::Host))
}
