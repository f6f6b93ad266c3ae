/// musl's own allocator makes a large import several times slower. This one serves the C libraries too.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    flakelab::main()
}
