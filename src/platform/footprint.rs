//! Keeping a server small, since a user runs one for every open agent. Only glibc needs the help.

/// Calls run on whichever thread is free, and each thread would grow a heap of its own.
pub fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets a limit, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes the allocator's own locks, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Lets go of the program's pages that starting up has mapped, most of which are never needed
/// again, so that the system may reclaim them first. One that is needed is mapped anew.
pub fn release_start_up_code() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the callback gets the program's own headers, and drops only whole pages of segments
    // that were never writable, which therefore read back the same from the file.
    unsafe {
        unsafe extern "C" fn release(
            program: *mut libc::dl_phdr_info,
            _: usize,
            _: *mut libc::c_void,
        ) -> libc::c_int {
            unsafe {
                let (program, page) = (&*program, libc::sysconf(libc::_SC_PAGESIZE) as usize);
                for segment in
                    std::slice::from_raw_parts(program.dlpi_phdr, program.dlpi_phnum.into())
                {
                    let first = (program.dlpi_addr + segment.p_vaddr) as usize;
                    let (start, end) = (
                        first.next_multiple_of(page),
                        (first + segment.p_filesz as usize) / page * page,
                    );
                    if segment.p_type == libc::PT_LOAD
                        && segment.p_flags & libc::PF_W == 0
                        && start < end
                    {
                        libc::madvise(start as *mut _, end - start, libc::MADV_DONTNEED);
                    }
                }
            }
            // The program is listed first, and the libraries are left alone.
            1
        }
        libc::dl_iterate_phdr(Some(release), std::ptr::null_mut());
    }
}
