//! From a page's strips or tiles to its samples.

use std::io::SeekFrom;

use oxiarc_tiff::decode::{
    ChunkBuffers, ChunkShape, chunk_output_len, decode_chunk, place_chunk_in_rect,
};
use oxiarc_tiff::{
    EndianReader, Leniency, Limits, OutputBudget, SampleType, Warnings, f32_to_f16_bits,
};

use super::whole_bytes::WholeBytes;
use super::{Page, Stream, Window, failed};
use crate::Result;
use crate::decode::damaged;
use crate::image::Scratch;

/// Fills `output` with the samples of a window on the page, interleaved, in this machine's byte order.
///
/// The crate's own loop refuses a sparse file, and pads a last chunk that is cut short.
pub(super) fn read(
    window: &mut Window,
    page: &Page,
    limits: &Limits,
    output: &mut [u8],
) -> Result<()> {
    let Page { info, no_data } = page;
    let sizes = info.chunks.byte_counts();
    if (sizes.len() as u64) < info.chunk_count() {
        return Err(damaged("TIFF", "it lists too few strips or tiles"));
    }
    if sizes.contains(&0) {
        let sample = encoded(*no_data, info.sample_type().map_err(failed)?);
        output.chunks_exact_mut(sample.len()).for_each(|slot| slot.copy_from_slice(&sample));
    }
    let (area, Some(file)) = (window.area, &mut window.file) else {
        output.fill(0);
        return Ok(());
    };
    let file_len = file.seek(SeekFrom::End(0)).map_err(|error| failed(error.into()))?;
    let (mut buffers, mut budget) = (ChunkBuffers::new(), OutputBudget::new(u64::MAX));
    let place = |samples: &[u8], shape: &ChunkShape, output: &mut [u8]| {
        place_chunk_in_rect(samples, shape, output, area, info.samples_per_pixel, info.planar)
            .map_err(failed)
    };
    let whole_bytes = WholeBytes::of(info);
    let (width, height) = info.chunk_dimensions();
    let overlaps = |start: u32, len, own_start: u32, own_len| {
        start < own_start.saturating_add(own_len) && own_start < start.saturating_add(len)
    };
    for index in (0..info.chunk_count()).filter(|&index| sizes[index as usize] > 0) {
        let (x, y) = info.chunk_origin(index).map_err(failed)?;
        if !overlaps(x, width, area.x, area.width) || !overlaps(y, height, area.y, area.height) {
            continue;
        }
        let mut read_quickly = |storage: &WholeBytes| {
            let (shape, len) = (storage.shape(index)?, chunk_output_len(info, index, limits).ok()?);
            let file = (&mut **file as &mut dyn Stream, file_len);
            let is_whole_rows = (x, shape.coded_width, shape.samples_per_pixel)
                == (area.x, area.width, info.samples_per_pixel);
            let start = y.checked_sub(area.y).map(|rows| rows as usize * shape.row_bytes());
            if let Some(own) =
                start.filter(|_| is_whole_rows).and_then(|start| output.get_mut(start..start + len))
            {
                return storage.try_read(file, index, &shape, own).map(Ok);
            }
            let mut samples = Scratch::try_new(len).ok()?;
            storage
                .try_read(file, index, &shape, &mut samples)
                .map(|()| place(&samples, &shape, output))
        };
        if let Some(placed) = whole_bytes.as_ref().and_then(&mut read_quickly) {
            placed?;
            continue;
        }
        let mut reader = EndianReader::new(&mut **file, info.endian).map_err(failed)?;
        let mut warnings = Warnings::new();
        let shape = decode_chunk(
            &mut reader,
            info,
            index,
            limits,
            Leniency::Normal,
            &mut budget,
            None,
            &mut warnings,
            &mut buffers,
        )
        .map_err(failed)?;
        if !warnings.is_empty() {
            return Err(damaged("TIFF", format!("strip or tile {index} ends early")));
        }
        place(buffers.native(), &shape, output)?;
    }
    Ok(())
}

fn encoded(value: f64, kind: SampleType) -> Vec<u8> {
    match kind {
        SampleType::U8 => (value as u8).to_ne_bytes().into(),
        SampleType::U16 => (value as u16).to_ne_bytes().into(),
        SampleType::U32 => (value as u32).to_ne_bytes().into(),
        SampleType::U64 => (value as u64).to_ne_bytes().into(),
        SampleType::I8 => (value as i8).to_ne_bytes().into(),
        SampleType::I16 => (value as i16).to_ne_bytes().into(),
        SampleType::I32 => (value as i32).to_ne_bytes().into(),
        SampleType::I64 => (value as i64).to_ne_bytes().into(),
        SampleType::F16 => f32_to_f16_bits(value as f32).to_ne_bytes().into(),
        SampleType::F32 => (value as f32).to_ne_bytes().into(),
        SampleType::F64 => value.to_ne_bytes().into(),
    }
}

/// Converts samples of any type, through `change`.
pub(super) fn to_floats(
    samples: &[u8],
    kind: SampleType,
    change: impl Fn(usize, f64) -> f64,
    output: &mut [f32],
) {
    macro_rules! convert {
        ($type:ty $(, $widen:path)?) => {
            for (at, (float, &bytes)) in output.iter_mut().zip(samples.as_chunks().0).enumerate() {
                let value = <$type>::from_ne_bytes(bytes);
                $(let value = $widen(value);)?
                *float = change(at, value as f64) as f32;
            }
        };
    }

    match kind {
        SampleType::U8 => convert!(u8),
        SampleType::U16 => convert!(u16),
        SampleType::U32 => convert!(u32),
        SampleType::U64 => convert!(u64),
        SampleType::I8 => convert!(i8),
        SampleType::I16 => convert!(i16),
        SampleType::I32 => convert!(i32),
        SampleType::I64 => convert!(i64),
        SampleType::F16 => convert!(u16, oxiarc_tiff::f16_bits_to_f32),
        SampleType::F32 => convert!(f32),
        SampleType::F64 => convert!(f64),
    }
}
