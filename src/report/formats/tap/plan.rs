//! Holds the test points of a stream, and of each subtest in it, against their plan.

use crate::model::text;
use crate::report::sink::Sink;
use std::collections::HashSet;

/// The plans of the stream and of the subtests that are open, outermost first.
pub struct Plans {
    documents: Vec<Document>,
}

/// A stream or a subtest. Streams that were joined into one file are documents one after another.
#[derive(Default)]
struct Document {
    indent: usize,
    planned: Option<u64>,
    points: u64,
    /// The points have had every number up to this one.
    numbered_to: u64,
    /// The numbers that have come before their turn, which the protocol allows.
    early_numbers: HashSet<u64>,
}

impl Default for Plans {
    fn default() -> Self {
        Self { documents: vec![Document::default()] }
    }
}

impl Plans {
    pub fn note_version(&mut self, indent: usize, sink: &mut dyn Sink) {
        let document = self.document_at(indent, sink);
        if document.planned.is_some() || document.points > 0 {
            document.start_again(sink);
        }
    }

    pub fn note_plan(&mut self, indent: usize, count: u64, sink: &mut dyn Sink) {
        let document = self.document_at(indent, sink);
        if document.planned.is_some() {
            document.start_again(sink);
        }
        document.planned = Some(count);
    }

    /// Returns the point's number, which is its position if it has none of its own.
    pub fn note_point(&mut self, indent: usize, number: Option<u64>, sink: &mut dyn Sink) -> u64 {
        let document = self.document_at(indent, sink);
        if document.planned == Some(document.points) && number.is_none_or(|number| number == 1) {
            document.start_again(sink);
        }
        document.points += 1;
        let number = number.unwrap_or(document.points);
        document.note_number(number);
        number
    }

    pub fn finish(&mut self, sink: &mut dyn Sink) {
        self.document_at(0, sink).check(sink);
    }

    /// A line with this indent ends the subtests that are indented more.
    fn document_at(&mut self, indent: usize, sink: &mut dyn Sink) -> &mut Document {
        while let Some(subtest) = self.documents.pop_if(|document| document.indent > indent) {
            subtest.check(sink);
        }
        if self.documents.last().is_none_or(|document| document.indent < indent) {
            self.documents.push(Document { indent, ..Document::default() });
        }
        let innermost = self.documents.len() - 1;
        &mut self.documents[innermost]
    }
}

impl Document {
    fn start_again(&mut self, sink: &mut dyn Sink) {
        self.check(sink);
        *self = Self { indent: self.indent, ..Self::default() };
    }

    fn note_number(&mut self, number: u64) {
        if number != self.numbered_to + 1 {
            self.early_numbers.insert(number);
            return;
        }
        self.numbered_to = number;
        while self.early_numbers.remove(&(self.numbered_to + 1)) {
            self.numbered_to += 1;
        }
    }

    fn check(&self, sink: &mut dyn Sink) {
        let subject = if self.indent == 0 { "it" } else { "a subtest" };
        match self.planned {
            None => sink.incomplete(format!("{subject} has no plan")),
            Some(planned) if planned != self.points => {
                sink.incomplete(format!("{subject} plans {} and has {}", text::count(planned, "test"), self.points));
            }
            Some(planned) if self.numbered_to < planned => {
                sink.incomplete(format!("{subject} has no test number {}", self.numbered_to + 1));
            }
            Some(_) => {}
        }
    }
}
