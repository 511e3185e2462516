//! Taking all scans of a file through its rows together, so that no more than a row of coefficients is ever held.

use std::ops::Range;

use crate::contents::Contents;
use crate::cursor::Gait;
use crate::frame::{MAX_COMPONENTS, Process};
use crate::idct::Block;
use crate::index::{Cell, Index, Mark, Marks};
use crate::planes::{Pixels, Region, Window};
use crate::row::Row;
use crate::scan::ScanReader;
use crate::sequential::RecentTables;
use crate::{Error, Flaw, Result};

/// How much of a file a reading judges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Every scan to its end, so that the verdict is the same for any region.
    Whole,
    /// No more than the region needs.
    Region,
}

/// Holds the memory that one file after another is decoded in.
#[derive(Default)]
pub struct Decoder {
    data: Vec<u8>,
    blocks: Vec<Block>,
    tables: RecentTables,
    planes: [Vec<u8>; MAX_COMPONENTS],
}

impl Decoder {
    /// Reads every scan to its end, and gives the worst thing that libjpeg would warn of.
    ///
    /// # Errors
    /// If that thing has cost pixels, as when the file is cut short.
    pub fn verify(&mut self, file: &[u8]) -> Result<Option<Flaw>> {
        let contents = Contents::of(file, &mut self.data)?;
        let is_progressive = contents.frame.process == Process::Progressive;
        let [rows, columns] = if is_progressive { contents.frame.mcu_grid() } else { [0, 0] };
        let mut row = Row::new(&contents.frame, 0..columns, &mut self.blocks);
        let reader =
            |number| ScanReader::new(&contents, number, Gait::Walks, &row, &mut self.tables);
        let mut readers = (0..contents.scans.len()).map(reader).collect::<Result<Vec<_>>>()?;
        read_rows(&mut readers, 0..rows, &mut row, |_, _| ())?;
        worst_flaw(&contents, &mut readers)
    }

    /// Pixels that cover `region`, which must lie in the image.
    ///
    /// An `index` is for this file alone. An empty one is filled, with up to that many bytes. It changes
    /// neither the pixels nor the errors.
    ///
    /// # Errors
    /// As [`verify`](Self::verify), and with [`Reach::Whole`] at a flaw that is not harmless too. With
    /// [`Reach::Region`], in a file of one scan, only damage up to the region counts.
    /// Also unless the file [is decodable](crate::Header::is_decodable).
    pub fn decode(
        &mut self,
        file: &[u8],
        region: &Region,
        index: Option<(&Index, usize)>,
        reach: Reach,
    ) -> Result<Pixels<'_>> {
        let contents = Contents::of(file, &mut self.data)?;
        let (frame, first_scan) = (&contents.frame, &contents.scans[0].0);
        let window = Window::around(frame, region)?;
        window.make_room(&mut self.planes)?;

        let has_one_scan = frame.is_whole_in(first_scan);
        // Restart markers are an index already.
        let index = index.filter(|_| !has_one_scan || first_scan.restart_interval == 0);
        let course = match (Course::new(&contents, has_one_scan, index), reach) {
            (course @ Course::Mark(..), _) | (course, Reach::Region) => course,
            (_, Reach::Whole) => Course::Without { may_leap: false },
        };
        let [rows, columns] = match course {
            _ if has_one_scan => window.mcus.clone(),
            Course::Follow(known) => known.cell.widen(window.mcus.clone(), frame.mcu_grid()[1]),
            _ => frame.mcu_grid().map(|len| 0..len),
        };
        let mut row = Row::new(frame, columns, &mut self.blocks);
        row.needs_ac = window.needs_ac();
        let reader =
            |(number, gait)| ScanReader::new(&contents, number, gait, &row, &mut self.tables);
        let mut readers =
            course.gaits(&contents).enumerate().map(reader).collect::<Result<Vec<_>>>()?;
        read_rows(&mut readers, rows, &mut row, |number, row| {
            window.transform(number, row, &contents.quantisation_tables, &mut self.planes)
        })?;

