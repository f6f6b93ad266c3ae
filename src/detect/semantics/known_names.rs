//! The functions of a language and of its libraries that mean something to the rules.

use super::pattern::Patterns;

/// Each language fills in the lists that apply to it, and takes the rest from [`KnownNames::NONE`].
///
/// A rule skips a file that has none of its `keywords`, so each name here must hold a keyword of its rule.
pub struct KnownNames {
    /// Calls that wait for as long as their first argument says.
    pub sleeps: Patterns,
    /// Calls whose argument is the timeout arm of a race, or a callback that they retry.
    pub races_and_retries: Patterns,

    /// Calls that take over both sleeps and the clock.
    pub fake_timers: Patterns,
    /// Calls that give sleeps and the clock back.
    pub real_timers: Patterns,
    /// Calls that move fake time on, and so show that time is fake.
    pub timer_advances: Patterns,
    /// Words in an annotation, and names of fixtures, that turn fake timers on.
    pub fake_timer_markers: Patterns,
    /// Calls that take over the clock, but leave sleeps real.
    pub frozen_clocks: Patterns,
    /// Words in an annotation, and names of fixtures, that freeze the clock.
    pub frozen_clock_markers: Patterns,

    /// Calls that read the date or the time of day.
    pub wall_clocks: Patterns,
    /// Calls that read a clock which only measures spans of time.
    pub monotonic_clocks: Patterns,
    /// Calls that say how much time has gone by.
    pub elapsed_times: Patterns,

    /// Calls that draw from a global or default random generator.
    pub random_draws: Patterns,
    /// Calls that match `random_draws`, but draw nothing.
    pub not_random_draws: Patterns,
    /// Calls that make a generator, which is unseeded if it is given nothing or the time.
    pub random_generators: Patterns,
    /// Calls that seed a global generator.
    pub seeds: Patterns,

    pub assertions: Patterns,
    /// Calls that make a test double or say how it behaves.
    pub mocks: Patterns,
    /// Calls that replace what their arguments name.
    pub patchers: Patterns,
    /// Calls that end the process.
    pub exits: Patterns,
    /// Calls that set a value for the whole process.
    pub global_writes: Patterns,
    /// Tables that hold values for the whole process, spelled as in the source.
    pub global_tables: &'static [&'static str],
    /// Calls that change entries of a global table, and take the keys in some other form than `global_writes` do.
    pub global_updates: Patterns,
    /// Calls that change one setting of the whole process, such as its working folder.
    pub global_settings: Patterns,

    /// Calls that listen, and may take the port as a bare first argument.
    pub port_listeners: Patterns,
    /// Calls that listen, and take the port in an address, after a host or under a label.
    pub address_listeners: Patterns,
    /// Calls that reach the host in a URL. A client in a variable is spelled as the call that made it.
    pub network_calls: Patterns,
    /// Calls that reach, or look up, a host that is given without a URL.
    pub host_calls: Patterns,
    /// Calls that put a double in the network's place.
    pub network_fakes: Patterns,

    /// Calls that give the system's temp folder.
    pub temp_folders: Patterns,
    /// Calls that make, open or remove the file that an argument names.
    pub file_operations: Patterns,
    /// Methods of a path that do the same.
    pub path_methods: Patterns,

    /// Waits with a time limit that throw when it runs out, and end at once if the work is already done.
    pub failing_waits: Patterns,
    /// Waits that throw too, but take time by their nature: they poll, time a block, or wait for another process.
    pub slow_waits: Patterns,
    /// Waits with a time limit whose result says whether it ran out.
    pub reporting_waits: Patterns,
    /// Calls that set the time limit for later calls.
    pub limit_setters: Patterns,
    /// Calls that make something happen after a while: a callback, or an arm of a `select`.
    pub timers: Patterns,
    /// Calls that fail the test outright.
    pub failures: Patterns,

    /// Calls that make a set or a map with no order of its own.
    pub unordered_collections: Patterns,
    /// The kinds of node that do the same.
    pub unordered_literals: &'static [&'static str],
    /// Calls that list things in an order which is not promised.
    pub unordered_listings: Patterns,

    /// Calls that do their work, or report its failure, only if their result is awaited.
    pub awaitables: Patterns,
    /// Calls that start work beside the test.
    pub background_starts: Patterns,

    /// The usual names of the files that set up all the tests in their folder and below it.
    pub setup_files: &'static [&'static str],
    /// The usual names of the files that tell a runner which plugins and set-up files to load.
    pub runner_configs: &'static [&'static str],
    /// Signs that a file of either kind may have code run around every test.
    pub suite_hooks: &'static [&'static str],

    /// Members that are read like fields but act like calls, such as `Now` in C#'s `DateTime.Now`.
    pub properties: &'static [&'static str],
    /// First names of paths that mean something else when a local variable or function has that name.
    pub shadowable: &'static [&'static str],
}

impl KnownNames {
    pub const NONE: Self = Self {
        sleeps: &[],
        races_and_retries: &[],
        fake_timers: &[],
        real_timers: &[],
        timer_advances: &[],
        fake_timer_markers: &[],
        frozen_clocks: &[],
        frozen_clock_markers: &[],
        wall_clocks: &[],
        monotonic_clocks: &[],
        elapsed_times: &[],
        random_draws: &[],
        not_random_draws: &[],
        random_generators: &[],
        seeds: &[],
        assertions: &[],
        mocks: &[],
        patchers: &[],
        exits: &[],
        global_writes: &[],
        global_tables: &[],
        global_updates: &[],
        global_settings: &[],
        port_listeners: &[],
        address_listeners: &[],
        network_calls: &[],
        host_calls: &[],
        network_fakes: &[],
        temp_folders: &[],
        file_operations: &[],
        path_methods: &[],
        failing_waits: &[],
        slow_waits: &[],
        reporting_waits: &[],
        limit_setters: &[],
        timers: &[],
        failures: &[],
        unordered_collections: &[],
        unordered_literals: &[],
        unordered_listings: &[],
        awaitables: &[],
        background_starts: &[],
        setup_files: &[],
        runner_configs: &[],
        suite_hooks: &[],
        properties: &[],
        shadowable: &[],
    };

    /// Whether a pattern spells this path out, so that a wildcard import can be taken to have brought it.
    pub fn spells_out(&self, path: &str) -> bool {
        let lists = [
            self.sleeps,
            self.random_draws,
            self.random_generators,
            self.seeds,
            self.wall_clocks,
            self.monotonic_clocks,
            self.mocks,
        ];
        let patterns = lists.into_iter().flatten();
        patterns.filter_map(|pattern| pattern.strip_prefix(path)).any(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}
