//! The files that were read and the macros that were expanded, so that an error can show both.

use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use spirula_base::{Error, IndexVec, Place, Result, index_type};

use crate::limits;
use crate::token::{Symbol, Symbols};

index_type! { pub struct ExpansionId; }

/// Finding a column takes a count of characters, which is not worth it further in than this.
const LONGEST_LINE: usize = 4096;
/// How many macros of a chain an error shows.
const MACROS_SHOWN: usize = 6;

/// Where a token is written. Offsets run through all the files, one after another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    pub start: u32,
    pub end: u32,
    /// The use of the macro in whose body it is written.
    pub expansion: Option<ExpansionId>,
}

struct Expansion {
    name: Symbol,
    used_at: Site,
    outermost: Site,
}

/// One reading of a file. However it was saved, line feeds part its lines.
pub struct File {
    pub name: String,
    pub text: Arc<str>,
    pub start: u32,
    pub included_at: Option<Site>,
    line_starts: OnceLock<Vec<u32>>,
    renumberings: Vec<Renumbering>,
}

/// What a `#line` directive says of the lines from `first` on.
struct Renumbering {
    first: u32,
    number: u32,
    name: Option<Arc<str>>,
}

#[derive(Default)]
pub struct Sources {
    pub files: Vec<File>,
    expansions: IndexVec<ExpansionId, Expansion>,
}

impl File {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            [0].into_iter().chain(breaks).collect()
        })
    }

    /// The line and the column, as an editor counts them.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let offset = offset - self.start;
        let line = self.line_starts().partition_point(|&start| start <= offset);
        let before = &self.text[self.line_starts()[line - 1] as usize..offset as usize];
        let column = if before.len() > LONGEST_LINE { 0 } else { before.chars().count() + 1 };
        (line as u32, column as u32)
    }

    /// The file's name and a line's number, as `#line` has set them.
    pub fn presumed(&self, line: u32) -> (&str, u32) {
        match self.renumberings[..self.renumberings.partition_point(|it| it.first <= line)].last() {
            Some(Renumbering { first, number, name }) => {
                (name.as_deref().unwrap_or(&self.name), number.saturating_add(line - first))
            }
            None => (&self.name, line),
        }
    }

    /// Gives a number to the line after the one that holds `offset`.
    pub fn renumber(&mut self, offset: u32, number: u32, name: Option<Arc<str>>) {
        let name = name.or_else(|| self.renumberings.last()?.name.clone());
        self.renumberings.push(Renumbering { first: self.position(offset).0 + 1, number, name });
    }
}

impl Sources {
    pub fn add(&mut self, name: &str, bytes: &[u8], included_at: Option<Site>) -> Result<&File> {
        let start = self.files.last().map_or(0, |last| last.start + last.text.len() as u32 + 1);
        limits::SOURCE_BYTES.check(u64::from(start) + bytes.len() as u64)?;
        let mut text = encoding_rs::UTF_8.decode(bytes).0;
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        self.files.push(File {
            name: name.to_owned(),
            text: text.into(),
            start,
            included_at,
            line_starts: OnceLock::new(),
            renumberings: Vec::new(),
        });
        Ok(&self.files[self.files.len() - 1])
    }

    pub fn file_index(&self, site: Site) -> usize {
        self.files.partition_point(|file| file.start <= site.start) - 1
    }

    pub fn file(&self, site: Site) -> &File {
        &self.files[self.file_index(site)]
    }

    pub fn dependencies(&self) -> Vec<String> {
        let included = self.files.iter().filter(|file| file.included_at.is_some());
        included.map(|file| file.name.clone()).collect::<IndexSet<_>>().into_iter().collect()
    }

    pub fn expand(&mut self, name: Symbol, used_at: Site) -> ExpansionId {
        self.expansions.push(Expansion { name, used_at, outermost: self.outermost(used_at) })
    }

    /// A site, the use of the macro that it is in, and so on outward. Macros that each end in the
    /// name of the next are not nested, so their chain has no limit of its own.
    fn chain(&self, site: Site) -> impl Iterator<Item = Site> {
        std::iter::successors(Some(site), |site| Some(self.expansions[site.expansion?].used_at))
            .take(limits::MACRO_DEPTH.most as usize + 1)
    }

    /// Where the author's code, outside any macro, led to a site.
    pub fn outermost(&self, site: Site) -> Site {
        site.expansion.map_or(site, |expansion| self.expansions[expansion].outermost)
    }

    /// From one site to another, in the innermost macro or file that holds both.
    pub fn join(&self, first: Site, last: Site) -> Site {
        let pairs = self.chain(first).filter_map(|first| {
            Some((first, self.chain(last).find(|last| last.expansion == first.expansion)?))
        });
        let mut in_order = pairs.filter(|&(first, last)| {
            first.start <= last.start && self.file_index(first) == self.file_index(last)
        });
        in_order.next().map_or(first, |(first, last)| Site { end: last.end, ..first })
    }

    pub fn place(&self, site: Site) -> Place {
        let file = self.file(site);
        let (line, column) = file.position(site.start);
        let (name, number) = file.presumed(line);
        let mut place = Place::line(name, number, column);
        let excerpt = file.text[file.line_starts()[line as usize - 1] as usize..].lines().next();
        place.excerpt = Some(excerpt.unwrap_or("").chars().take(2 * LONGEST_LINE).collect());
        let text = &file.text[(site.start - file.start) as usize..(site.end - file.start) as usize];
        place.width = Some(text.chars().count() as u32);
        place
    }

    /// Puts an error at a site, with the macros and the includes that lead there.
    pub fn blame(&self, symbols: &Symbols, mut error: Error, site: Site) -> Error {
        if error.place().is_some() {
            return error;
        }
        let (chain, outermost): (Vec<_>, _) = (self.chain(site).collect(), self.outermost(site));
        let bodies = chain.iter().rev().filter_map(|&site| Some((site, site.expansion?)));
        for (site, expansion) in bodies.take(MACROS_SHOWN) {
            let name = &symbols[self.expansions[expansion].name];
            error = error.with_related(format!("in the macro `{name}`"), self.place(site));
        }
        let mut file = self.file(outermost);
        for _ in 0..MACROS_SHOWN {
            let Some(site) = file.included_at else { break };
            error = error.with_related(format!("{} is included here", file.name), self.place(site));
            file = self.file(site);
        }
        error.at(self.place(outermost))
    }
}
