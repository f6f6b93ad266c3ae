use super::{PATIENCE, Repo, wait_until};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

/// A server that each attempt asks what to do, so that a test decides every outcome and its moment.
pub struct Puppet(TcpListener);

/// An attempt that has started and is waiting to be told.
pub struct Waiting(TcpStream);

impl Puppet {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub fn port(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    /// A script that runs the line of shell that it is told.
    pub fn script(&self) -> String {
        format!("exec 3<>/dev/tcp/127.0.0.1/{} || exit 1\nread -r order <&3\neval \"$order\"\n", self.port())
    }

    pub fn repo(&self) -> Repo {
        Repo::with_script(&self.script())
    }

    pub fn next(&self) -> Waiting {
        let mut stream = None;
        wait_until("an attempt starts", || {
            stream = self.0.accept().ok();
            stream.is_some()
        });
        let (stream, _) = stream.unwrap();
        stream.set_nonblocking(false).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Waiting(stream)
    }

    pub fn play(&self, orders: &[&str]) {
        orders.iter().for_each(|order| _ = self.next().tell(order));
    }
}

impl Waiting {
    pub fn tell(mut self, order: &str) -> Self {
        writeln!(self.0, "{order}").unwrap();
        self
    }

    /// Waits for the attempt to write a byte to descriptor 3.
    pub fn heard(mut self) -> Self {
        self.0.read_exact(&mut [0]).unwrap();
        self
    }

    /// Returns once every process that inherited the connection has ended.
    pub fn assert_ends(mut self) {
        self.0.read_to_end(&mut Vec::new()).expect("a process outlived its attempt");
    }
}
