//! Multiplies with a Q8_0 matrix on x86 processors that have AVX2 but no VNNI, such as AMD's before
//! Zen 4. candle has a fast routine only for VNNI.
//!
//! This is a crate of its own so that it alone is optimised in a dev build.

#![cfg(target_arch = "x86_64")]

use std::arch::x86_64::*;
use std::array::from_fn;
use std::sync::Mutex;

use bytemuck::cast;

/// Q8_0 stores this many values as one byte each, after an `f16` that scales them all.
const BLOCK: usize = 32;
const BLOCK_BYTES: usize = 2 + BLOCK;
/// One register holds the sums of this many outputs.
const LANES: usize = 8;
/// This many rows of input share each weight that is loaded.
const ROWS: usize = 4;
/// A thread takes this many bands at a time.
const BANDS: usize = 8;

pub struct Matrix {
    /// A band is the tiles of `LANES` outputs, one for each block of the input.
    bands: Vec<Tile>,
    blocks: usize,
}

/// One block of each of `LANES` outputs. A register holds four values of each.
struct Tile {
    scales: [[u8; 2]; LANES],
    values: [[[u8; 4]; LANES]; BLOCK / 4],
}

/// One block of a row of input, rounded to 8 bits as the weights are.
struct Input {
    scale: f32,
    values: [i32; BLOCK / 4],
}

impl Matrix {
    /// `bytes` holds a row of `inputs` weights for each output. `None` if this processor, or a
    /// matrix of this shape, is not served.
    pub fn new(bytes: &[u8], inputs: usize) -> Option<Self> {
        let blocks = inputs / BLOCK;
        let all = bytes.as_chunks::<BLOCK_BYTES>().0;
        let is_served = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c")
            && all.len().is_multiple_of(LANES * blocks);
        is_served.then(|| {
            let mut bands = Vec::with_capacity(all.len() / LANES);
            for rows in all.chunks(LANES * blocks) {
                bands.extend((0..blocks).map(|b| Tile::new(from_fn(|l| &rows[l * blocks + b]))));
            }
            Self { bands, blocks }
        })
    }

    /// Writes a row of `output` for each row of `input`.
    pub fn multiply(&self, input: &[f32], output: &mut [f32]) {
        #[expect(unsafe_code, reason = "`new` has checked that the processor has the features")]
        unsafe {
            self.multiply_with_avx2(input, output);
        }
    }

    #[target_feature(enable = "avx2,fma,f16c")]
    fn multiply_with_avx2(&self, input: &[f32], output: &mut [f32]) {
        let input = Vec::from_iter(input.as_chunks().0.iter().map(|block| Input::new(block)));
        let rows = Vec::from_iter(input.chunks(self.blocks));
        let (groups, rest) = rows.as_chunks::<ROWS>();
        let bands = self.bands.len() / self.blocks;

        // The sums go band by band, so that each thread writes to a part of its own.
        let mut sums = vec![[0.0; LANES]; bands * rows.len()];
        let parts = self.bands.chunks(BANDS * self.blocks).zip(sums.chunks_mut(BANDS * rows.len()));
        let parts = Mutex::new(parts);
        let next_part = || parts.lock().expect("taking a part does not panic").next();
        candle_core::utils::barrier_pool().execute(|_| {
            while let Some((tiles, sums)) = next_part() {
                for (band, sums) in tiles.chunks(self.blocks).zip(sums.chunks_mut(rows.len())) {
                    let (of_groups, of_rest) = sums.as_chunks_mut::<ROWS>();
                    for (sums, group) in of_groups.iter_mut().zip(groups) {
                        *sums = dot(band, group);
                    }
                    for (sums, &row) in of_rest.iter_mut().zip(rest) {
                        [*sums] = dot(band, &[row]);
                    }
                }
            }
        });
        for (row, output) in output.chunks_mut(bands * LANES).enumerate() {
            for (band, output) in output.as_chunks_mut().0.iter_mut().enumerate() {
                *output = sums[band * rows.len() + row];
            }
        }
    }
}

