//! Messages from a process that runs an FMU to the one that watches over it. One that a crash has cut
//! short is never delivered.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::importer::log::overhear;

pub const HEADER_BYTES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// What the FMU has logged in the call that is under way.
    Said,
    /// That call has returned.
    Returned,
    /// The runs of a request have begun.
    Alive,
    /// The work is done, with this result.
    Finished,
    /// It could not begin, for this reason.
    Failed,
    /// Part of the work's results. The number says which, to whoever asked for the work.
    Result(u8),
}
use Kind::{Alive, Failed, Finished, Returned, Said};

const KINDS: [Kind; 5] = [Said, Returned, Alive, Finished, Failed];

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(value)?)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    Ok(postcard::from_bytes(bytes)?)
}

pub fn header(kind: Kind, content: &[u8]) -> [u8; HEADER_BYTES] {
    let [a, b, c, d] = (content.len() as u32).to_le_bytes();
    let code = match kind {
        Kind::Result(part) => KINDS.len() as u8 + part,
        _ => KINDS.iter().take_while(|&&it| it != kind).count() as u8,
    };
    [code, a, b, c, d]
}

/// Hands the whole frames at the start of `bytes` to `handle`, and removes them.
pub fn drain<E>(
    bytes: &mut Vec<u8>,
    mut handle: impl FnMut(Kind, &[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let mut rest = &bytes[..];
    while let Some((&[kind, a, b, c, d], after)) = rest.split_first_chunk()
        && let Some((content, after)) =
            after.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize)
    {
        let known = KINDS.get(usize::from(kind)).copied();
        handle(known.unwrap_or_else(|| Kind::Result(kind - KINDS.len() as u8)), content)?;
        rest = after;
    }
    bytes.drain(..bytes.len() - rest.len());
    Ok(())
}

/// What an FMU logged in a call from which it has not returned.
#[derive(Default)]
pub struct LastWords(Vec<String>);

impl LastWords {
    const MOST: usize = 10;

    /// Makes this process send them with `send`.
    pub fn pass_on(send: impl Fn(Kind, &[u8]) + Send + 'static) {
        overhear(move |text| match text {
            Some(text) => send(Said, text.as_bytes()),
            None => send(Returned, &[]),
        });
    }

    pub fn hear(&mut self, kind: Kind, content: &[u8]) {
        match kind {
            Said => self.0.push(String::from_utf8_lossy(content).into_owned()),
            Returned => self.0.clear(),
            _ => {}
        }
        self.0.drain(..self.0.len().saturating_sub(Self::MOST));
    }

    /// The problem, and the words if there are any.
    pub fn after(&self, problem: &str) -> String {
        if self.0.is_empty() {
            problem.into()
        } else {
            format!("{problem}, after it logged: {}", self.0.join("; "))
        }
    }
}
