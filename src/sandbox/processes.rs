//! Finds, signals and reaps everything below this process, daemons included.

use super::protocol::Exit;
use rustix::process::{self, Pid, Signal, WaitOptions};
use std::fs;

/// Makes a daemon our child when its parent ends. Other systems have only the process group.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = process::set_child_subreaper(Some(process::getpid()));
}

pub fn descendants() -> Vec<Pid> {
    let parents = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The name before it may hold spaces and brackets.
        let fields = str::from_utf8(&stat[memchr::memrchr(b')', &stat)? + 1..]).ok()?;
        Some((pid, Pid::from_raw(fields.split_whitespace().nth(1)?.parse().ok()?)?))
    });
    let parents: Vec<_> = parents.collect();
    let mut found = vec![process::getpid()];
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        found.extend(parents.iter().filter(|(_, of)| *of == parent).map(|(pid, _)| *pid));
        next += 1;
    }
    found.split_off(1)
}

/// Stops this process and the tests below it, and returns when it is continued. Cells go on, so that they can
/// still clean up if we are killed meanwhile.
pub fn stop_self() {
    let program = |process: String| fs::read_link(format!("/proc/{process}/exe")).ok();
    let (own, mut stopped) = (program("self".into()), Vec::new());
    // A test may start another process while the list is being read.
    while let found @ [_, ..] = &Vec::from_iter(
        descendants()
            .into_iter()
            .filter(|pid| !stopped.contains(pid) && program(pid.as_raw_nonzero().to_string()) != own),
    )[..]
    {
        found.iter().for_each(|&pid| _ = process::kill_process(pid, Signal::STOP));
        stopped.extend(found);
    }
    let _ = signal_hook::low_level::raise(libc::SIGSTOP);
    stopped.into_iter().for_each(|pid| _ = process::kill_process(pid, Signal::CONT));
}

pub fn signal_all(group: Option<Pid>, signal: Signal) -> bool {
    let grouped = group.is_some_and(|group| process::kill_process_group(group, signal).is_ok());
    // A second SIGTERM tells some runners to skip their cleanup.
    let others = descendants().into_iter().filter(|&pid| !grouped || process::getpgid(Some(pid)).ok() != group);
    others.filter(|&pid| process::kill_process(pid, signal).is_ok()).count() > 0 || grouped
}

/// Returns when no process is left, or none that we may signal.
pub fn kill_all(group: Option<Pid>) {
    if let Some(group) = group {
        let _ = process::kill_process_group(group, Signal::KILL);
    }
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            Ok(None) if signal_all(group, Signal::KILL) => _ = process::wait(WaitOptions::empty()),
            Ok(None) | Err(_) => return,
        }
    }
}

/// Reaps what has ended. If that includes `child`, gives its exit and its peak memory in bytes.
pub fn reap_until(child: Pid) -> Option<(Exit, u64)> {
    loop {
        let mut status = 0;
        // SAFETY: `rusage` is plain integers, and both pointers are to live locals.
        let (pid, usage) = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::wait4(-1, &mut status, libc::WNOHANG, &mut usage), usage)
        };
        if pid <= 0 {
            return None;
        }
        if pid == child.as_raw_nonzero().get() {
            let exit = match libc::WIFSIGNALED(status) {
                true => Exit::Signal(libc::WTERMSIG(status)),
                false => Exit::Code(libc::WEXITSTATUS(status)),
            };
            let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
            return Some((exit, usage.ru_maxrss as u64 * unit));
        }
    }
}
