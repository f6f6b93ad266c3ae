//! A private network, and what its counters say about the jobs that ran on it.

use super::namespaces::unshare;
use anyhow::{Context, Result};
use rustix::net::{AddressFamily, SocketType};
use rustix::thread::UnshareFlags;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;

/// The counters that rise when a connection is refused or a packet has nowhere to go.
const MISS_COUNTERS: [&str; 5] = ["OutNoRoutes", "AttemptFails", "NoPorts", "Ip6OutNoRoutes", "Udp6NoPorts"];

/// The files in `/proc/net` claim to be empty, so without this much room they would be read a few bytes at a time.
const TABLE_BYTES: usize = 8192;

/// Moves this process to a new network that has only a loopback interface.
pub fn enter_private_network() -> Result<()> {
    unshare(UnshareFlags::NEWNET).and_then(|()| raise_loopback()).context("network namespaces are refused")?;
    // Without counters, a test that failed for want of the host's network would look like a real failure.
    File::open("/proc/net/snmp").context("this system has no network counters in /proc")?;
    Ok(())
}

fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: `ifreq` is plain bytes, for which zero is a valid value.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&[b'l' as libc::c_char, b'o' as libc::c_char]);
    request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_LOOPBACK | libc::IFF_RUNNING) as libc::c_short;
    // SAFETY: this request reads only the name and the flags that are set above.
    let status = unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Whether anything on this network has tried to reach something that is not there.
pub fn reached_out() -> bool {
    has_ipv4_miss(&read_table("snmp")) || has_ipv6_miss(&read_table("snmp6"))
}

/// Whether connections linger on this network, in which case the next job could not bind their ports.
pub fn ports_held() -> bool {
    has_tcp_sockets(&read_table("sockstat"))
}

/// A table that is missing, as IPv6's is where that is turned off, reads as empty.
fn read_table(name: &str) -> String {
    let mut table = String::with_capacity(TABLE_BYTES);
    if let Ok(mut file) = File::open(format!("/proc/net/{name}")) {
        let _ = file.read_to_string(&mut table);
    }
    table
}

/// In this table a line of names is followed by a line of counts.
fn has_ipv4_miss(table: &str) -> bool {
    let mut lines = table.lines();
    while let Some(names) = lines.next() {
        let counts = lines.next().unwrap_or_default();
        if names.split(' ').zip(counts.split(' ')).any(|(name, count)| is_miss(name, count)) {
            return true;
        }
    }
    false
}

/// In this table each line is a name and its count.
fn has_ipv6_miss(table: &str) -> bool {
    let mut counters = table.lines().filter_map(|line| line.split_once('\t'));
    counters.any(|(name, count)| is_miss(name.trim_end(), count))
}

fn is_miss(name: &str, count: &str) -> bool {
    count != "0" && MISS_COUNTERS.contains(&name)
}

/// The line reads `TCP: inuse 0 orphan 0 tw 2 …`, where `tw` counts closed connections that still hold a port.
fn has_tcp_sockets(table: &str) -> bool {
    let Some(counters) = table.lines().find_map(|line| line.strip_prefix("TCP: ")) else { return false };
    let words: Vec<&str> = counters.split(' ').collect();
    words.chunks(2).any(|counter| matches!(counter, ["inuse" | "tw", count] if *count != "0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failed_connections_are_misses() {
        assert!(!has_ipv4_miss("Tcp: ActiveOpens AttemptFails\nTcp: 4 0\n"));
        assert!(has_ipv4_miss("Ip: Forwarding\nIp: 1\nTcp: ActiveOpens AttemptFails\nTcp: 4 1\n"));
        assert!(!has_ipv6_miss("Ip6OutNoRoutes  \t0\nIp6InReceives \t9\n"));
        assert!(has_ipv6_miss("Ip6OutNoRoutes  \t2\n"));
    }

    #[test]
    fn closed_connections_hold_ports() {
        assert!(!has_tcp_sockets("sockets: used 3\nTCP: inuse 0 orphan 0 tw 0 alloc 7 mem 1\n"));
        assert!(has_tcp_sockets("sockets: used 3\nTCP: inuse 0 orphan 0 tw 2 alloc 7 mem 1\n"));
    }
}
