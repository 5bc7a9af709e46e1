pub mod browse;
pub mod heptabase;
pub mod imports;
pub mod kb;
pub mod outbox;
pub mod sync;
pub mod vectors;
