//! Where two pictures differ, found cell by cell.

use std::collections::BTreeSet;

use nodgate_protocol::Region;

const CELL: usize = 8;
/// Of 255, in one colour.
const TOLERANCE: u8 = 2;
/// Cells this many apart, across and down, belong to one region.
const GAP: (usize, usize) = (4, 2);
/// What moves by itself, such as a clock's last digit, excuses the cells this many away.
const EXCUSED: (usize, usize) = (12, 2);
const MOST_REGIONS: usize = 20;

/// Three bytes for each pixel, row after row.
#[derive(Debug, Clone, PartialEq)]
pub struct Bitmap {
    pub width: usize,
    pub rgb: Vec<u8>,
}

/// By row, then by column.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cells(BTreeSet<(usize, usize)>);

impl Bitmap {
    pub fn height(&self) -> usize {
        self.rgb.len() / (3 * self.width.max(1))
    }

    fn row(&self, y: usize) -> &[u8] {
        self.rgb.get(y * self.width * 3..(y + 1) * self.width * 3).unwrap_or_default()
    }

    /// What only one of the two covers differs too.
    pub fn differences(&self, other: &Self) -> Cells {
        let mut cells = BTreeSet::new();
        for y in (0..self.height().max(other.height())).filter(|&y| self.row(y) != other.row(y)) {
            let (mut ours, mut theirs) = (self.row(y).chunks(CELL * 3), other.row(y).chunks(CELL * 3));
            for column in 0..self.width.max(other.width).div_ceil(CELL) {
                let (ours, theirs) = (ours.next().unwrap_or_default(), theirs.next().unwrap_or_default());
                let is_apart = |(ours, theirs): (&u8, &u8)| ours.abs_diff(*theirs) > TOLERANCE;
                if ours != theirs && (ours.len() != theirs.len() || ours.iter().zip(theirs).any(is_apart)) {
                    cells.insert((y / CELL, column));
                }
            }
        }
        Cells(cells)
    }

    /// Draws a red ring round a point.
    pub fn mark(&mut self, x: usize, y: usize) {
        const RADII: (usize, usize) = (18, 23);
        for row in y.saturating_sub(RADII.1)..(y + RADII.1).min(self.height()) {
            for column in x.saturating_sub(RADII.1)..(x + RADII.1).min(self.width) {
                if (RADII.0.pow(2)..RADII.1.pow(2))
                    .contains(&(row.abs_diff(y).pow(2) + column.abs_diff(x).pow(2)))
                {
                    self.rgb[(row * self.width + column) * 3..][..3].copy_from_slice(&[255, 0, 0]);
                }
            }
        }
    }
}

fn around(
    (row, column): (usize, usize),
    (across, down): (usize, usize),
) -> impl Iterator<Item = (usize, usize)> {
    (row.saturating_sub(down)..=row + down).flat_map(move |row| {
        (column.saturating_sub(across)..=column + across).map(move |column| (row, column))
    })
}

impl Cells {
    /// Those that differed `again` in a second pair of pictures, away from what is `restless`: different between
    /// two pictures of one side.
    pub fn confirmed(mut self, again: &Self, restless: &[Self]) -> Self {
        let is_restless = |cell| restless.iter().any(|own| own.0.contains(&cell));
        self.0.retain(|&cell| again.0.contains(&cell) && !around(cell, EXCUSED).any(is_restless));
        self
    }

    /// One rectangle for each group of neighbours, or one for all if they are many.
    pub fn regions(mut self) -> Vec<Region> {
        let mut groups = Vec::new();
        while let Some(first) = self.0.pop_first() {
            let mut group = vec![first];
            let mut next = 0;
            while let Some(&cell) = group.get(next).filter(|_| !self.0.is_empty()) {
                group.extend(around(cell, GAP).filter(|near| self.0.remove(near)));
                next += 1;
            }
            groups.push(group);
        }
        if groups.len() > MOST_REGIONS {
            groups = vec![groups.concat()];
        }
        groups.iter().filter_map(|group| bounds(group)).collect()
    }
}

fn bounds(cells: &[(usize, usize)]) -> Option<Region> {
    let span = |places: Vec<usize>| {
        let (first, last) = (places.iter().min()?, places.iter().max()?);
        Some(((first * CELL) as u32, ((last - first + 1) * CELL) as u32))
    };
    let (y, height) = span(cells.iter().map(|cell| cell.0).collect())?;
    let (x, width) = span(cells.iter().map(|cell| cell.1).collect())?;
    Some(Region { x, y, width, height })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picture(height: usize, dots: &[(usize, usize)]) -> Bitmap {
        let mut rgb = vec![255; 400 * height * 3];
        dots.iter().for_each(|(x, y)| rgb[(y * 400 + x) * 3] = 0);
        Bitmap { width: 400, rgb }
    }

    fn rectangles(cells: Cells) -> Vec<[u32; 4]> {
        cells.regions().iter().map(|own| [own.x, own.y, own.width, own.height]).collect()
    }

    #[test]
    fn neighbouring_differences_are_one_region_and_a_longer_page_is_another() {
        let cells = picture(80, &[]).differences(&picture(88, &[(1, 1), (20, 9), (300, 1)]));
        assert_eq!(rectangles(cells), [[0, 0, 24, 16], [296, 0, 8, 8], [0, 80, 400, 8]]);
    }

    #[test]
    fn what_moves_by_itself_is_no_difference_and_hides_no_other() {
        let (before, after) = (picture(80, &[(10, 1)]), picture(80, &[(30, 1), (300, 60)]));
        let before_again = picture(80, &[(50, 1)]);
        let cells = before
            .differences(&after)
            .confirmed(&before_again.differences(&after), &[before.differences(&before_again)]);
        assert_eq!(rectangles(cells), [[296, 56, 8, 8]]);
    }
}
