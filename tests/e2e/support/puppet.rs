//! Attempts that do as they are told, so that a test decides every outcome and the moment that it comes.

use super::patience::{PATIENCE, wait_until};
use super::repo::Repo;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

/// A server on the loopback interface, which each attempt asks for its order.
pub struct Puppet {
    listener: TcpListener,
}

/// An attempt that has started and is waiting for its order.
pub struct Waiting {
    connection: TcpStream,
}

impl Puppet {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self { listener }
    }

    pub fn port(&self) -> u16 {
        self.listener.local_addr().unwrap().port()
    }

    /// A bash script that connects on descriptor 3, and runs the one line of shell that it is sent.
    pub fn script(&self) -> String {
        format!("exec 3<>/dev/tcp/127.0.0.1/{} || exit 1\nread -r order <&3\neval \"$order\"\n", self.port())
    }

    /// A repository whose one test, `t.sh::it`, is that script.
    pub fn repo(&self) -> Repo {
        Repo::with_script(&self.script())
    }

    /// Waits for the next attempt to start.
    pub fn next(&self) -> Waiting {
        let mut accepted = None;
        wait_until("an attempt starts", || {
            accepted = self.listener.accept().ok();
            accepted.is_some()
        });
        let (connection, _address) = accepted.unwrap();
        connection.set_nonblocking(false).unwrap();
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        Waiting { connection }
    }

    /// Gives each of the next attempts one of these orders.
    pub fn play(&self, orders: &[&str]) {
        for order in orders {
            self.next().tell(order);
        }
    }
}

impl Waiting {
    pub fn tell(mut self, order: &str) -> Self {
        writeln!(self.connection, "{order}").unwrap();
        self
    }

    /// Waits for the attempt to write a byte to descriptor 3.
    pub fn heard(mut self) -> Self {
        self.connection.read_exact(&mut [0]).unwrap();
        self
    }

    /// Returns once every process that inherited the connection has ended.
    pub fn assert_ends(mut self) {
        self.connection.read_to_end(&mut Vec::new()).expect("a process outlived its attempt");
    }
}
