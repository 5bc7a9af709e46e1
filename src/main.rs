fn main() -> std::process::ExitCode {
    larder::run()
}
