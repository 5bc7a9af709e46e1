//! Knowing that no file in some folders has changed, without looking at each.
//!
//! Only Linux queues its events before a write returns, so only there does silence prove it.

use std::path::Path;

#[cfg(target_os = "linux")]
pub struct Watch(Option<std::os::fd::OwnedFd>);

#[cfg(target_os = "linux")]
impl Watch {
    pub fn new() -> Self {
        use rustix::fs::inotify::{CreateFlags, init};
        Self(init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok())
    }

    pub fn add(&mut self, folder: &Path) {
        use rustix::fs::inotify::{WatchFlags, add_watch};
        let reads = WatchFlags::ACCESS | WatchFlags::OPEN | WatchFlags::CLOSE_NOWRITE;
        let changes = WatchFlags::ALL_EVENTS.difference(reads);
        self.0
            .take_if(|events| add_watch(events, folder, changes).is_err());
    }

    /// Tells whether nothing has happened in any of the folders since it was added.
    pub fn is_quiet(&self) -> bool {
        let waiting = |events| rustix::io::ioctl_fionread(events);
        self.0
            .as_ref()
            .is_some_and(|events| waiting(events) == Ok(0))
    }
}

#[cfg(not(target_os = "linux"))]
pub struct Watch;

#[cfg(not(target_os = "linux"))]
impl Watch {
    pub fn new() -> Self {
        Self
    }

    pub fn add(&mut self, _folder: &Path) {}

    pub fn is_quiet(&self) -> bool {
        false
    }
}
