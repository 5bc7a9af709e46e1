//! Keeping a server small, since a user runs one for every open agent. Only glibc needs the help.

/// Limits the allocator to one heap. Calls run on whichever thread is free, and each thread would
/// otherwise grow a heap of its own. The heap keeps what a call has freed, for the next one, until
/// [`release_free_memory`].
pub fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets limits, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

/// Returns freed memory to the system.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes the allocator's own locks, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}
