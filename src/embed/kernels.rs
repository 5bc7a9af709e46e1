//! The two loops that compare vectors, with AVX2 and POPCNT where the CPU has them.

/// How many signs of each of `rows` differ from the probe's.
pub fn sign_distances(signs: &[u64], probe: &[u64], rows: &[u32]) -> Vec<u32> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") {
        // SAFETY: the feature was detected just above.
        return each_row(signs, probe.len(), rows, |row| unsafe {
            x86::distance(row, probe)
        });
    }
    each_row(signs, probe.len(), rows, |row| distance(row, probe))
}

pub fn dot_products(values: &[i8], probe: &[i16], rows: &[u32]) -> Vec<i32> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the feature was detected just above.
        return each_row(values, probe.len(), rows, |row| unsafe {
            x86::dot(row, probe)
        });
    }
    each_row(values, probe.len(), rows, |row| dot(row, probe))
}

fn each_row<T, R>(matrix: &[T], width: usize, rows: &[u32], compare: impl Fn(&[T]) -> R) -> Vec<R> {
    rows.iter()
        .map(|&row| compare(&matrix[row as usize * width..][..width]))
        .collect()
}

#[inline(always)]
fn distance(row: &[u64], probe: &[u64]) -> u32 {
    let mut differing = 0;
    for (a, b) in row.iter().zip(probe) {
        differing += (a ^ b).count_ones();
    }
    differing
}

fn dot(row: &[i8], probe: &[i16]) -> i32 {
    row.iter()
        .zip(probe)
        .map(|(&a, &b)| i32::from(a) * i32::from(b))
        .sum()
}

/// Spelt out, since a build that is optimised for size vectorises no loop by itself.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    #[target_feature(enable = "popcnt")]
    pub fn distance(row: &[u64], probe: &[u64]) -> u32 {
        super::distance(row, probe)
    }

    #[target_feature(enable = "avx2")]
    pub fn dot(row: &[i8], probe: &[i16]) -> i32 {
        let ((row, row_rest), (probe, probe_rest)) =
            (row.as_chunks::<16>(), probe.as_chunks::<16>());
        let mut sums = _mm256_setzero_si256();
        for (a, b) in row.iter().zip(probe) {
            // SAFETY: each load reads exactly one chunk, and needs no alignment.
            let (a, b) = unsafe {
                (
                    _mm_loadu_si128(a.as_ptr().cast()),
                    _mm256_loadu_si256(b.as_ptr().cast()),
                )
            };
            sums = _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_cvtepi8_epi16(a), b));
        }
        let mut lanes = [0; 8];
        // SAFETY: the eight lanes are exactly the 32 bytes that are stored.
        unsafe { _mm256_storeu_si256(lanes.as_mut_ptr().cast(), sums) };
        lanes.iter().sum::<i32>() + super::dot(row_rest, probe_rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    fn the_vector_kernel_agrees_with_the_plain_loop(#[values(1, 16, 37, 384)] width: usize) {
        let mut random = fastrand::Rng::with_seed(3);
        let values: Vec<i8> = (0..width * 3).map(|_| random.i8(..)).collect();
        let probe: Vec<i16> = (0..width).map(|_| random.i16(-9000..9000)).collect();
        let expected = [
            dot(&values[width * 2..], &probe),
            dot(&values[..width], &probe),
        ];
        assert_eq!(dot_products(&values, &probe, &[2, 0]), expected);
    }
}
