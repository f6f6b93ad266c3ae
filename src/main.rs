fn main() -> std::process::ExitCode {
    flakelab::main()
}
