//! Runs a test in a process of its own, so that a hang or an abort fails only that test, and so that it
//! can change what belongs to the whole process.

use std::process::Command;
use std::time::{Duration, Instant};

/// No test that passes comes near this, even unoptimised on a busy machine.
const TIME_LIMIT: Duration = Duration::from_secs(300);

pub fn is_child() -> bool {
    std::env::var_os("LANEFOLD_TEST_CHILD").is_some()
}

/// Runs `work` in a child, which is this binary with only the calling test.
#[allow(dead_code, reason = "each test binary uses one of the two")]
pub fn in_child(work: fn()) {
    in_child_with(&[], work);
}

/// The same, with some more variables in its environment.
pub fn in_child_with(variables: &[(&str, &str)], work: fn()) {
    const DONE: i32 = 77;
    let test = std::thread::current().name().unwrap().to_owned();
    if is_child() {
        work();
        // A child that found no test would exit with 0.
        std::process::exit(DONE);
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &test, "--nocapture", "--quiet"]).env("LANEFOLD_TEST_CHILD", "1");
    command.envs(variables.iter().copied());
    let (mut child, start) =
        (command.env("RAYON_NUM_THREADS", "8").spawn().unwrap(), Instant::now());
    while child.try_wait().unwrap().is_none() && start.elapsed() < TIME_LIMIT {
        std::thread::sleep(Duration::from_millis(10));
    }
    let Some(status) = child.try_wait().unwrap() else {
        child.kill().and_then(|()| child.wait()).unwrap();
        panic!("{test} did not end");
    };
    assert_eq!(status.code(), Some(DONE), "{test} failed: {status}");
}
