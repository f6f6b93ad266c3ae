//! The JSON that scripts are promised.