        let flaw = if reach == Reach::Whole { worst_flaw(&contents, &mut readers)? } else { None };
        if let Some(flaw) = flaw.filter(|flaw| !flaw.is_harmless()) {
            return Err(Error::Flawed(flaw));
        }
        let is_suspect = reach == Reach::Region && readers.iter().any(ScanReader::has_overrun);
        if let Course::Mark(cell, index) = course {
            index.0.get_or_init(|| {
                let data_len = contents.data.len() as u32;
                finish_marks(readers).map_or_else(Marks::default, |marks| Marks {
                    cell,
                    data_len,
                    marks,
                })
            });
        }
        if is_suspect {
            self.verify(file)?;
        }
        Ok(Pixels::new(window, &self.planes, flaw))
    }

    /// The bytes that are kept for the next file.
    pub fn capacity(&self) -> usize {
        let planes = self.planes.iter().map(Vec::capacity).sum::<usize>();
        self.data.capacity() + self.blocks.capacity() * size_of::<Block>() + planes
    }
}

/// What a reading does about an index.
#[derive(Clone, Copy)]
enum Course<'a> {
    Follow(&'a Marks),
    Mark(Cell, &'a Index),
    Without { may_leap: bool },
}

impl<'a> Course<'a> {
    fn new(contents: &Contents, has_one_scan: bool, index: Option<(&'a Index, usize)>) -> Self {
        let fits = |known: &Marks| {
            let lens = contents
                .scans
                .iter()
                .map(|(scan, _)| known.cell.lattice(&contents.frame, scan).len);
            known.data_len as usize == contents.data.len()
                && lens.sum::<usize>() == known.marks.len()
        };
        let course = index.and_then(|(index, bytes)| match index.0.get() {
            Some(known) => fits(known).then_some(Self::Follow(known)),
            None => Cell::within(bytes, contents).map(|cell| Self::Mark(cell, index)),
        });
        course.unwrap_or(Self::Without { may_leap: has_one_scan })
    }

    /// One for each scan.
    fn gaits(self, contents: &Contents) -> impl Iterator<Item = Gait<'a>> {
        let mut taken = 0;
        contents.scans.iter().map(move |(scan, _)| match self {
            Self::Follow(known) => {
                let lattice = known.cell.lattice(&contents.frame, scan);
                taken += lattice.len;
                Gait::Leaps(Some((lattice, &known.marks[taken - lattice.len..taken])))
            }
            Self::Mark(cell, _) => Gait::Marks(cell.lattice(&contents.frame, scan), Vec::new()),
            Self::Without { may_leap: true } => Gait::Leaps(None),
            Self::Without { may_leap: false } => Gait::Walks,
        })
    }
}

fn read_rows(
    readers: &mut [ScanReader],
    numbers: Range<usize>,
    row: &mut Row,
    mut take: impl FnMut(usize, &Row),
) -> Result<()> {
    for number in numbers {
        readers.iter_mut().try_for_each(|reader| reader.read_row(number, row))?;
        take(number, row);
        row.blocks.fill([0; 64]);
    }
    Ok(())
}

/// Reads on to the end of every scan.
fn worst_flaw(contents: &Contents, readers: &mut [ScanReader]) -> Result<Option<Flaw>> {
    readers.iter_mut().try_for_each(ScanReader::pass_to_end)?;
    Ok(readers.iter().map(|reader| reader.cursor.flaw).fold(contents.flaw, Ord::max))
}

/// Reads on to the end. `None` at any sign of damage.
fn finish_marks(readers: Vec<ScanReader>) -> Option<Box<[Mark]>> {
    let mut all = Vec::new();
    for mut reader in readers {
        reader.pass_to_end().ok().filter(|()| !reader.has_overrun())?;
        if let Gait::Marks(_, marks) = reader.cursor.gait {
            all.extend(marks);
        }
    }
    all.into_iter().collect()
}
