//! Finds, signals and reaps every process below this one, daemons included.
//!
//! A system without `/proc` shows no descendants, so there only the process group is reached.

use rustix::process::{self, Pid, Signal, WaitOptions};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{env, fs, io};

/// The unit in which `wait4` gives a process's peak memory.
const MEMORY_UNIT_BYTES: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

/// The limit on process IDs that Linux has unless it is configured otherwise.
const USUAL_PROCESS_ID_LIMIT: u32 = 32_768;

/// How a child ended.
pub struct Reaped {
    pub status: ExitStatus,
    pub peak_memory_bytes: u64,
}

struct Process {
    id: Pid,
    parent: Pid,
}

/// A path that starts this very program. On Linux it works even after an upgrade has replaced the file.
pub fn own_program() -> io::Result<PathBuf> {
    let link = Path::new("/proc/self/exe");
    if link.exists() { Ok(link.into()) } else { env::current_exe() }
}

/// Every process ID is below this number.
pub fn process_id_limit() -> u32 {
    let configured = fs::read_to_string("/proc/sys/kernel/pid_max").unwrap_or_default();
    configured.trim().parse().unwrap_or(USUAL_PROCESS_ID_LIMIT)
}

/// Makes a daemon a child of this process when its parent ends, so that it can still be found.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = process::set_child_subreaper(Some(process::getpid()));
}

/// Keeps this process, and all that it starts, on the core where it is running. Only Linux can.
pub fn keep_to_one_core() {
    #[cfg(target_os = "linux")]
    {
        let mut cores = rustix::thread::CpuSet::new();
        cores.set(rustix::thread::sched_getcpu());
        let _ = rustix::thread::sched_setaffinity(None, &cores);
    }
}

pub fn descendants() -> Vec<Pid> {
    let processes = all_processes();
    let mut descendants = Vec::new();
    let mut parents = vec![process::getpid()];
    while let Some(parent) = parents.pop() {
        for child in processes.iter().filter(|process| process.parent == parent) {
            descendants.push(child.id);
            parents.push(child.id);
        }
    }
    descendants
}

fn all_processes() -> Vec<Process> {
    let Ok(entries) = fs::read_dir("/proc") else { return Vec::new() };
    entries.flatten().filter_map(|entry| read_process(&entry)).collect()
}

fn read_process(entry: &fs::DirEntry) -> Option<Process> {
    let id = parse_id(entry.file_name().to_str()?)?;
    let stat = fs::read(entry.path().join("stat")).ok()?;
    Some(Process { id, parent: parent_in_stat(&stat)? })
}

/// The line reads `ID (NAME) STATE PARENT …`, and the name may itself hold spaces and brackets.
fn parent_in_stat(stat: &[u8]) -> Option<Pid> {
    let end_of_name = memchr::memrchr(b')', stat)?;
    let after_name = str::from_utf8(&stat[end_of_name + 1..]).ok()?;
    parse_id(after_name.split_whitespace().nth(1)?)
}

fn parse_id(digits: &str) -> Option<Pid> {
    Pid::from_raw(digits.parse().ok()?)
}

/// Stops this process and the tests below it, and returns when it is continued.
///
/// Other copies of this program keep running, so that supervisors can still clean up if it is killed meanwhile.
pub fn stop_self() {
    let own_program = program_of(process::getpid());
    let mut stopped = Vec::new();
    // A test may start another process while the list is being read, so it is read until nothing is new.
    loop {
        let mut running = descendants();
        running.retain(|id| !stopped.contains(id) && program_of(*id) != own_program);
        if running.is_empty() {
            break;
        }
        for id in running {
            let _ = process::kill_process(id, Signal::STOP);
            stopped.push(id);
        }
    }
    let _ = signal_hook::low_level::raise(libc::SIGSTOP);
    for id in stopped {
        let _ = process::kill_process(id, Signal::CONT);
    }
}

fn program_of(id: Pid) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{}/exe", id.as_raw_nonzero())).ok()
}

/// Signals a process group and every other descendant, once each. Returns whether any process got the signal.
pub fn signal_all(group: Option<Pid>, signal: Signal) -> bool {
    let reached_group = group.is_some_and(|group| process::kill_process_group(group, signal).is_ok());
    let mut reached_any = reached_group;
    for id in descendants() {
        // A second SIGTERM tells some runners to skip their cleanup.
        let has_had_it = reached_group && process::getpgid(Some(id)).ok() == group;
        if !has_had_it && process::kill_process(id, signal).is_ok() {
            reached_any = true;
        }
    }
    reached_any
}

/// Kills and reaps a process group and every other descendant. Returns when none is left that may be signalled.
pub fn kill_all(group: Option<Pid>) {
    if let Some(group) = group {
        let _ = process::kill_process_group(group, Signal::KILL);
    }
    // Waiting fails once there is no child, which spares the usual job a search through `/proc`.
    while let Ok(reaped) = process::wait(WaitOptions::NOHANG) {
        if reaped.is_some() {
            continue;
        }
        if !signal_all(group, Signal::KILL) {
            return;
        }
        let _ = process::wait(WaitOptions::empty());
    }
}

/// Reaps the children that have ended, without waiting for the others.
pub fn reap_ended() {
    while let Ok(Some(_)) = process::wait(WaitOptions::NOHANG) {}
}

/// Waits until every child has ended.
pub fn reap_all() {
    while !matches!(process::wait(WaitOptions::empty()), Err(rustix::io::Errno::CHILD)) {}
}

/// Reaps the children that have ended, without waiting. If `child` is among them, says how it ended.
pub fn reap_until(child: Pid) -> Option<Reaped> {
    loop {
        let mut status = 0;
        // SAFETY: `rusage` is plain integers, for which zero is a valid value.
        let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
        // SAFETY: both pointers are to live locals.
        let ended = unsafe { libc::wait4(-1, &mut status, libc::WNOHANG, &mut usage) };
        if ended <= 0 {
            return None;
        }
        if ended == child.as_raw_nonzero().get() {
            let peak_memory_bytes = usage.ru_maxrss as u64 * MEMORY_UNIT_BYTES;
            return Some(Reaped { status: ExitStatus::from_raw(status), peak_memory_bytes });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_the_fields_after_it() {
        assert_eq!(parent_in_stat(b"71 (a) S 5 (b) S 42 71 71"), Pid::from_raw(42));
    }
}
