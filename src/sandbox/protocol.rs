//! What flakelab and a supervisor say to each other. A message is four bytes of length, then that much JSON.

use super::difference::Difference;
use super::folders::Folders;
use super::job::Job;
use super::result::{Exit, SideEffects};
use super::stand_ins::StandIn;
use crate::model::Network;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

/// The command-line argument that makes this program a supervisor.
pub const SUPERVISOR_ARGUMENT: &str = "__supervisor";

const LENGTH_BYTES: usize = size_of::<u32>();

/// The first message to a supervisor. It answers with [`Reply::Ready`] or [`Reply::Failed`].
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub folders: Folders,
    /// A temp folder that was made for this sandbox. The supervisor removes it if flakelab is killed.
    pub own_temp: Option<PathBuf>,
    /// Without this, jobs see the files as flakelab does.
    pub namespaces: Option<NamespaceSetup>,
    /// The job is the user's own command, and is treated as a shell would treat it. Its standard error is kept apart,
    /// it has time to clean up, and the daemons that it starts, such as Gradle's, live on.
    pub is_for_own_command: bool,
}

#[derive(Serialize, Deserialize)]
pub struct NamespaceSetup {
    /// The sandbox's own folder, inside the scratch folder.
    pub sandbox_folder: PathBuf,
    pub view: ViewKind,
}

/// How jobs see the files.
#[derive(Serialize, Deserialize)]
pub enum ViewKind {
    /// Through overlays, which is the namespace level.
    Overlays(Network),
    /// With a copy in the place of the working tree, which is the control. The copy is at `mirror` followed by the
    /// tree's own path.
    Copy { mirror: PathBuf, network: Network },
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Change the view for the jobs to come. The answer is [`Reply::Ready`] or [`Reply::Failed`].
    Update(ViewUpdate),
    /// Start a job. In a PID namespace, its processes are numbered from just after `last_process_id`.
    Run { job: Job, last_process_id: u32 },
    /// Say what the running job has done so far, and remove what it has put in the temp folder.
    Inspect,
    /// End the running job, allowing it this long to do so by itself.
    Stop { grace: Duration },
    /// Pass a signal on to the running job's process group, and let the job decide what to do about it.
    Signal(i32),
}

#[derive(Serialize, Deserialize)]
pub enum ViewUpdate {
    /// The files and folders that overlays can write to only by way of a stand-in.
    StandIns(Vec<StandIn>),
    /// The paths in the working tree that the copy leaves out, and that are to be mounted in it.
    Uncopied(Vec<PathBuf>),
    /// The real files may have changed, so a view that was kept from the last job is out of date.
    Remount,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Ready(Vec<Difference>),
    Failed(String),
    Inspected(Inspection),
    Ended(JobEnd),
    /// The supervisor's last message. If it cannot be sent, flakelab has been killed.
    Goodbye,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Inspection {
    pub side_effects: SideEffects,
    pub temp_files: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct JobEnd {
    pub exit: Exit,
    pub duration: Duration,
    pub peak_memory_bytes: u64,
    pub inspection: Inspection,
}

pub fn send(mut channel: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = vec![0; LENGTH_BYTES];
    serde_json::to_writer(&mut frame, message)?;
    let length = (frame.len() - LENGTH_BYTES) as u32;
    frame[..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
    channel.write_all(&frame)
}

/// Reads no further than the message, because a supervisor and its children take turns on one socket.
pub fn receive<Message: DeserializeOwned>(mut channel: impl Read) -> io::Result<Message> {
    let mut length = [0; LENGTH_BYTES];
    channel.read_exact(&mut length)?;
    let mut body = vec![0; u32::from_le_bytes(length) as usize];
    channel.read_exact(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}
