use super::kind::{ConditionKind, Flag};
use crate::model::text;
use crate::model::trace::{SourceLine, TRACED_HITS};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

const LONGEST_MS: u32 = 60_000;

/// Pauses at lines of the project's code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Delays(pub Vec<Delay>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Delay {
    #[serde(flatten)]
    pub place: SourceLine,
    pub ms: u32,
    /// The only time that it pauses there, counted from 1 across all threads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hit: Option<u32>,
}

impl Delay {
    /// Without a `hit`, it pauses the first so many times. A loop would otherwise never end.
    pub const USUAL_HITS: u32 = 4;

    /// How long it pauses when the line is reached for the `hit`th time.
    pub fn ms_at(&self, hit: u32) -> u32 {
        let is_due = self.hit.map_or(hit <= Self::USUAL_HITS, |only| only == hit);
        if is_due { self.ms } else { 0 }
    }

    pub fn last_hit(&self) -> u32 {
        self.hit.unwrap_or(Self::USUAL_HITS)
    }
}

impl Delays {
    /// The same lines with pauses of one length.
    pub fn lasting(&self, ms: u32) -> Self {
        Self(self.0.iter().map(|delay| Delay { ms, ..delay.clone() }).collect())
    }

    /// Watches the same lines and never pauses, so that the watching cannot be taken for a cause.
    pub fn control(&self) -> Self {
        self.lasting(0)
    }

    pub fn longest_ms(&self) -> u32 {
        self.0.iter().map(|delay| delay.ms).max().unwrap_or_default()
    }

    /// The most that they can add to an attempt.
    pub fn total_ms(&self) -> u32 {
        self.0.iter().flat_map(|delay| (1..=delay.last_hit()).map(|hit| delay.ms_at(hit))).sum()
    }
}

impl FromStr for Delay {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let malformed = || format!("`{written}` is not FILE:LINE=MS, as in pay/gateway.py:58=12");
        let (rest, hit) = match written.rsplit_once(",hit=") {
            Some((rest, hit)) => {
                let hit = hit.parse().ok().filter(|hit| (1..=TRACED_HITS).contains(hit));
                (rest, Some(hit.ok_or_else(|| format!("give a hit from 1 to {TRACED_HITS}"))?))
            }
            None => (written, None),
        };
        let (place, ms) = rest.rsplit_once('=').ok_or_else(malformed)?;
        let (file, line) = place.rsplit_once(':').ok_or_else(malformed)?;
        let line = line.parse().ok().filter(|&line| line > 0).ok_or_else(malformed)?;
        let ms = ms.strip_suffix("ms").unwrap_or(ms).parse().ok().filter(|&ms| ms <= LONGEST_MS);
        let ms = ms.ok_or_else(|| format!("give a whole number of milliseconds from 0 to {LONGEST_MS}"))?;
        let file = file.strip_prefix("./").unwrap_or(file);
        if file.is_empty() || file.contains(char::is_control) {
            return Err(malformed());
        }
        Ok(Self { place: SourceLine { file: file.into(), line }, ms, hit })
    }
}

impl fmt::Display for Delay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.place, self.ms)?;
        self.hit.map_or(Ok(()), |hit| write!(formatter, ",hit={hit}"))
    }
}

impl ConditionKind for Delays {
    const KEY: &str = "delays";
    const FLAG: Flag = Flag {
        repeats: true,
        ..Flag::with_value(
            "delay",
            "FILE:LINE=MS",
            "Pause at this line the first 4 times, or with `,hit=N` only the Nth time; may be repeated",
        )
    };

    fn parse(values: &[String]) -> Result<Self, String> {
        values.iter().map(|value| value.parse()).collect::<Result<_, _>>().map(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        self.0.iter().map(Delay::to_string).collect()
    }

    fn describe(&self) -> String {
        let pause = |Delay { place, ms, .. }: &Delay| {
            let name = place.file.rsplit('/').next().unwrap_or_default();
            format!("a {ms} ms pause at {name}:{}", place.line)
        };
        match &self.0[..] {
            _ if self.longest_ms() == 0 => "with no pause".into(),
            [only] => format!("with {}", pause(only)),
            [one, other] => format!("with {} and {}", pause(one), pause(other)),
            many => format!("with pauses at {}", text::count(many.len(), "line")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_delay_reads_back_from_its_flag() {
        let mut rng = fastrand::Rng::with_seed(15);
        for _ in 0..500 {
            let name: String = (0..rng.usize(1..8)).map(|_| rng.choice(['a', ':', '=', ',', ' ', 'é']).unwrap()).collect();
            let place = SourceLine { file: format!("src/{name}.py"), line: rng.u32(1..) };
            let delay = Delay { place, ms: rng.u32(..=LONGEST_MS), hit: rng.bool().then(|| rng.u32(1..=TRACED_HITS)) };
            assert_eq!(delay.to_string().parse(), Ok(delay));
        }
    }

    #[test]
    fn what_is_no_delay_is_refused() {
        for written in ["", "a.py", "a.py:3", "a.py=3", ":3=3", "a.py:0=3", "a.py:3=-1", "a.py:3=1.5", "a.py:3=3,hit=0"] {
            assert!(written.parse::<Delay>().is_err(), "{written}");
        }
    }
}