impl Tile {
    fn new(blocks: [&[u8; BLOCK_BYTES]; LANES]) -> Self {
        Self {
            scales: blocks.map(|block| [block[0], block[1]]),
            values: from_fn(|four| blocks.map(|block| block[2..].as_chunks().0[four])),
        }
    }
}

impl Input {
    #[target_feature(enable = "avx2")]
    fn new(block: &[f32; BLOCK]) -> Self {
        let scale = block.iter().fold(0.0, |largest, value| value.abs().max(largest)) / 127.0;
        // In a block of zeros this is NaN, which becomes 0.
        let values: [i8; BLOCK] = from_fn(|i| (block[i] / scale).round_ties_even() as i8);
        Self { scale, values: cast(values) }
    }
}

/// The `LANES` outputs of one band, for each of `N` rows.
#[target_feature(enable = "avx2,fma,f16c")]
fn dot<const N: usize>(band: &[Tile], rows: &[&[Input]; N]) -> [[f32; LANES]; N] {
    let mut totals = [_mm256_setzero_ps(); N];
    for (block, tile) in band.iter().enumerate() {
        let mut sums = [_mm256_setzero_si256(); N];
        for (four, &weights) in tile.values.iter().enumerate() {
            let weights = cast(weights);
            // AVX2 multiplies unsigned bytes with signed ones, so the signs move to the input.
            let sizes = _mm256_abs_epi8(weights);
            for (sum, row) in sums.iter_mut().zip(rows) {
                let input = _mm256_sign_epi8(_mm256_set1_epi32(row[block].values[four]), weights);
                let pairs = _mm256_maddubs_epi16(sizes, input);
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
            }
        }
        let scales = _mm256_cvtph_ps(cast(tile.scales));
        for ((total, sum), row) in totals.iter_mut().zip(sums).zip(rows) {
            let scales = _mm256_mul_ps(scales, _mm256_set1_ps(row[block].scale));
            *total = _mm256_fmadd_ps(_mm256_cvtepi32_ps(sum), scales, *total);
        }
    }
    totals.map(cast)
}

#[cfg(test)]
mod tests {
    use candle_core::quantized::{GgmlDType, QTensor};
    use candle_core::{Device, Result, Tensor};

    use super::*;

    /// Values from -1 to 1 in no simple order. One block is all zeros, and one all at the limit.
    fn values(rows: usize, columns: usize) -> Result<Tensor> {
        let value = |i: usize| match i / BLOCK {
            1 => 0.0,
            2 => -1.0,
            _ => ((i * i % 1009) as f32).sin(),
        };
        Tensor::from_iter((0..rows * columns).map(value), &Device::Cpu)?.reshape((rows, columns))
    }

    #[test]
    fn the_product_is_that_of_plain_numbers_for_any_count_of_rows() -> Result<()> {
        let (outputs, inputs) = (LANES * (2 * BANDS + 1), 4 * BLOCK);
        let weights = QTensor::quantize(&values(outputs, inputs)?, GgmlDType::Q8_0)?;
        let matrix = Matrix::new(&weights.data()?, inputs).expect("this test needs AVX2");
        for rows in 1..=2 * ROWS + 1 {
            let input = values(rows, inputs)?;
            let mut output = vec![f32::NAN; rows * outputs];
            matrix.multiply(&input.flatten_all()?.to_vec1()?, &mut output);
            let exact = input.matmul(&weights.dequantize(&Device::Cpu)?.t()?)?;
            for (ours, exact) in output.iter().zip(exact.flatten_all()?.to_vec1::<f32>()?) {
                assert!((ours - exact).abs() < 0.1, "{ours} for {exact}, with {rows} rows");
            }
        }
        Ok(())
    }

    #[test]
    fn a_matrix_that_ends_in_part_of_a_band_is_left_to_candle() {
        assert!(Matrix::new(&[0; (LANES + 1) * BLOCK_BYTES], BLOCK).is_none());
    }
}
