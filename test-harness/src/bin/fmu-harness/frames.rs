//! Messages from a process that runs an FMU to the one that watches over it. One that a crash has cut
//! short is never delivered.

const HEADER_BYTES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The path that the next `Open` or `Save` is for. Empty for standard output.
    Name,
    Open,
    /// Whole rows, for the file that is open.
    Rows,
    /// All of a file.
    Save,
    /// What the FMU has logged in the call that is under way.
    Said,
    /// That call has returned.
    Returned,
    /// The run has moved on.
    Alive,
    /// The work is done, with this result.
    Finished,
}
use Kind::{Alive, Finished, Name, Open, Returned, Rows, Said, Save};

const KINDS: [Kind; 8] = [Name, Open, Rows, Save, Said, Returned, Alive, Finished];

pub fn header(kind: Kind, content: &[u8]) -> [u8; HEADER_BYTES] {
    let [a, b, c, d] = (content.len() as u32).to_le_bytes();
    [kind as u8, a, b, c, d]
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
        KINDS.get(usize::from(kind)).map_or(Ok(()), |&kind| handle(kind, content))?;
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
        test_harness::overhear(move |text| match text {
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
