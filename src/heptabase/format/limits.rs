//! How much a backup may ask of the machine. `docs/heptabase.md` states the same figures.

pub(super) const MIB: u64 = 1 << 20;
pub(super) const GIB: u64 = 1 << 30;

pub(super) const MAX_JSON_BYTES: u64 = 2 * GIB;
pub(super) const MAX_RECORD_BYTES: usize = 64 << 20;
/// How many levels one record may nest.
pub(super) const MAX_NESTING: usize = 100;
pub(super) const MAX_ZIP_ENTRIES: usize = 500_000;
pub(super) const MAX_EXTRACTED_BYTES: u64 = 32 * GIB;
/// Real backups shrink about 4 times, and deflate can reach about 1,030.
pub(super) const MAX_RATIO: u64 = 200;
/// Below this size any ratio is harmless.
pub(super) const RATIO_FLOOR_BYTES: u64 = 16 * MIB;
