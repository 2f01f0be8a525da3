//! How much memory is in use, and how much may be taken if the user does not say.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sysinfo::{CGroupLimits, ProcessRefreshKind, ProcessesToUpdate, System};

/// How the memory in use is measured.
#[derive(Clone)]
pub enum Gauge {
    /// As the sum of all [`Footprint`]s. This suits a library, which must not be blamed for the memory of its host.
    Counted(Arc<AtomicU64>),
    /// By a program that has the process to itself.
    Process {
        resident_bytes: fn() -> u64,
        /// Gives the system back the freed memory that the allocator has kept.
        release_freed: fn(),
    },
}

impl Default for Gauge {
    fn default() -> Self {
        Self::Counted(Arc::default())
    }
}

impl Gauge {
    pub fn bytes_in_use(&self) -> u64 {
        match self {
            Self::Counted(total) => total.load(Relaxed),
            Self::Process { resident_bytes, .. } => resident_bytes(),
        }
    }

    /// Makes sure that memory which has been freed is no longer measured.
    pub fn release_freed(&self) {
        if let Self::Process { release_freed, .. } = self {
            release_freed();
        }
    }

    pub(super) fn footprint(&self) -> Footprint {
        Footprint {
            total: if let Self::Counted(total) = self { Some(total.clone()) } else { None },
            bytes: 0,
        }
    }
}

/// The bytes that one structure holds. They count as in use until this is dropped. The default counts nowhere.
#[derive(Default)]
pub struct Footprint {
    total: Option<Arc<AtomicU64>>,
    bytes: u64,
}

impl Footprint {
    #[inline]
    pub fn set(&mut self, bytes: usize) {
        if let Some(total) = &self.total {
            total.fetch_add((bytes as u64).wrapping_sub(self.bytes), Relaxed);
            self.bytes = bytes as u64;
        }
    }

    pub fn of(mut self, bytes: usize) -> Self {
        self.set(bytes);
        self
    }
}

impl Drop for Footprint {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// What is in use now, and four fifths of what is free.
pub fn default_memory(in_use: u64) -> u64 {
    Figures::read().map_or(u64::MAX, |figures| figures.limit(in_use))
}

/// What the system says of its memory, in bytes.
struct Figures {
    total: u64,
    used: u64,
    available: u64,
    /// Whether `available` includes the pages that other programs are working in, as it does on macOS.
    counts_active_pages: bool,
    /// The root control group, which is a container's, and the process's own, which may lie deep inside that.
    cgroups: Vec<CGroupLimits>,
}

impl Figures {
    fn read() -> Option<Self> {
        let mut system = System::new().ok()?;
        system.refresh_memory();
        let own = sysinfo::get_current_pid().ok().and_then(|pid| {
            let only_this = ProcessesToUpdate::Some(&[pid]);
            system.refresh_processes_specifics(only_this, false, ProcessRefreshKind::nothing());
            system.process(pid)?.cgroup_limits()
        });
        let figures = Self {
            total: system.total_memory(),
            used: system.used_memory(),
            available: system.available_memory(),
            counts_active_pages: cfg!(target_vendor = "apple"),
            cgroups: system.cgroup_limits().into_iter().chain(own).collect(),
        };
        (figures.available > 0).then_some(figures)
    }

    /// The most that a process may hold, which has so much already.
    fn limit(&self, in_use: u64) -> u64 {
        let unused = self.total.saturating_sub(self.used);
        let machine = if self.counts_active_pages { self.available.min(unused) } else { self.available };
        // A group's own `free_memory` leaves out its cache of files, which gives way on demand.
        let groups = self.cgroups.iter().map(|group| group.total_memory.saturating_sub(group.rss));
        in_use + groups.fold(machine, u64::min) / 5 * 4
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine() -> Figures {
        Figures {
            total: 16_000,
            used: 11_000,
            available: 10_000,
            counts_active_pages: false,
            cgroups: vec![],
        }
    }

    fn group(total_memory: u64, rss: u64) -> CGroupLimits {
        CGroupLimits { total_memory, rss, ..CGroupLimits::default() }
    }

    #[test]
    fn the_tightest_of_the_machine_and_its_groups_counts() {
        let limit = |cgroups| Figures { cgroups, ..machine() }.limit(30);
        assert_eq!(limit(vec![]), 8030);
        assert_eq!(limit(vec![group(16_000, 1000)]), 8030);
        assert_eq!(limit(vec![group(16_000, 1000), group(600, 100)]), 430);
        assert_eq!(limit(vec![group(2000, 1900), group(600, 100)]), 110);
        assert_eq!(limit(vec![group(600, 700)]), 30);
    }

    #[test]
    fn the_active_pages_of_other_programs_are_not_free() {
        assert_eq!(Figures { counts_active_pages: true, ..machine() }.limit(30), 4030);
    }
}
