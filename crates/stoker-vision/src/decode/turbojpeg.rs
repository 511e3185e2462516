//! Decoding one region of a JPEG with libjpeg-turbo, whose safe wrapper cannot crop.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use turbojpeg_sys as sys;

use super::jpeg::Jpeg;
use crate::Layout;
use crate::image::{Covering, Extent, Raster, Region, Scratch};

/// The width of a block of all components, by `TJSAMP` number. A crop starts at a multiple of it.
const BLOCK_WIDTHS: [usize; 7] = [8, 16, 16, 8, 8, 32, 8];
/// Chroma is interpolated from its neighbours, so the columns at a crop's edge would differ from
/// those of the whole image.
const MARGIN: usize = 4;
/// The same limit as the other decoder's. A file of endless scans would take minutes.
const MAX_SCANS: c_int = 100;

struct Handle(NonNull<c_void>);

thread_local! {
    static HANDLE: RefCell<Option<Handle>> = const { RefCell::new(None) };
}

/// `None` for anything but a clean decode: a warning, CMYK, or unusual subsampling.
pub(super) fn decode(jpeg: &Jpeg, region: &Region) -> Option<Covering> {
    let mut handle = HANDLE.take().or_else(Handle::new)?;
    let decoded = handle.decode(jpeg, region)?;
    // A handle that failed is not kept, since it may be left midway through a file.
    HANDLE.set(Some(handle));
    Some(decoded)
}

fn succeeded(status: c_int) -> Option<()> {
    (status == 0).then_some(())
}

impl Handle {
    fn new() -> Option<Self> {
        // SAFETY: the call has no preconditions, and gives null if it fails.
        let handle =
            Self(NonNull::new(unsafe { sys::tj3Init(sys::TJINIT_TJINIT_DECOMPRESS as c_int) })?);
        for (parameter, value) in
            [(sys::TJPARAM_TJPARAM_STOPONWARNING, 1), (sys::TJPARAM_TJPARAM_SCANLIMIT, MAX_SCANS)]
        {
            // SAFETY: the handle is live.
            succeeded(unsafe { sys::tj3Set(handle.0.as_ptr(), parameter as c_int, value) })?;
        }
        Some(handle)
    }

    fn get(&self, parameter: sys::TJPARAM) -> Option<usize> {
        // SAFETY: the handle is live.
        usize::try_from(unsafe { sys::tj3Get(self.0.as_ptr(), parameter as c_int) }).ok()
    }

    fn decode(
        &mut self,
        jpeg: &Jpeg,
        Region { rows, columns, shrink }: &Region,
    ) -> Option<Covering> {
        let (handle, file) = (self.0.as_ptr(), jpeg.file.bytes());
        let file_len = file.len().try_into().ok()?;
        // SAFETY: the handle is live, and `file` has `file_len` bytes.
        succeeded(unsafe { sys::tj3DecompressHeader(handle, file.as_ptr(), file_len) })?;
        if (self.get(sys::TJPARAM_TJPARAM_JPEGHEIGHT)?, self.get(sys::TJPARAM_TJPARAM_JPEGWIDTH)?)
            != (jpeg.height, jpeg.width)
        {
            return None;
        }
        let block_width = BLOCK_WIDTHS.get(self.get(sys::TJPARAM_TJPARAM_SUBSAMP)?)? / shrink;
        let left = columns.start.saturating_sub(MARGIN) / block_width * block_width;
        let right = (columns.end + MARGIN).min(jpeg.width.div_ceil(*shrink));
        let (channels, format) =
            if jpeg.is_gray { (1, sys::TJPF_TJPF_GRAY) } else { (4, sys::TJPF_TJPF_RGBX) };
        let extent =
            Extent { height: rows.len(), width: right - left, channels, order: Layout::Hwc };
        // A side of 0 would mean "up to the edge", and overrun the buffer.
        assert!(extent.pixels() > 0);

        let crop = sys::tjregion {
            x: left as c_int,
            y: rows.start as c_int,
            w: extent.width as c_int,
            h: extent.height as c_int,
        };
        let mut pixels = Scratch::<u8>::new(extent.values());
        // SAFETY: the handle is live, and `file` has `file_len` bytes. Once the region is accepted,
        // the library writes `h` rows of `w` pixels, `pitch` bytes apart, which is `pixels` exactly.
        unsafe {
            succeeded(sys::tj3SetScalingFactor(
                handle,
                sys::tjscalingfactor { num: 1, denom: *shrink as c_int },
            ))?;
            succeeded(sys::tj3SetCroppingRegion(handle, crop))?;
            let pitch = (extent.width * channels) as c_int;
            succeeded(sys::tj3Decompress8(
                handle,
                file.as_ptr(),
                file_len,
                pixels.as_mut_ptr(),
                pitch,
                format,
            ))?;
        }
        Some((Raster::new(pixels, extent), [rows.start, left]))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { sys::tj3Destroy(self.0.as_ptr()) };
    }
}
