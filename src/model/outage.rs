//! Many tests failing at once with one error.

/// What a failure has in common with many others of its run. `policy::outage` finds it, and the store keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outage {
    /// How many tests had the error.
    pub tests: u32,
    /// The error is about a service, the network or the machine. Any other may as well come from a change to the code.
    pub names_a_service: bool,
}
