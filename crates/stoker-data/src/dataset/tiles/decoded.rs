//! The pixels of files that cannot be read by windows, which are decoded once for all their tiles.
//!
//! The first files stay in memory, and the rest go to the disk cache. Neither is needed: pixels that are
//! missing are decoded again.

use std::any::Any;
use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};

use stoker_core::context::Context;
use stoker_core::warn;
use stoker_store::{Object, Tree};
use stoker_vision::internal::{
    BandLayout, WindowCache, WindowCost, is_in_windows, is_loaded, is_windowed, open_windows,
    room_for_file, window_cache, window_cost,
};

use super::Grid;
use crate::failure::bad_file;
use crate::{DecodeOptions, Error, ErrorKind, Image, Result, Setting, Storage};

/// A file that gives its rows alone costs little more than one decode for up to so many tiles.
const FEW_TILES: usize = 4;

type Bands = Arc<Vec<u8>>;

pub(in crate::dataset) struct DecodedFiles {
    grid: Grid,
    memory_bytes: u64,
    plan: Mutex<Plan>,
    /// The files whose bands are in memory, oldest first.
    in_memory: Mutex<VecDeque<Arc<File>>>,
    /// The disk cache for the files that a user's dataset opens.
    default_tree: OnceLock<Tree>,
    no_room_warning: Once,
    /// How often a whole file has been decoded.
    pub(super) decodes: AtomicUsize,
}

/// Where each file's pixels are to be kept.
#[derive(Default)]
struct Plan {
    /// By their names. `None` is a file that is read as it is.
    files: HashMap<String, Option<Arc<File>>>,
    bytes_in_memory: u64,
    bytes_on_disk: u64,
}

enum Place {
    Memory,
    /// This tree's disk cache.
    Disk(Tree),
}

struct File {
    /// It tells these pixels from any others.
    name: String,
    layout: BandLayout,
    options: DecodeOptions,
    place: Place,
    in_memory: Mutex<Option<Bands>>,
    /// Set once it has been tried whole. A file with a damaged part still gives the windows beside that.
    is_sound: OnceLock<bool>,
    /// Held while it is decoded, so that other threads wait for that.
    decoding: Mutex<()>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl DecodedFiles {
    pub(super) fn new(grid: Grid, memory_bytes: u64) -> Self {
        Self {
            grid,
            memory_bytes,
            plan: Mutex::default(),
            in_memory: Mutex::default(),
            default_tree: OnceLock::new(),
            no_room_warning: Once::new(),
            decodes: AtomicUsize::new(0),
        }
    }

    /// Those of the [`Tiles`](super::Tiles) that is reading on this thread, if one is.
    pub fn current() -> Option<Arc<Self>> {
        (window_cache()? as Arc<dyn Any + Send + Sync>).downcast().ok()
    }

    /// What `open` gives, but from the kept pixels of `object` if there are any.
    pub fn open_with(
        self: Arc<Self>,
        object: &Arc<dyn Object>,
        options: &DecodeOptions,
        tree: &Tree,
        open: impl FnOnce() -> Result<Image>,
    ) -> Result<Image> {
        // Another release's decoders may round otherwise.
        let (layout, release) = (BandLayout::VERSION, env!("CARGO_PKG_VERSION"));
        let name = format!("bands {layout} {release} {options:?} {}", object.version());
        let known = lock(&self.plan).files.get(&name).cloned();
        match known {
            Some(Some(file)) if self.is_sound(&file, object)? => {
                Ok(self.image(file, object.clone()))
            }
            Some(_) => open(),
            // The first opening is for the size, so a file that has only had its header read waits for a tile.
            None => {
                let image = open()?;
                let file = self.admit(name, object, options, tree, &image);
                if let Some(file) = file.filter(|_| is_loaded(&image)) {
                    Context::with(|context| {
                        context.on_core(|| self.keep(&file, object.path(), image.clone()))
                    })?;
                }
                Ok(image)
            }
        }
    }

    /// Finds room for a file that has been opened as `image`, if that is worth it and no other thread has.
    fn admit(
        &self,
        name: String,
        object: &Arc<dyn Object>,
        options: &DecodeOptions,
        tree: &Tree,
        image: &Image,
    ) -> Option<Arc<File>> {
        let tiles = self.grid.tiles_in(image.size());
        if tiles == 1 {
            return None;
        }
        let (cost, layout) =
            (window_cost(options, object, image, self.grid.size), BandLayout::of(image));
        let mut plan = lock(&self.plan);
        if plan.files.contains_key(&name) {
            return None;
        }
        let place = match cost {
            WindowCost::Window => None,
            WindowCost::Rows if tiles <= FEW_TILES => None,
            _ if plan.bytes_in_memory + layout.bytes() <= self.memory_bytes => {
                plan.bytes_in_memory += layout.bytes();
                Some(Place::Memory)
            }
            // Past this share, files would evict each other, and what the cache holds of remote data.
            _ if plan.bytes_on_disk + layout.bytes() <= tree.disk_cache_bytes() / 4 * 3 => {
                plan.bytes_on_disk += layout.bytes();
                Some(Place::Disk(tree.clone()))
            }
            WindowCost::Rows => None,
            // It takes turns in memory, which serves tiles that are read in order.
            WindowCost::Whole => {
                self.no_room_warning.call_once(|| warn(no_room(object.path())));
                Some(Place::Memory)
            }
        };
        let file = place.map(|place| {
            Arc::new(File {
                name: name.clone(),
                layout,
                options: options.clone(),
                place,
                in_memory: Mutex::default(),
                is_sound: OnceLock::new(),
                decoding: Mutex::new(()),
            })
        });
        // Only a TIFF file's cost takes long to tell again.
        if file.is_some() || is_in_windows(image) {
            plan.files.insert(name, file.clone());
        }
        file
    }

    /// Decodes a file that has not been tried whole yet.
    fn is_sound(&self, file: &Arc<File>, object: &Arc<dyn Object>) -> Result<bool> {
        let try_whole = || match file.is_sound.get() {
            Some(&is_sound) => Ok(is_sound),
            None => match self.decode(file, object) {
                Err(error) if error.kind() == ErrorKind::BadFile => {
                    Ok(*file.is_sound.get_or_init(|| false))
                }
                outcome => outcome.map(|_| true),
            },
        };
        file.is_sound
            .get()
            .map_or_else(|| file.alone(&**object, try_whole), |&is_sound| Ok(is_sound))
    }

    fn decode(&self, file: &Arc<File>, object: &Arc<dyn Object>) -> Result<Bands> {
        self.keep(file, object.path(), decode_whole(&**object, &file.options)?)
    }

    fn keep(&self, file: &Arc<File>, path: &Path, image: Image) -> Result<Bands> {
        self.decodes.fetch_add(1, Relaxed);
        let changed =
            || bad_file(path, "it has changed since it was first read; open the dataset again");
        let bands = Bands::new(file.layout.split(image)?.ok_or_else(changed)?);
        // At first another run may have written a band already. Later, one is known to be missing or damaged.
        let is_first = file.is_sound.get().is_none();
        let is_on_disk = file.disk().is_some_and(|tree| {
            bands.chunks(file.layout.band_bytes()).enumerate().all(|(number, band)| {
                (is_first && tree.read_derived(&file.name, number, 0, &mut [0]))
                    || tree.put_derived(&file.name, number, band)
            })
        });
        if !is_on_disk {
            self.keep_in_memory(file, bands.clone());
        }
        file.is_sound.get_or_init(|| true);
        Ok(bands)
    }

    /// The newest file stays, however large it is.
    fn keep_in_memory(&self, file: &Arc<File>, bands: Bands) {
        let mut files = lock(&self.in_memory);
        if lock(&file.in_memory).replace(bands).is_none() {
            files.push_back(file.clone());
        }
        let mut bytes: u64 = files.iter().map(|file| file.layout.bytes()).sum();
        while bytes > self.memory_bytes
            && files.len() > 1
            && let Some(oldest) = files.pop_front()
        {
            bytes -= oldest.layout.bytes();
            lock(&oldest.in_memory).take();
        }
    }

    fn image(self: Arc<Self>, file: Arc<File>, object: Arc<dyn Object>) -> Image {
        // A window holds on to bands that it has had to decode, so that it never decodes twice.
        let (path, own) = (object.path().to_owned(), OnceLock::<Bands>::new());
        let image = file.layout.image(move |band, offset, output| {
            if own.get().is_none() && !file.read(band, offset, output) {
                file.alone(&*object, || match file.read(band, offset, output) {
                    true => Ok(()),
                    false => self.decode(&file, &object).map(|bands| drop(own.set(bands))),
                })?;
            }
            if let Some(bands) = own.get() {
                file.copy(bands, band, offset, output);
            }
            Ok(())
        });
        image.with_path(path)
    }
}

impl File {
    fn disk(&self) -> Option<&Tree> {
        if let Place::Disk(tree) = &self.place { Some(tree) } else { None }
    }

