//! The commands that are carried out in order.

use spirula_base::{Error, Result};

use super::Parser;
use super::buffer::number;
use crate::data::Number;
use crate::script::{BufferId, Command, Expectation, Test, Tolerance};

const TESTS: [(&str, Test); 6] = [
    ("EQ", Test::Equal),
    ("NE", Test::NotEqual),
    ("LT", Test::Less),
    ("LE", Test::AtMost),
    ("GT", Test::Greater),
    ("GE", Test::AtLeast),
];

impl Parser<'_> {
    /// "RUN" "TIMED_EXECUTION"? name integer integer integer | "COPY" name "TO" name
    /// | "EXPECT" name expectation | "REPEAT" integer command* "END"
    pub(super) fn command(&mut self, keyword: &str) -> Result<Command> {
        let at = self.words.last;
        Ok(match keyword {
            "RUN" => {
                self.words.eat("TIMED_EXECUTION");
                let pipeline = self.pipelines.find(&mut self.words)?;
                let mut count = || self.words.integer("three numbers of workgroups");
                Command::Run { at, pipeline, groups: [count()?, count()?, count()?] }
            }
            "COPY" => {
                let from = self.buffers.find(&mut self.words)?;
                self.words.expect("TO")?;
                Command::Copy { from, to: self.counterpart(from)? }
            }
            "EXPECT" => {
                let buffer = self.buffers.find(&mut self.words)?;
                Command::Expect { at, buffer, expectation: self.expectation(buffer)? }
            }
            _ => {
                let (count, mut body) = (self.words.integer("a count")?, Vec::new());
                while self.words.end_command().and_then(|()| self.words.is_in_block(at))? {
                    let keyword =
                        self.words.choice("command to repeat", &["RUN", "EXPECT", "COPY"], "")?;
                    body.push(self.command(keyword)?);
                }
                Command::Repeat { count, body }
            }
        })
    }

    /// Takes the name of a buffer of the same type and size as `first`.
    fn counterpart(&mut self, first: BufferId) -> Result<BufferId> {
        let second = self.buffers.find(&mut self.words)?;
        let [a, b] = [first, second].map(|id| &self.script.buffers[id]);
        let problem = if a.ty != b.ty {
            "have different types".to_owned()
        } else if a.count != b.count {
            format!("have different sizes: {} and {} bytes", a.size(), b.size())
        } else {
            return Ok(second);
        };
        Err(Error::usage(format!("`{}` and `{}` {problem}", a.name, b.name)))
    }

    /// expectation = "IDX" integer test number+ | "EQ_BUFFER" name | "RMSE_BUFFER" name "TOLERANCE" number
    fn expectation(&mut self, buffer: BufferId) -> Result<Expectation> {
        let known = ["IDX", "EQ_BUFFER", "RMSE_BUFFER"];
        match self.words.choice("expectation", &known, "EQ_HISTOGRAM_EMD_BUFFER")? {
            "IDX" => self.values(buffer),
            "EQ_BUFFER" => self.counterpart(buffer).map(Expectation::SameAs),
            _ => {
                let other = self.counterpart(buffer)?;
                self.words.expect("TOLERANCE")?;
                Ok(Expectation::CloseTo(other, self.words.take("a tolerance", magnitude)?))
            }
        }
    }

    fn values(&mut self, buffer: BufferId) -> Result<Expectation> {
        let offset: u64 = self.words.integer("a byte offset")?;
        let (test, buffer, mut values) = (self.test()?, &self.script.buffers[buffer], Vec::new());
        while values.is_empty() || self.words.has_more() {
            let value = number(&mut self.words, buffer.ty.component)?;
            let start = offset.saturating_add(buffer.ty.offset(values.len() as u64));
            if start.saturating_add(buffer.ty.component.bytes() as u64) > buffer.size() {
                let (name, size) = (&buffer.name, buffer.size());
                return Err(Error::usage(format!(
                    "this value would be at byte {start} of `{name}`, which has {size} bytes"
                )));
            }
            values.push((self.words.last, value));
        }
        Ok(Expectation::Values { offset, test, values })
    }

    /// test = "EQ" | "NE" | "LT" | "LE" | "GT" | "GE" | "TOLERANCE" (number "%"?)+ "EQ"
    fn test(&mut self) -> Result<Test> {
        let known = [&TESTS.map(|(name, _)| name)[..], &["TOLERANCE"]].concat();
        let name = self.words.choice("comparator", &known, "")?;
        if let Some((_, test)) = TESTS.into_iter().find(|&(known, _)| known == name) {
            return Ok(test);
        }
        let mut tolerances = Vec::new();
        while tolerances.is_empty() || !self.words.eat("EQ") {
            tolerances.push(self.words.take("a tolerance, and then EQ", |word| {
                match word.strip_suffix('%') {
                    Some(percent) => magnitude(percent).map(Tolerance::Percent),
                    None => magnitude(word).map(Tolerance::Absolute),
                }
            })?);
        }
        Ok(Test::Within(tolerances))
    }
}

fn magnitude(word: &str) -> Option<f64> {
    Number::parse(word).map(Number::as_float).filter(|&value| value >= 0.0)
}
