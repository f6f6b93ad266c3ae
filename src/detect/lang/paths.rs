//! Questions about a file's path, which the languages ask to tell test files from others.

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name of a file up to its first dot.
pub fn file_stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

/// The names of the folders above a file, innermost first.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').skip(1)
}

/// Whether a folder with one of these names is anywhere above the file.
pub fn is_under(path: &str, folder_names: &[&str]) -> bool {
    folders(path).any(|folder| folder_names.contains(&folder))
}

/// Whether a file is named after a test class, as `CartTest.java` and `CartTests.cs` are.
pub fn is_test_class_file(path: &str) -> bool {
    let stem = file_stem(path);
    stem.ends_with("Test") || stem.ends_with("Tests")
}