    /// Whether the band was there.
    fn read(&self, band: usize, offset: usize, output: &mut [u8]) -> bool {
        let in_memory = lock(&self.in_memory).clone();
        let Some(bands) = in_memory else {
            return self
                .disk()
                .is_some_and(|tree| tree.read_derived(&self.name, band, offset, output));
        };
        self.copy(&bands, band, offset, output);
        true
    }

    fn copy(&self, bands: &[u8], band: usize, offset: usize, output: &mut [u8]) {
        output.copy_from_slice(&bands[band * self.layout.band_bytes() + offset..][..output.len()]);
    }

    /// Runs `work` while no other thread decodes this file. It takes its permits first, since a thread that
    /// waited for them with the lock held could wait for the very threads that wait for the lock.
    fn alone<R>(&self, object: &dyn Object, work: impl FnOnce() -> R) -> R {
        let locked = || {
            let _decoding = lock(&self.decoding);
            work()
        };
        Context::with(|context| {
            if let Some(permits) = context.permits() {
                permits.reserve_bytes(object.size());
                // The decoded pixels are copied into their bands.
                permits.reserve_decoded_bytes(2 * self.layout.bytes());
            }
            context.on_core(locked)
        })
    }
}

impl WindowCache for DecodedFiles {
    fn open(self: Arc<Self>, object: Arc<dyn Object>, options: &DecodeOptions) -> Result<Image> {
        let tree = self.default_tree.get_or_init(|| Tree::new(&Storage::new())).clone();
        self.open_with(&object, options, &tree, || match is_windowed(&*object) {
            true => open_windows(options, object.clone()),
            false => decode_whole(&*object, options),
        })
    }
}

fn decode_whole(object: &dyn Object, options: &DecodeOptions) -> Result<Image> {
    let mut bytes = room_for_file(options, object.size())?;
    object.read_at(0, &mut bytes)?;
    Ok(options.decode(bytes)?.with_path(object.path()))
}

fn no_room(path: &Path) -> Error {
    let cause = "it is the first file whose pixels fit neither in memory nor in the disk cache, \
                 so a shuffled epoch decodes files again for most tiles";
    let fix = "raise {}, or save the files as tiled TIFF";
    Error::new(ErrorKind::Io, cause).with_fix(fix, [Setting::DiskCache]).with_path(path)
}
