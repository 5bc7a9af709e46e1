//! Keeps an agent in a loop from loading and comparing without end.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::platform::lock;

const BURST: u32 = 20;
const INTERVAL: Duration = Duration::from_secs(2);

/// Holds the time by which the calls so far would have been made at the steady rate.
#[derive(Default)]
pub(super) struct Limiter(Mutex<Option<Instant>>);

impl Limiter {
    pub fn admit(&self, now: Instant) -> Result<()> {
        let mut paid_until = lock(&self.0);
        let next = paid_until.map_or(now, |until| until.max(now)) + INTERVAL;
        let wait = next.saturating_duration_since(now + INTERVAL * BURST);
        if !wait.is_zero() {
            return Err(Error::Failed(format!(
                "rate limit: too many backups loaded or compared ({BURST} at once, then one every {} s). Try again in {} s",
                INTERVAL.as_secs(),
                wait.as_secs_f64().ceil()
            )));
        }
        *paid_until = Some(next);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn admits_a_burst_and_then_a_steady_rate() {
        let (limiter, start) = (Limiter::default(), Instant::now());
        let admitted = |now| (0..100).filter(|_| limiter.admit(now).is_ok()).count();
        assert_eq!(admitted(start), 20);
        assert_eq!(admitted(start + INTERVAL * 3), 3);
        assert_eq!(admitted(start + INTERVAL * 1000), 20);
    }
}
