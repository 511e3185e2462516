//! The usual strips and tiles, whose samples are whole bytes, in a half to a third of the time of `oxiarc-tiff`.
//!
//! It takes only chunks in which nothing is amiss. The crate reads or refuses any other, and says why.

use std::io::SeekFrom;

use oxiarc_tiff::decode::ChunkShape;
use oxiarc_tiff::{
    CompressionMethod, Endian, FillOrder, ImageInfo, PlanarConfiguration, Predictor,
};

use super::{Stream, lzw};
use crate::image::Scratch;
use crate::kernel::predictor::{add_up, floats_of_planes};

type Decompress = fn(&[u8], &mut [u8]) -> Option<()>;

/// How a page's chunks are stored.
pub(super) struct WholeBytes<'a> {
    info: &'a ImageInfo,
    /// `None` if they are not compressed.
    decompress: Option<Decompress>,
    sample_bytes: usize,
}

impl<'a> WholeBytes<'a> {
    pub fn of(info: &'a ImageInfo) -> Option<Self> {
        let decompress: Option<Decompress> = match info.compression {
            CompressionMethod::None => None,
            CompressionMethod::Lzw => Some(lzw::decompress),
            #[cfg(feature = "c-decoders")]
            CompressionMethod::Deflate | CompressionMethod::AdobeDeflate8 => {
                Some(crate::decode::inflate::inflate)
            }
            #[cfg(feature = "c-decoders")]
            CompressionMethod::Zstd => Some(|stream, output| {
                (zstd::bulk::decompress_to_buffer(stream, output).ok()? == output.len())
                    .then_some(())
            }),
            _ => return None,
        };
        let sample_bytes = info.sample_type().ok()?.byte_width();
        let is_known = matches!(
            (info.predictor, sample_bytes, decompress),
            (Predictor::None, 1 | 2 | 4, _)
                | (Predictor::Horizontal, 1 | 2 | 4, Some(_))
                | (Predictor::FloatingPoint, 4, Some(_))
        );
        let is_plain = usize::from(info.bits_per_sample[0]) == 8 * sample_bytes
            && info.fill_order == FillOrder::Msb2Lsb
            && !info.is_subsampled();
        (is_known && is_plain).then_some(Self { info, decompress, sample_bytes })
    }

    fn is_swapped(&self) -> bool {
        self.sample_bytes > 1 && (self.info.endian == Endian::Big) != cfg!(target_endian = "big")
    }

    /// Where the page's samples start, if the file has them just as they are wanted in memory.
    pub fn start_in_file(&self) -> Option<usize> {
        let (info, offsets) = (self.info, self.info.chunks.offsets());
        let is_interleaved =
            info.planar == PlanarConfiguration::Chunky || info.samples_per_pixel == 1;
        let (width, height) = info.chunk_dimensions();
        let row = u64::from(width) * u64::from(info.samples_per_pixel) * self.sample_bytes as u64;
        let is_in_place = |index: u64| {
            let (top, at) = (index * u64::from(height), index as usize);
            let rows = u64::from(height).min(u64::from(info.height).checked_sub(top)?);
            let is_next = offsets.get(at)?.checked_sub(offsets[0])? == top * row;
            (is_next && *info.chunks.byte_counts().get(at)? == rows * row).then_some(())
        };
        (self.decompress.is_none() && !self.is_swapped() && is_interleaved && width == info.width)
            .then_some(())?;
        (0..info.chunk_count()).try_for_each(is_in_place)?;
        usize::try_from(*offsets.first()?).ok()
    }

    pub fn shape(&self, index: u64) -> Option<ChunkShape> {
        let info = self.info;
        let ((coded_width, coded_height), (valid_width, valid_height), (origin_x, origin_y)) = (
            info.chunk_coded_dimensions(index).ok()?,
            info.chunk_data_dimensions(index).ok()?,
            info.chunk_origin(index).ok()?,
        );
        Some(ChunkShape {
            coded_width,
            coded_height,
            origin_x,
            origin_y,
            valid_width,
            valid_height,
            plane: info.chunk_plane(index),
            samples_per_pixel: info.plane_samples_per_pixel(),
            sample_type: info.sample_type().ok()?,
        })
    }

    /// Fills `output` with a chunk's samples, in this machine's byte order. The file has `file_len` bytes.
    pub fn try_read(
        &self,
        (file, file_len): (&mut dyn Stream, u64),
        index: u64,
        shape: &ChunkShape,
        output: &mut [u8],
    ) -> Option<()> {
        let chunks = &self.info.chunks;
        let (offset, len) =
            (*chunks.offsets().get(index as usize)?, *chunks.byte_counts().get(index as usize)?);
        offset.checked_add(len).filter(|&end| end <= file_len)?;
        file.seek(SeekFrom::Start(offset)).ok()?;
        match self.decompress {
            None => {
                file.read_exact(Some(&mut *output).filter(|own| own.len() as u64 == len)?).ok()?
            }
            Some(decompress) => {
                // No sound stream is much longer than what it holds.
                let mut stream = Scratch::try_new(
                    Some(len).filter(|len| len / 2 < output.len() as u64 + 512)? as usize,
                )
                .ok()?;
                file.read_exact(&mut stream).ok()?;
                decompress(&stream, output)?;
            }
        }
        let stride = usize::from(shape.samples_per_pixel);
        let row_len = shape.coded_width as usize * stride;
        if self.info.predictor == Predictor::FloatingPoint {
            floats_of_planes(output, row_len, stride);
            return Some(());
        }
        match self.sample_bytes {
            2 if self.is_swapped() => {
                output.as_chunks_mut::<2>().0.iter_mut().for_each(|own| own.reverse())
            }
            4 if self.is_swapped() => {
                output.as_chunks_mut::<4>().0.iter_mut().for_each(|own| own.reverse())
            }
            _ => {}
        }
        match (self.info.predictor, self.sample_bytes) {
            (Predictor::None, _) => {}
            (_, 1) => add_up::<u8>(output, row_len, stride),
            (_, 2) => add_up::<u16>(bytemuck::cast_slice_mut(output), row_len, stride),
            _ => add_up::<u32>(bytemuck::cast_slice_mut(output), row_len, stride),
        }
        Some(())
    }
}
