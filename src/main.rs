//! The `puzzlerun` program.

use std::alloc::{GlobalAlloc, Layout, System};
use std::process::ExitCode;

fn main() -> ExitCode {
    puzzlerun::cli::main(std::env::args_os().collect())
}

/// The system's allocator, but a refusal ends the program as a memory limit does, where Rust would abort.
struct Graceful;

#[global_allocator]
static ALLOCATOR: Graceful = Graceful;

fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() { puzzlerun::cli::out_of_memory() } else { block }
}

#[allow(unsafe_code)]
// SAFETY: every call goes to `System` with its arguments unchanged, and nothing here unwinds.
unsafe impl GlobalAlloc for Graceful {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        granted(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(block, layout) }
    }
}
