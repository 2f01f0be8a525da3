//! Fast random access to large tables: zeroed allocations on huge pages, and prefetching.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU8;

use bytemuck::Zeroable;
use memmap2::{MmapOptions, MmapRaw};

use crate::base::limits::{Footprint, Limit, Limits};

pub const HUGE_PAGE: usize = 2 << 20;

/// A zeroed slice. A large slice has its own memory mapping, so its memory goes back to the operating system on drop.
pub struct Pages<T>(Allocation<T>, #[expect(dead_code, reason = "it counts until it is dropped")] Footprint);

enum Allocation<T> {
    Small(Vec<T>),
    Large { map: MmapRaw, offset: usize, len: usize },
}

impl<T: Zeroable> Pages<T> {
    pub fn new(len: usize, limits: &Limits) -> Result<Self, Limit> {
        let bytes = len.checked_mul(size_of::<T>()).ok_or(Limit::Memory)?;
        if bytes < HUGE_PAGE / 2 {
            let items = std::iter::repeat_with(T::zeroed).take(len).collect();
            return Ok(Self(Allocation::Small(items), limits.footprint().of(bytes)));
        }
        limits.claim(bytes)?;
        let map = MmapRaw::from(
            MmapOptions::new().len(bytes + 2 * HUGE_PAGE).map_anon().map_err(|_| Limit::Memory)?,
        );
        let offset = map.as_ptr().align_offset(HUGE_PAGE);
        // This is only advice: without huge pages the table is slower, not wrong.
        #[cfg(target_os = "linux")]
        let _ = map.advise_range(memmap2::Advice::HugePage, offset, bytes.max(HUGE_PAGE));
        Ok(Self(Allocation::Large { map, offset, len }, limits.footprint().of(bytes)))
    }
}

impl Pages<u8> {
    /// Maps `len` bytes, of which only the small pages that are written to take memory. The caller must count those
    /// pages against the memory limit.
    pub fn sparse(len: usize) -> Result<Self, Limit> {
        let map = MmapRaw::from(
            MmapOptions::new().len(len).no_reserve_swap().map_anon().map_err(|_| Limit::Memory)?,
        );
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::NoHugePage);
        Ok(Self(Allocation::Large { map, offset: 0, len }, Footprint::default()))
    }

    pub fn atomic_bytes(&mut self) -> &[AtomicU8] {
        // SAFETY: the two types have one layout, and `&mut self` rules out any access that is not atomic.
        unsafe { std::slice::from_raw_parts(self.as_mut_ptr().cast(), self.len()) }
    }
}

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self(Allocation::Small(Vec::new()), Footprint::default())
    }
}

impl<T: Zeroable> Deref for Pages<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Allocation::Small(items) => items,
            // SAFETY: the private mapping holds `len` aligned items from `offset`, and zeros are a valid `T`.
            Allocation::Large { map, offset, len } => unsafe {
                std::slice::from_raw_parts(map.as_ptr().add(*offset).cast(), *len)
            },
        }
    }
}

impl<T: Zeroable> DerefMut for Pages<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Allocation::Small(items) => items,
            // SAFETY: as in `deref`, and `&mut self` makes this the only reference.
            Allocation::Large { map, offset, len } => unsafe {
                std::slice::from_raw_parts_mut(map.as_mut_ptr().add(*offset).cast(), *len)
            },
        }
    }
}

/// Starts loading `items[index]` into the cache. The index need not exist.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and cannot fault, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
