//! Reads the GGUF file that `files::convert` writes.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result};
use candle_core::quantized::gguf_file::{Content, TensorInfo};
use candle_core::quantized::{QMatMul, QTensor};
use candle_core::{Device, Tensor};

use super::matrix;

pub struct Weights {
    index: Content,
    /// Several threads load layers at once.
    file: Mutex<File>,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let mut reader = BufReader::new(File::open(path)?);
        let index = Content::read(&mut reader)?;
        let weights = Self { index, file: Mutex::new(reader.into_inner()) };
        // A copy that was cut short lacks its last tensor.
        let last = weights.index.tensor_infos.values().max_by_key(|tensor| tensor.offset);
        weights.bytes(last.context("it holds no weights")?)?;
        Ok(weights)
    }

    pub fn count(&self, key: &str) -> Option<usize> {
        Some(self.index.metadata.get(&format!("llama.{key}"))?.to_u32().ok()? as usize)
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        Some(self.index.metadata.get(&format!("llama.{key}"))?.to_f32().ok()?.into())
    }

    pub fn matrix(&self, name: &str) -> Result<QMatMul> {
        let info = self.info(name)?;
        Ok(matrix::load(&self.bytes(info)?, info.ggml_dtype, &info.shape)?)
    }

    pub fn vector(&self, name: &str) -> Result<Tensor> {
        Ok(self.tensor(name)?.dequantize(&Device::Cpu)?)
    }

    pub fn tensor(&self, name: &str) -> Result<QTensor> {
        let mut file = self.file.lock().expect("reading does not panic");
        Ok(self.info(name)?.read(&mut *file, self.index.tensor_data_offset, &Device::Cpu)?)
    }

    fn info(&self, name: &str) -> Result<&TensorInfo> {
        let info = self.index.tensor_infos.get(&format!("{name}.weight"));
        info.with_context(|| format!("{name} is missing"))
    }

    fn bytes(&self, info: &TensorInfo) -> Result<Vec<u8>> {
        let blocks = info.shape.elem_count() / info.ggml_dtype.block_size();
        let mut bytes = vec![0; blocks * info.ggml_dtype.type_size()];
        let mut file = self.file.lock().expect("reading does not panic");
        file.seek(SeekFrom::Start(self.index.tensor_data_offset + info.offset))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
