//! Other dates, which must not break a sound test.
