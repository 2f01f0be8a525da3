//! The memory of the whole process, which is what `--max-memory` limits.
#![allow(unsafe_code)]

use crate::base::limits::Gauge;

pub const GAUGE: Gauge = Gauge::Process { resident_bytes, release_freed };

pub fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}

/// Returns freed memory that the allocator has kept to the system, as it would count against the limit. Under glibc
/// each thread has its own heap that only it can trim, so each thread must call this function.
pub fn release_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::c_int;
        const M_TRIM_THRESHOLD: c_int = -1;
        // SAFETY: these are glibc's signatures, and any thread may call either with any numbers.
        unsafe extern "C" {
            safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
            safe fn malloc_trim(pad: usize) -> c_int;
        }
        mallopt(M_TRIM_THRESHOLD, 1 << 17);
        // glibc compares the top of a heap with the trim threshold only when a block of 64 KiB or more is freed.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(1 << 16)));
        malloc_trim(0);
    }
}
