//! A call waits for no unrelated work and runs none, whatever state the process and its pool are in.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::sync::{Barrier, mpsc};

use rayon::prelude::*;

use crate::child::in_child;
use crate::concurrency::{CALLS, bits, pool};
use crate::noise;

/// 16 MiB, which is shared even with a pool that is asleep. Its sum is its length.
const LEN: usize = 4 << 20;

fn check_a_large_sum() {
    assert_eq!(lanefold::sum(&vec![1f32; LEN]), LEN as f32);
}

#[test]
fn a_call_feeds_a_pool_that_is_blocked_on_it() {
    in_child(|| {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let data = vec![1f32; LEN];
            (0..5).for_each(|_| sender.send(lanefold::sum(&data)).unwrap());
        });
        assert_eq!(receiver.into_iter().par_bridge().sum::<f32>(), 5.0 * LEN as f32);
    });
}

#[test]
fn no_call_waits_for_the_jobs_that_hold_every_worker() {
    in_child(|| {
        let data = &noise(600 << 10);
        let each_call = || Vec::from_iter((0..CALLS).map(|call| bits(data, call)));
        let (expected, workers) = (pool(1).install(each_call), rayon::current_num_threads());
        // The workers are held until the calls return: from outside the pool, and then from inside it.
        for is_inside in [false, true] {
            let (held, released) = (&Barrier::new(workers + 1), &Barrier::new(workers + 1));
            let check = || {
                check_a_large_sum();
                assert!(each_call() == expected);
            };
            rayon::in_place_scope(|scope| {
                scope.spawn_broadcast(move |_, worker| {
                    held.wait();
                    (is_inside && worker.index() == 0).then(check);
                    released.wait();
                });
                held.wait();
                (!is_inside).then(check);
                released.wait();
            });
        }
    });
}

#[test]
fn a_call_runs_no_other_job_while_it_waits() {
    thread_local! {
        static BUFFER: RefCell<Vec<f32>> = RefCell::new(vec![1.0; 1 << 20]);
    }
    in_child(|| {
        let calls = if cfg!(debug_assertions) { 40 } else { 3000 };
        let sum = |_| BUFFER.with_borrow_mut(|buffer| lanefold::sum(buffer));
        assert!((0..calls).into_par_iter().map(sum).all(|sum| sum == (1 << 20) as f32));
    });
}

/// Runs `work` in a forked copy of this process, which must end well.
#[cfg(unix)]
fn after_fork(work: fn()) {
    // SAFETY: the child only runs `work` and exits, and the parent only waits for it.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            // Nothing else would end a child that hangs.
            libc::alarm(250);
            libc::_exit(std::panic::catch_unwind(work).is_err().into());
        }
        let mut status = -1;
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

#[test]
#[cfg(unix)]
fn a_forked_child_leaves_its_inherited_pool_alone() {
    fn threads() -> String {
        let plan = lanefold::reduce(lanefold::op::Sum, &vec![1f32; LEN]).to_string();
        plan.split_once("threads: ").unwrap().1[..1].to_owned()
    }
    fn in_the_child() {
        check_a_large_sum();
        assert_eq!(threads(), "1");
        let own = pool(3);
        std::thread::scope(|scope| {
            scope.spawn(|| own.install(check_a_large_sum));
            scope.spawn(|| assert_eq!((threads(), own.install(threads)), ("1".into(), "3".into())));
        });
    }
    in_child(|| {
        // At first, only someone else has used the pool.
        rayon::broadcast(|_| ());
        after_fork(check_a_large_sum);
        assert_eq!(lanefold::sum(&vec![1f32; 1 << 19]), (1 << 19) as f32);
        after_fork(in_the_child);
        pool(2).install(|| after_fork(in_the_child));
        assert_eq!(threads(), "8");
    });
}

/// Sets how many more threads may start: none, or as many as before.
#[cfg(target_os = "linux")]
fn allow_threads(are_allowed: bool) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: these calls only change the settings of this process, which runs one test.
    unsafe {
        // The limit does not hold for root.
        assert!(libc::geteuid() != 0 || libc::setuid(65534) == 0);
        assert_eq!(libc::getrlimit(libc::RLIMIT_NPROC, &mut limit), 0);
        limit.rlim_cur = if are_allowed { limit.rlim_max } else { 0 };
        assert_eq!(libc::setrlimit(libc::RLIMIT_NPROC, &limit), 0);
    }
    let thread = std::thread::Builder::new().spawn(|| ());
    assert_eq!(thread.map(|it| it.join().unwrap()).is_ok(), are_allowed);
}

#[test]
#[cfg(target_os = "linux")]
fn a_call_works_where_no_thread_can_start_and_leaves_rayon_usable() {
    in_child(|| {
        allow_threads(false);
        check_a_large_sum();
        allow_threads(true);
        assert_eq!(rayon::broadcast(|worker| worker.index()).len(), 8);
        check_a_large_sum();
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_call_works_after_the_global_pool_failed_to_start() {
    in_child(|| {
        allow_threads(false);
        assert!(rayon::ThreadPoolBuilder::new().build_global().is_err());
        allow_threads(true);
        check_a_large_sum();
    });
}

/// Makes this thread flush subnormal numbers to zero, as a library built with `-ffast-math` may.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn flush_subnormals() {
    // SAFETY: the thread goes on only to start a pool and to call lanefold, which is what is tested.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("ldmxcsr [{}]", in(reg) &0x9fc0u32);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("msr fpcr, {}", in(reg) 1u64 << 24);
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_pool_that_flushes_subnormals_changes_no_result() {
    in_child(|| {
        let is_flushing = || (std::hint::black_box(f32::from_bits(1)) * 2.0).to_bits() == 0;
        let data = &Vec::from_iter(noise(600 << 10).iter().map(|it| it * 1e-40));
        // The distances are left out, since those of subnormal numbers are slow.
        let each_call = || [0, 1, 2, 6].map(|call| bits(data, call));
        let (expected, least) = (pool(1).install(each_call), &vec![f32::from_bits(1); LEN]);
        let check = || {
            assert!(each_call() == expected);
            for len in [5000, LEN] {
                assert_eq!(lanefold::sum(&least[..len]).to_bits(), len as u32);
            }
            let (peak, _) = lanefold::select(least).cast::<f64>().largest(1).unwrap();
            assert_eq!(peak[0].to_bits(), (1023 - 149) << 52);
        };
        let starter = std::thread::spawn(|| {
            flush_subnormals();
            rayon::broadcast(|_| flush_subnormals());
        });
        starter.join().unwrap();
        check();
        rayon::scope(|_| check());
        assert!(!is_flushing() && rayon::broadcast(|_| is_flushing()) == [true; 8]);
    });
}
