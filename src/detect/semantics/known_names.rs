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
