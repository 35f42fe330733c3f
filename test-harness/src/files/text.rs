//! From a file to its text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use quick_xml::events::Event;

pub const MOST_BYTES: u64 = 1 << 30;

/// As UTF-8, unless it has a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    decode(&read_bytes(path)?, UTF_8)
}

/// In the encoding that the file declares.
pub fn read_xml(path: &Path) -> Result<String> {
    let bytes = read_bytes(path)?;
    let declared = match quick_xml::Reader::from_reader(&bytes[..]).read_event() {
        Ok(Event::Decl(declaration)) => {
            declaration.encoding().and_then(|label| Encoding::for_label(label.ok()?.as_bytes()))
        }
        _ => None,
    };
    decode(&bytes, declared.map_or(UTF_8, Encoding::output_encoding))
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let too_large = || format!("it is past the limit of {} GiB", MOST_BYTES >> 30);
    let size = file.metadata()?.len();
    ensure!(size <= MOST_BYTES, too_large());
    let mut bytes = Vec::with_capacity(size as usize + 1);
    ensure!(file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MOST_BYTES, too_large());
    Ok(bytes)
}

fn decode(bytes: &[u8], encoding: &'static Encoding) -> Result<String> {
    let (text, _, malformed) = encoding.decode(bytes);
    ensure!(!malformed, "it is not {} text; save it as UTF-8", encoding.name());
    Ok(text.into_owned())
}
