use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex even after a panic. A panic rolls its transaction back, so what a poisoned lock
/// guards is still sound.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
