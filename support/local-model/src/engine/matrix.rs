//! A quantised weight matrix that is held in memory once.
//!
//! On most processors, candle's first multiplication makes a second copy of a matrix, in an order
//! that is faster to read, and it never looks at the first copy again. We free that one. Where
//! candle makes none for Q8_0, the `matmul` crate does.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, RwLock, RwLockReadGuard};

use candle_core::quantized::{GgmlDType, QMatMul, QStorage, QTensor, QuantizedType};
use candle_core::{CpuStorage, DType, Device, Module, Result, Shape, Tensor};
use half::f16;

pub fn load(bytes: &[u8], format: GgmlDType, shape: &Shape) -> Result<QMatMul> {
    let original = Arc::new(Original {
        blocks: RwLock::new(format.from_data(Cow::Borrowed(bytes))),
        is_needed: AtomicBool::new(false),
        faster: OnceLock::new(),
    });
    let storage = QStorage::Cpu(Box::new(Shared(original.clone())));
    let matrix = QMatMul::from_qtensor(QTensor::new(storage, shape)?)?;

    // Make candle choose its routines now. Except for Q8_0, many rows can get another than one row.
    let batches: &[usize] = if format == GgmlDType::Q8_0 { &[1] } else { &[1, 32] };
    for &rows in batches {
        matrix.forward(&Tensor::zeros((rows, shape.dim(1)?), DType::F32, &Device::Cpu)?)?;
    }
    let is_needed = original.is_needed.load(Ordering::Relaxed);
    #[cfg(target_arch = "x86_64")]
    if is_needed
        && format == GgmlDType::Q8_0
        && let Some(copy) = matmul::Matrix::new(bytes, shape.dim(1)?)
    {
        original.faster.get_or_init(|| Box::new(move |rows, output| copy.multiply(rows, output)));
    }
    if !is_needed || original.faster.get().is_some() {
        *original.blocks.write().expect("nobody else writes") = format.cpu_zeros(0);
    }
    Ok(matrix)
}

struct Original {
    blocks: RwLock<Box<dyn QuantizedType>>,
    /// candle has multiplied with these blocks, so it has no faster copy for this processor.
    is_needed: AtomicBool,
    faster: OnceLock<Box<Multiply>>,
}

type Multiply = dyn Fn(&[f32], &mut [f32]) + Send + Sync;

/// candle's handle on the original.
struct Shared(Arc<Original>);

impl Shared {
    fn blocks(&self) -> RwLockReadGuard<'_, Box<dyn QuantizedType>> {
        self.0.blocks.read().expect("the one write cannot panic")
    }
}

impl QuantizedType for Shared {
    fn matmul_t(&self, mkn: (usize, usize, usize), lhs: &[f32], dst: &mut [f32]) -> Result<()> {
        if let Some(multiply) = self.0.faster.get() {
            multiply(lhs, dst);
            return Ok(());
        }
        self.0.is_needed.store(true, Ordering::Relaxed);
        self.blocks().matmul_t(mkn, lhs, dst)
    }

    fn dtype(&self) -> GgmlDType {
        self.blocks().dtype()
    }

    fn storage_size_in_bytes(&self) -> usize {
        self.blocks().storage_size_in_bytes()
    }

    fn as_ptr(&self) -> *const u8 {
        self.blocks().as_ptr()
    }

    fn block_size(&self) -> usize {
        self.blocks().block_size()
    }

    fn size(&self) -> usize {
        self.blocks().size()
    }

    fn matmul_t_f16(&self, _: (usize, usize, usize), _: &[f16], _: &mut [f16]) -> Result<()> {
        candle_core::bail!("{ONLY_MULTIPLIES}")
    }

    fn embedding(&self, _: &[u32], _: usize, _: usize) -> Result<CpuStorage> {
        candle_core::bail!("{ONLY_MULTIPLIES}")
    }

    fn dequantize(&self, _: usize) -> Result<CpuStorage> {
        candle_core::bail!("{ONLY_MULTIPLIES}")
    }

    fn from_float(&mut self, _: &[f32]) {
        unreachable!("{ONLY_MULTIPLIES}")
    }

    fn from_float_imatrix(&mut self, _: &[f32], _: &[f32], _: usize) {
        unreachable!("{ONLY_MULTIPLIES}")
    }
}

const ONLY_MULTIPLIES: &str = "this matrix can only be multiplied with f32 values";
