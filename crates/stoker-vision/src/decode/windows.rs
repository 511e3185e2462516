//! Reading only those strips or tiles of a TIFF file that a crop needs.

use std::cell::Cell;
use std::sync::Arc;

use oxiarc_tiff::Rect;
use stoker_store::{Object, Reader};

use super::tiff::{self, Window};
use super::{DecodeOptions, bad_file, guard};
use crate::image::{Extent, Maker, Region};
use crate::{Image, Layout, Result};

const READ_BYTES: u64 = 64 << 10;

thread_local! {
    static IS_ON: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, in which TIFF files are [opened by windows](open_windows). burn's `get` has no argument for that.
pub fn by_windows<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_ON.set(self.0);
        }
    }

    let _outer = Restore(IS_ON.replace(true));
    work()
}

/// Whether `file` is to be opened by windows.
pub fn is_windowed(file: &dyn Object) -> bool {
    IS_ON.get()
        && file
            .read(0..4)
            .is_ok_and(|start| matches!(start[..], [b'I', b'I', _, 0] | [b'M', b'M', 0, _]))
}

/// Reads the directories alone. The limits of `options` then hold for each window, not for the whole.
pub fn open_windows(options: &DecodeOptions, file: Arc<dyn Object>) -> Result<Image> {
    let (path, size) = (file.path().to_owned(), file.size());
    let stream = move || Reader::new(file.clone(), READ_BYTES);
    let tiff = guard(|| tiff::open(&mut stream(), size, options))?;
    let (whole, orientation, own_options) = (tiff.whole(), tiff.orientation, options.clone());
    let read = move |window: Window| {
        guard(|| own_options.in_color_mode(tiff.read(window, &own_options)?.image))
    };
    let sample = read(Window { file: None, area: Rect::new(0, 0, 1, 1) })?;
    let shape @ [height, width, channels] =
        [whole.height as usize, whole.width as usize, sample.channels()];
    if !Extent::is_possible(shape) {
        return Err(bad_file(format!(
            "it claims {height}x{width} pixels, which no image can have; replace or remove it"
        )));
    }
    let make = move |region @ Region { rows, columns, .. }: &Region| {
        let [x, y, width, height] =
            [columns.start, rows.start, columns.len(), rows.len()].map(|number| number as u32);
        let mut part =
            read(Window { file: Some(&mut stream()), area: Rect::new(x, y, width, height) })?;
        Ok((part.render_as(Layout::Hwc)?.clone(), region.corner()))
    };
    let image = Image::pending(
        Extent { height, width, channels, order: Layout::Hwc },
        sample.depth(),
        Maker::Windows,
        make,
    );
    Ok(options.upright(image, orientation)?.with_path(path))
}
