//! A cell's private network, and what its counters say about a job.

use rustix::net::{AddressFamily, SocketType};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use std::os::fd::AsRawFd;
use std::{fs, io};

/// Moves this process to a new network with only a loopback interface.
pub fn renew() -> io::Result<()> {
    // SAFETY: the cell has one thread, and does not unshare its descriptors.
    unsafe { unshare_unsafe(UnshareFlags::NEWNET) }?;
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: `ifreq` is plain bytes, and this request reads only the name and flags set here.
    let status = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as libc::c_char, b'o' as libc::c_char]);
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_LOOPBACK | libc::IFF_RUNNING) as libc::c_short;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn table(name: &str) -> String {
    // These files claim to be empty, so without room they would be read a few bytes at a time.
    let mut text = String::with_capacity(8192);
    let _ =
        fs::File::open(format!("/proc/net/{name}")).and_then(|mut file| io::Read::read_to_string(&mut file, &mut text));
    text
}

/// Whether a connection was refused, or a packet had nowhere to go.
pub fn reached_out() -> bool {
    misses(&table("snmp"), &table("snmp6"))
}

fn misses(snmp: &str, snmp6: &str) -> bool {
    let lines: Vec<&str> = snmp.lines().collect();
    let counters = lines.chunks_exact(2).flat_map(|pair| pair[0].split(' ').zip(pair[1].split(' ')));
    let mut counters = counters.chain(snmp6.lines().filter_map(|line| line.split_once('\t')));
    let missed = ["OutNoRoutes", "AttemptFails", "NoPorts", "Ip6OutNoRoutes", "Udp6NoPorts"];
    counters.any(|(name, count)| count != "0" && missed.contains(&name.trim_end()))
}

/// Whether connections linger, in which case the next job could not bind their ports.
pub fn ports_held() -> bool {
    let sockets = table("sockstat");
    let tcp: Vec<&str> = sockets.lines().find(|line| line.starts_with("TCP:")).unwrap_or_default().split(' ').collect();
    tcp.windows(2).any(|pair| ["inuse", "tw"].contains(&pair[0]) && pair[1] != "0")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failed_connections_count() {
        let snmp = |opens, fails| format!("Tcp: ActiveOpens AttemptFails\nTcp: {opens} {fails}\n");
        assert!(!misses(&snmp(4, 0), "Ip6OutNoRoutes  \t0\nIp6InReceives \t9\n"));
        assert!(misses(&snmp(4, 1), ""));
        assert!(misses(&snmp(0, 0), "Ip6OutNoRoutes  \t2\n"));
    }
}
