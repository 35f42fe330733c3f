//! The `fmu-harness` program.

fn main() -> std::process::ExitCode {
    test_harness::command::run(std::env::args_os().skip(1).collect()).into()
}
