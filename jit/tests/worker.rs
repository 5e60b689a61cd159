//! The background thread. This is the file's only test, so no other thread holds a lock at the fork.

use std::sync::mpsc::channel;
use std::time::Duration;

use brevi_jit::{Options, Worker};

fn compile_and_run(worker: &mut Worker) -> Vec<i64> {
    let (sender, results) = channel();
    for number in 0..3 {
        let function = brevi_ir::parse(&format!("function \"f\" -> i64 {{ b0(v0: i64): return {number} }}")).unwrap();
        let sender = sender.clone();
        worker.submit(move |backend| sender.send(backend.compile(&function).unwrap()).unwrap()).unwrap();
    }
    let addresses = (0..3).map_while(|_| results.recv_timeout(Duration::from_secs(30)).ok());
    // SAFETY: the functions have this signature, and do not read their table.
    addresses.map(|code| unsafe { std::mem::transmute::<usize, extern "C" fn(usize) -> i64>(code.0)(0) }).collect()
}

#[test]
fn jobs_run_in_order_on_both_sides_of_a_fork() {
    let mut worker = Worker::new(Options::default());
    assert_eq!(compile_and_run(&mut worker), [0, 1, 2]);
    let mut status = -1;
    // SAFETY: the child only compiles, and leaves without running the test harness's clean-up.
    unsafe {
        match libc::fork() {
            0 => libc::_exit((compile_and_run(&mut worker) != [0, 1, 2]).into()),
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    assert_eq!(status, 0);
    assert_eq!(compile_and_run(&mut worker), [0, 1, 2]);
}
