//! The commands that move bytes without a kernel.

use spirula_base::Result;
use spirula_runtime::Memory;

use crate::conversion::Conversion;
use crate::memory::{Extent, Heap, Span};
use crate::order::{Stage, Use};
use crate::query::Results;

pub enum Transfer {
    /// Each from the first to the second.
    Copy(Vec<[Span; 2]>),
    Fill(Span, u32),
    Update(Span, Vec<u8>),
    /// The span starts where the first result goes.
    Queries(Results, Span),
    /// Each from the first device address to the second.
    Convert(Vec<(Conversion, [u64; 2])>),
}

impl Transfer {
    pub fn stage(&self) -> Stage {
        match self {
            Self::Copy(_) | Self::Queries(..) => Stage::Copy,
            Self::Fill(..) | Self::Update(..) => Stage::Clear,
            Self::Convert(_) => Stage::Convert,
        }
    }

    /// Tells `note` of each access, with its span unless it is by address.
    pub fn run(
        &self,
        heap: &Heap,
        mut note: impl FnMut(&Extent, Use, Option<&Span>),
    ) -> Result<()> {
        let mut open =
            |span: &Span, how| span.extent().inspect(|extent| note(extent, how, Some(span)));
        match self {
            Self::Copy(regions) => {
                for [from, to] in regions {
                    let (from, to) = (open(from, Use::CopyRead)?, open(to, Use::CopyWrite)?);
                    to.memory().copy_from(from.memory());
                }
            }
            Self::Fill(span, word) => fill(open(span, Use::ClearWrite)?.memory(), *word),
            Self::Update(span, bytes) => open(span, Use::ClearWrite)?.memory().write(bytes),
            Self::Queries(results, span) => {
                for place in results.places() {
                    open(
                        &Span { size: place.end - place.start, ..span.moved(place.start) },
                        Use::CopyWrite,
                    )?;
                }
                results.write(span.extent()?.memory());
            }
            Self::Convert(all) => {
                for (conversion, [from, to]) in all {
                    let from = heap.at_address(*from, conversion.size(conversion.from))?;
                    let to = heap.at_address(*to, conversion.size(conversion.to))?;
                    conversion.run(from.memory(), to.memory());
                    note(&from, Use::ConvertRead, None);
                    note(&to, Use::ConvertWrite, None);
                }
            }
        }
        Ok(())
    }
}

fn fill(target: Memory, word: u32) {
    const LONGEST_COPY: u64 = 16 << 10;
    target.store(0, 4, word.into());
    let mut filled = 4;
    while let (Some(done), Some(rest)) =
        (target.slice(0..filled.min(LONGEST_COPY)), target.slice(filled..target.size()))
    {
        rest.copy_from(done);
        filled += done.size();
    }
}
