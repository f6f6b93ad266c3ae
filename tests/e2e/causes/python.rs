//! The conditions of Python's runners and of RSpec.
