//! What a comparison asks of a time, going by its operator or by the name of its matcher.

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    /// The time must equal something, or be close to it.
    Equal,
    /// The time must be less than something.
    Below,
    /// The time must be greater than something.
    Above,
}

impl Relation {
    /// The relation that an operator asks of its left operand. `!=` counts as `==`, and its negation is kept apart.
    pub fn of_operator(operator: &str) -> Option<Self> {
        match operator {
            "<" | "<=" => Some(Self::Below),
            ">" | ">=" => Some(Self::Above),
            "==" | "===" | "!=" | "!==" | "in" => Some(Self::Equal),
            _ => None,
        }
    }

    /// The relation that a matcher, such as `toBeLessThan` or `assert_equal`, asks of its subject.
    pub fn of_matcher(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace('_', "");
        let has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
        match name.as_str() {
            "lt" | "lte" | "le" | "most" => Some(Self::Below),
            "gt" | "gte" | "ge" | "least" => Some(Self::Above),
            "eq" | "eql" | "asserteq" | "tobe" | "is" | "be" | "shouldbe" | "assertin" | "of" => Some(Self::Equal),
            // Java's `Duration.between` subtracts, and compares nothing.
            "between" => None,
            _ if has_any(&["less", "before", "below", "atmost"]) => Some(Self::Below),
            _ if has_any(&["greater", "after", "above", "atleast"]) => Some(Self::Above),
            _ if has_any(&[
                "equal", "same", "within", "close", "indelta", "inrange", "between", "contain", "match",
            ]) =>
            {
                Some(Self::Equal)
            }
            _ => None,
        }
    }

    /// The same comparison, seen from its other side.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Equal => Self::Equal,
            Self::Below => Self::Above,
            Self::Above => Self::Below,
        }
    }
}
