#[cfg(test)]
mod tests {
    #[test]
    fn reads() {
        panic!("the namesake");
    }
}
