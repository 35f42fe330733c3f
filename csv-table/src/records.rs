//! Splits CSV text into cells. Unlike the `csv` crate, it drops the spaces around a cell and keeps
//! those within its quotes.

use std::borrow::Cow;

/// The last is the fence around a table that was copied from Markdown.
const COMMENT_MARKS: [&str; 4] = ["#", "%", "//", "```"];

#[derive(Clone)]
pub struct Records<'a> {
    rest: &'a str,
    /// The number of the line that comes next, from 1.
    pub line: usize,
    pub separator: char,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, separator: ',' }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn peek_line(&self) -> &'a str {
        self.rest.split(['\n', '\r']).next().unwrap_or_default()
    }

    pub fn skip_line(&mut self) {
        let rest = &self.rest[self.peek_line().len()..];
        self.rest = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
        self.line += 1;
    }

    /// Moves past the mark that starts a comment, and says whether there was one.
    pub fn skip_comment_mark(&mut self) -> bool {
        let start = self.rest.trim_start_matches(' ');
        let after = COMMENT_MARKS.iter().find_map(|mark| start.strip_prefix(mark));
        let after = after.filter(|after| !is_spreadsheet_error(after));
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    /// Moves to the next line that is neither empty nor a comment.
    pub fn skip_remarks(&mut self) {
        let is_empty = |line: &str| line.chars().all(|it| it.is_whitespace() || ",;|".contains(it));
        while !self.is_at_end() && (self.skip_comment_mark() || is_empty(self.peek_line())) {
            self.skip_line();
        }
    }

    /// The cells of the next line alone, so that a stray quote in a title can't swallow the table.
    pub fn peek_cells(&self, separator: char) -> Option<Vec<String>> {
        let mut cells = Vec::new();
        Records { separator, ..Records::new(self.peek_line()) }.read(&mut cells).ok()?;
        Some(cells.iter().map(|cell| cell.trim().into()).collect())
    }

    /// Reads the next record, which may span lines within quotes.
    pub fn read(&mut self, cells: &mut Vec<Cow<'a, str>>) -> Result<(), &'static str> {
        cells.clear();
        loop {
            self.skip_padding();
            cells.push(if self.rest.starts_with('"') {
                self.quoted()?
            } else {
                self.plain().into()
            });
            self.skip_padding();
            match self.rest.chars().next() {
                None | Some('\n' | '\r') => break,
                Some(_) if self.separator == ' ' => {}
                Some(next) if next == self.separator => self.rest = &self.rest[1..],
                Some(_) => return Err("text follows a closing quote"),
            }
        }
        self.skip_line();
        Ok(())
    }

    fn skip_padding(&mut self) {
        let separates = |next| next == self.separator && next != ' ';
        let is_padding =
            |next: char| next.is_whitespace() && !matches!(next, '\n' | '\r') && !separates(next);
        self.rest = self.rest.trim_start_matches(is_padding);
    }

    fn plain(&mut self) -> &'a str {
        let ends = |byte| matches!(byte, b'\n' | b'\r') || byte == self.separator as u8;
        let cell;
        (cell, self.rest) =
            self.rest.split_at(self.rest.bytes().position(ends).unwrap_or(self.rest.len()));
        cell.trim_end()
    }

    fn quoted(&mut self) -> Result<Cow<'a, str>, &'static str> {
        let (inside, mut end) = (&self.rest[1..], 0);
        loop {
            end += inside[end..].find('"').ok_or("a quote is not closed")?;
            if !inside[end + 1..].starts_with('"') {
                break;
            }
            end += 2;
        }
        let cell = &inside[..end];
        self.rest = &inside[end + 1..];
        self.line += cell.matches('\n').count();
        Ok(if cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.into() })
    }
}

/// Whether what follows a `#` makes it a cell such as `#VALUE!`, `#N/A` or `#####`, in any language.
fn is_spreadsheet_error(after: &str) -> bool {
    let end = after.find([',', ';', '\t', '|', ' ', '\n', '\r']).unwrap_or(after.len());
    let (cell, next) = after.split_at(end);
    let is_shouted = !cell.contains(char::is_lowercase);
    let is_overflow = cell.len() > 1
        && cell.bytes().all(|byte| byte == b'#')
        && next.starts_with([',', ';', '\t']);
    is_shouted && (cell.ends_with(['!', '?']) || cell.starts_with("N/") || cell == "NV")
        || is_overflow
}
