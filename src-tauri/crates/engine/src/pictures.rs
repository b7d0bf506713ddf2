//! A run's pictures. Each is a PNG file named by its content, with a record of what is where on it.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use nodgate_core::evidence::pixels::Bitmap;
use nodgate_protocol::{Context, Home, PictureSpot, Region, RunId};

use crate::browser::Element;
use crate::error::EngineResult;
use crate::records;

/// Of the data folder. It also holds what is remembered of each tree's pages and tests.
pub const FOLDER: &str = "evidence";
const LARGEST_FILE: u64 = 64 << 20;
const MOST_PIXELS: usize = 1280 * 6000;

pub fn folder(home: &Home, run: &RunId) -> PathBuf {
    home.private().join(FOLDER).join(run.as_str())
}

/// A plain file that sandboxed code left in `folder`, once that code has ended. A link is not followed.
pub fn read_left(folder: &Path, name: &str) -> Option<Vec<u8>> {
    let file = folder.join(crate::git::tree::plain_name(name.as_bytes()).filter(|name| !name.contains('/'))?);
    file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST_FILE)?;
    let mut content = Vec::new();
    std::fs::File::open(file).ok()?.read_to_end(&mut content).ok().map(|_| content)
}

/// Returns its path, or `None` if it is no picture of ours.
pub fn keep(folder: &Path, content: &[u8], elements: &[Element]) -> EngineResult<Option<String>> {
    if reader(content).is_none() {
        return Ok(None);
    }
    crate::platform::create_private(folder)?;
    let file = folder.join(format!("{}.png", git2::Oid::hash_object(git2::ObjectType::Blob, content)?));
    records::replace(&file, content, records::Kind::Private).context("keep a picture")?;
    if !elements.is_empty() {
        records::save(&file.with_extension("json"), &elements)?;
    }
    Ok(Some(file.to_string_lossy().into_owned()))
}

fn reader(content: &[u8]) -> Option<png::Reader<Cursor<&[u8]>>> {
    let reader = png::Decoder::new(Cursor::new(content)).read_info().ok()?;
    let info = reader.info();
    let is_ours = matches!(info.color_type, png::ColorType::Rgb | png::ColorType::Rgba)
        && info.bit_depth == png::BitDepth::Eight;
    (is_ours && (info.width as usize).saturating_mul(info.height as usize) <= MOST_PIXELS).then_some(reader)
}

pub fn load(path: &str) -> EngineResult<Bitmap> {
    let content = std::fs::read(path)?;
    let mut reader = reader(&content).ok_or("it is damaged").context("read a picture")?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut bytes).context("read a picture")?;
    if frame.color_type == png::ColorType::Rgba {
        bytes = bytes.chunks(4).flat_map(|pixel| &pixel[..3]).copied().collect();
    }
    Ok(Bitmap { width: frame.width as usize, rgb: bytes })
}

/// The picture with a ring round the spot.
pub fn marked(spot: &PictureSpot) -> EngineResult<Vec<u8>> {
    let mut bitmap = load(&spot.picture)?;
    bitmap.mark(spot.x as usize, spot.y as usize);
    let mut content = Vec::new();
    let mut encoder = png::Encoder::new(&mut content, bitmap.width as u32, bitmap.height() as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&bitmap.rgb))
        .context("mark a picture")?;
    Ok(content)
}

/// The smallest element that covers the spot.
pub fn element_at(spot: &PictureSpot) -> Option<String> {
    let elements: Vec<Element> = records::load(&Path::new(&spot.picture).with_extension("json")).ok()??;
    let covers = |Region { x, y, width, height }| {
        (x..x.saturating_add(width)).contains(&spot.x) && (y..y.saturating_add(height)).contains(&spot.y)
    };
    let under = elements.into_iter().filter(|element| covers(element.region));
    under
        .min_by_key(|element| u64::from(element.region.width) * u64::from(element.region.height))
        .map(|own| own.label)
}
