//! Reads a zip in memory. No name in it is ever used as a path, so none can lead anywhere.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use rawzip::{CompressionMethod, ZipArchive, ZipFileHeaderRecord, ZipSliceArchive};

use super::files::{Content, Entry, FileType, decode_name, is_skipped};
use crate::source;

/// The size of a zip, and of all that is read from it: for a zip on disk, for one inside that,
/// and for one inside that again.
const LARGEST_ZIP_MIB: [u64; 3] = [1024, 256, 64];
/// In one zip, folders included.
const MOST_ZIP_ENTRIES: usize = 100_000;

/// The entries of the zip `file`, each under `path`.
pub fn list_file(file: &Path, path: &[String]) -> Result<Vec<Entry>> {
    let metadata = fs::metadata(file)?;
    ensure!(metadata.is_file(), tr!("it is not an ordinary file"));
    check_size(metadata.len(), 0)?;
    list(&fs::read(file)?, path, 0, &mut (LARGEST_ZIP_MIB[0] << 20))
}

fn check_size(size: u64, depth: usize) -> Result<()> {
    let Some(limit) = LARGEST_ZIP_MIB.get(depth) else {
        bail!(tr!("zips are opened only three deep"));
    };
    ensure!(size <= limit << 20, tr!("it holds over {limit} MiB"));
    Ok(())
}

/// `allowance` is how many more bytes may be unpacked from the zip on disk, at all depths.
fn list(bytes: &[u8], path: &[String], depth: usize, allowance: &mut u64) -> Result<Vec<Entry>> {
    let archive = ZipArchive::from_slice(bytes).with_context(damaged)?;
    let records = archive.entries().take(MOST_ZIP_ENTRIES + 1).collect::<Result<Vec<_>, _>>();
    let records = records.with_context(damaged)?;
    ensure!(records.len() <= MOST_ZIP_ENTRIES, tr!("it holds over {MOST_ZIP_ENTRIES} files"));
    let has_gbk = records.iter().any(|it| str::from_utf8(it.file_path().as_bytes()).is_err());

    // First the names and sizes, so that a zip past the limit is refused before it costs anything.
    let (mut entries, mut to_unpack) = (Vec::new(), Vec::new());
    for record in &records {
        let name = decode_name(record.file_path().as_bytes(), has_gbk && !record.flags().is_utf8());
        let names = name.split(['/', '\\']).filter(|name| !["", ".", ".."].contains(name));
        let names: Vec<_> = names.map(str::to_owned).collect();
        let Some(last) = names.last().filter(|_| !names.iter().any(|it| is_skipped(it))) else {
            continue;
        };
        let (size, path) = (record.uncompressed_size_hint(), [path, &names].concat());
        let content = match FileType::of(last) {
            _ if name.ends_with(['/', '\\']) => Some(Content::Folder),
            FileType::Text => {
                let refusal = source::check(!record.mode().is_symlink(), size).err();
                refusal.map(|error| Content::text(Err(error)))
            }
            FileType::Zip => check_size(size, depth + 1).err().map(Content::unopened),
            FileType::OtherArchive => Some(Content::other_archive()),
            FileType::Other => Some(Content::Other),
        };
        match content {
            Some(content) => entries.push(Entry { path, content }),
            None => to_unpack.push((record, FileType::of(last), path)),
        }
    }
    let size = to_unpack.iter().map(|(record, ..)| record.uncompressed_size_hint()).sum();
    check_size(size, depth)?;
    *allowance = allowance.checked_sub(size).with_context(|| {
        let limit = LARGEST_ZIP_MIB[0];
        tr!("the zip around it holds over {limit} MiB")
    })?;

    for (record, file_type, path) in to_unpack {
        let bytes = unpack(&archive, record);
        let content = if file_type == FileType::Text {
            Content::text(bytes.map(|bytes| source::decode(&bytes)))
        } else {
            match bytes.and_then(|bytes| list(&bytes, &path, depth + 1, allowance)) {
                Ok(inside) => {
                    entries.extend(inside);
                    Content::Folder
                }
                Err(error) => Content::unopened(error),
            }
        };
        entries.push(Entry { path, content });
    }
    Ok(entries)
}

/// It never gives more bytes than the record has declared.
fn unpack(archive: &ZipSliceArchive<&[u8]>, record: &ZipFileHeaderRecord) -> Result<Vec<u8>> {
    ensure!(!record.flags().is_encrypted(), tr!("it has a password"));
    let packed = archive.get_entry(record.wayfinder()).with_context(damaged)?.data();
    let size = usize::try_from(record.uncompressed_size_hint())?;
    let bytes = match record.compression_method() {
        CompressionMethod::STORE => packed.get(..size).map(<[u8]>::to_vec),
        CompressionMethod::DEFLATE => decompress_to_vec_with_limit(packed, size).ok(),
        _ => bail!(tr!("it is not compressed with deflate, so unpack it")),
    };
    bytes.filter(|bytes| rawzip::crc32(bytes) == record.crc32()).with_context(damaged)
}

fn damaged() -> String {
    tr!("the zip is damaged")
}
