//! Each family of calls, and the limits on size, where `usize` has 32 bits. This is a crate of its own
//! because the other tests' dependencies need an operating system. It has few ops and types, to build quickly.

mod families;
mod sizes;
#[path = "../../stored/samples.rs"]
mod stored;

/// The target has no standard output, so `run.mjs` lends one.
#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
fn say(text: &str) {
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        fn print(start: *const u8, len: usize);
    }
    // SAFETY: the host only reads these bytes.
    unsafe { print(text.as_ptr(), text.len()) }
}

#[cfg(not(target_family = "wasm"))]
fn say(text: &str) {
    println!("{text}");
}

macro_rules! run {
    ($($test:path,)*) => {$(
        say(concat!("test ", stringify!($test)));
        $test();
    )*};
}

fn main() {
    std::panic::set_hook(Box::new(|panic| say(&panic.to_string())));
    assert_eq!(usize::BITS, 32, "these tests need a 32-bit target: run scripts/test-wasm");
    run! {
        families::axes_in_each_loop_shape,
        families::indices_under_a_mask,
        families::slices,
        families::groups,
        families::scans_and_windows,
        families::selection,
        families::chunks,
        families::integer_totals,
        families::broadcasts,
        families::an_input_large_enough_for_threads,
        sizes::a_search_may_do_more_work_than_isize_counts,
        sizes::a_table_may_do_more_work_than_usize_counts,
        sizes::a_pair_may_do_more_work_than_usize_counts,
        sizes::what_cannot_be_numbered_is_refused,
        stored::columns_with_a_mask_and_a_chunk_that_waits,
        stored::indices_by_groups,
        stored::a_total_that_only_its_retry_holds,
        stored::no_elements_yet,
    }
    // These do not depend on the feature, and take most of the time.
    if !cfg!(feature = "rayon") {
        run! {
            sizes::a_grid_may_search_more_pairs_than_usize_counts,
            sizes::two_rows_may_search_more_pairs_than_isize_counts,
        }
    }
    say("passed");
}
