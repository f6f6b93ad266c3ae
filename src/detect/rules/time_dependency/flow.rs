//! What has happened to a reading of the clock on its way through the code.

use super::relation::Relation;
use crate::detect::syntax::Node;

#[derive(Clone, Copy, Default)]
pub struct Flow<'a> {
    /// Whether the value is the time that has gone by, rather than a point in time.
    pub is_elapsed: bool,
    /// How many variables the value has gone through.
    pub variables: u8,
    /// Whether the value is subtracted from something, so that a later time gives a smaller result.
    pub is_subtracted: bool,
    /// Whether the test passes when the comparison is false.
    pub is_negated: bool,
    /// What the comparison that the value has reached asks of it.
    pub relation: Option<Relation>,
    /// The assertion that the value has reached.
    pub assertion: Option<Node<'a>>,
}

impl Flow<'_> {
    /// Whether the value is a point in time that was kept in a variable. Such a start time stays in the past.
    pub fn is_start_time(&self) -> bool {
        !self.is_elapsed && self.variables > 0
    }

    /// Whether the comparison can fail because time has moved on.
    pub fn can_break(&self) -> bool {
        let Some(mut relation) = self.relation else { return false };
        if self.is_subtracted != self.is_negated {
            relation = relation.mirrored();
        }
        match relation {
            Relation::Equal => !self.is_negated,
            Relation::Below => !self.is_start_time(),
            Relation::Above => false,
        }
    }
}

/// What becomes of the value at one node on its way outwards.
pub enum Step {
    /// The node's own value carries the time on.
    Continues,
    /// The value goes no further, because the statement ends.
    Ends,
    /// The value is handed to code that cannot be followed.
    Escapes,
}

impl Step {
    pub fn continues_if(carries_time: bool) -> Self {
        if carries_time { Self::Continues } else { Self::Escapes }
    }
}
