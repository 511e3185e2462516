//! Reading only those parts of a file that a crop needs.

use std::any::Any;
use std::rc::Rc;
use std::sync::Arc;

use oxiarc_tiff::Rect;
use stoker_core::context::Context;
use stoker_core::object::{Object, Reader};

use super::tiff::{self, Window};
use super::{DecodeOptions, bad_file, guard};
use crate::image::{Extent, Maker, Region};
use crate::{Image, Layout, Result, Size};

const READ_BYTES: u64 = 64 << 10;
/// A TIFF tile of more than so many windows is mostly decoded in vain.
const MAX_WINDOWS_IN_TILE: usize = 4;

/// What keeps the pixels of files that have no windows of their own.
pub trait WindowCache: Any + Send + Sync {
    /// Takes the place of [`DecodeOptions::open`].
    fn open(self: Arc<Self>, file: Arc<dyn Object>, options: &DecodeOptions) -> Result<Image>;
}

/// How files are opened during [`by_windows`].
struct Mode {
    cache: Option<Arc<dyn WindowCache>>,
}

fn mode() -> Option<Rc<Mode>> {
    Context::peek(|context| context?.provided())
}

/// Runs `work`, in which TIFF files are [opened by windows](open_windows), and all files through `cache` if
/// there is one. burn's `get` has no argument for that.
pub fn by_windows<R>(cache: Option<Arc<dyn WindowCache>>, work: impl FnOnce() -> R) -> R {
    Context::with(|context| context.provide(Rc::new(Mode { cache }), work))
}

/// The cache that [`by_windows`] was given on this thread.
pub fn window_cache() -> Option<Arc<dyn WindowCache>> {
    mode()?.cache.clone()
}

/// Whether this thread is within [`by_windows`].
pub fn opens_by_windows() -> bool {
    mode().is_some()
}

/// Whether `file` is to be opened by windows.
pub fn is_windowed(file: &dyn Object) -> bool {
    opens_by_windows()
        && file
            .read(0..4)
            .is_ok_and(|start| matches!(start[..], [b'I', b'I', _, 0] | [b'M', b'M', 0, _]))
}

/// How much of a file has to be decoded for one window.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WindowCost {
    /// Little more than the window, or else the whole cannot take the windows' place.
    Window,
    /// All that lies beside the window, as in a JPEG or in strips.
    Rows,
    /// All of it.
    Whole,
}

/// The cost of a `window` on `file`, which has just been opened as `image`.
pub fn window_cost(
    options: &DecodeOptions,
    file: &Arc<dyn Object>,
    image: &Image,
    window: Size,
) -> WindowCost {
    match image.maker() {
        // A reduced scale gives other pixels than a whole decode does.
        Some(Maker::File { may_reduce: true }) => WindowCost::Window,
        Some(Maker::File { .. }) => WindowCost::Rows,
        Some(Maker::Windows) => {
            cost_in_tiff(options, file, image, window).unwrap_or(WindowCost::Window)
        }
        Some(Maker::Step) | None => WindowCost::Whole,
    }
}

/// An error if the whole is past a limit.
fn cost_in_tiff(
    options: &DecodeOptions,
    file: &Arc<dyn Object>,
    image: &Image,
    window: Size,
) -> Result<WindowCost> {
    options.check_file_size(file.size())?;
    options.check_claim([image.height(), image.width(), image.channels()], image.depth())?;
    let tiff =
        guard(|| tiff::open(&mut Reader::new(file.clone(), READ_BYTES), file.size(), options))?;
    let (whole, (width, height)) = (tiff.whole(), tiff.chunk_size());
    let is_large = width as usize * height as usize > MAX_WINDOWS_IN_TILE * window.pixels();
    Ok(match (width >= whole.width, height >= whole.height) {
        (true, true) => WindowCost::Whole,
        (false, _) if !is_large => WindowCost::Window,
        _ => WindowCost::Rows,
    })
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
    let sample = read(Window { file: None, area: Rect::new(0, 0, 1, 1), bytes: None })?;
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
        let mut part = read(Window {
            file: Some(&mut stream()),
            area: Rect::new(x, y, width, height),
            bytes: None,
        })?;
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
