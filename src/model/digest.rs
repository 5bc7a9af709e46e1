use sha2::{Digest, Sha256};

/// Returns the first 128 bits of SHA-256, in hex. Stores hold these, so it must never change.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    let mut first = [0; 16];
    first.copy_from_slice(&Sha256::digest(bytes.as_ref())[..16]);
    format!("{:032x}", u128::from_be_bytes(first))
}
