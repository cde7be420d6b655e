//! Literal strings: bytes packed into words from the low end, then a zero byte.

use std::fmt;

/// A string operand. It may hold any bytes, since a long `OpSource` is cut in mid-character;
/// `Display` replaces those that are not UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiteralString<'a>(&'a [u32]);

impl<'a> LiteralString<'a> {
    /// The string at the start of `words` and the words after it, or `None` if it never ends.
    pub fn split(words: &'a [u32]) -> Option<(Self, &'a [u32])> {
        let last = words.iter().position(|word| word.to_le_bytes().contains(&0))?;
        Some((Self(&words[..=last]), &words[last + 1..]))
    }

    pub fn words(self) -> &'a [u32] {
        self.0
    }

    /// Whether only zeros follow the text, as the specification asks.
    pub(crate) fn is_padded_with_zeros(self) -> bool {
        let last = self.0.last().map_or([0; 4], |word| word.to_le_bytes());
        last.iter().skip_while(|&&byte| byte != 0).all(|&byte| byte == 0)
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> + 'a {
        self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
    }
}

impl fmt::Display for LiteralString<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.bytes().collect::<Vec<_>>()))
    }
}

/// The words of a string operand. A zero byte in `text` ends it.
pub fn encode_string(text: impl AsRef<[u8]>) -> Vec<u32> {
    let text = text.as_ref().split(|&byte| byte == 0).next().unwrap_or_default();
    let mut words = vec![0; text.len() / 4 + 1];
    for (index, &byte) in text.iter().enumerate() {
        words[index / 4] |= u32::from(byte) << (index % 4 * 8);
    }
    words
}
