//! What the corpus lacks: every instruction, every enumerant and every float encoding, against
//! spirv-as and spirv-dis.

use std::fmt::Write;
use std::fs;

use anyhow::Result;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spirula_base::FloatFormat;
use spirula_spirv::grammar::{Kind, Row, Slot, Table};
use spirula_spirv::{ExtSet, FPEncoding, Opcode};

use super::Report;
use super::assembly::{same_assembly, same_disassembly};
use crate::corpus::{Corpus, Sample, tool};
use crate::files::scratch;
use crate::runner::output;

const PRELUDE: &str = "%uint = OpTypeInt 32 0\n%one = OpConstant %uint 1\n";

const SETS: [&str; 15] = [
    "GLSL.std.450",
    "OpenCL.std",
    "DebugInfo",
    "OpenCL.DebugInfo.100",
    "NonSemantic.Shader.DebugInfo.100",
    "NonSemantic.Graph.DebugInfo.1",
    "NonSemantic.DebugPrintf",
    "NonSemantic.ClspvReflection.7",
    "NonSemantic.VkspReflection.4",
    "SPV_AMD_gcn_shader",
    "SPV_AMD_shader_ballot",
    "SPV_AMD_shader_trinary_minmax",
    "TOSA.001000.1",
    "Arm.MotionEngine.100",
    "Arm.ExperimentalMLOperations.1",
];

pub(super) fn check(report: &mut Report, _: &[Sample], _: &Corpus) -> Result<()> {
    let mut modules = vec![("core".to_owned(), core())];
    modules.extend(SETS.map(|set| (set.to_owned(), extended(set))));
    modules.extend(FloatFormat::ALL.map(|format| (format.to_string(), floats(format))));
    let folder = scratch("grammar")?;
    let cases = modules.iter().map(|module| (module.0.as_str(), module));
    report.count(
        "both agree on a whole instruction set or float encoding",
        cases,
        |(name, text)| {
            let [written, binary, printed] =
                ["spvasm", "spv", "dis"].map(|it| folder.join(format!("{name}.{it}")));
            fs::write(&written, text)?;
            output(tool("spirv-as")?.arg(&written).arg("-o").arg(&binary))?;
            output(tool("spirv-dis")?.arg(&binary).arg("-o").arg(&printed))?;
            same_assembly(&written)?;
            same_disassembly(&binary)?;
            same_assembly(&printed)
        },
    );
    Ok(())
}

/// Each instruction once, and again for each further enumerant that is new to the module.
fn core() -> String {
    let mut writer = Writer { text: PRELUDE.to_owned(), ..Writer::default() };
    let special = [
        Opcode::TypeFloat,
        Opcode::ExtInstImport,
        Opcode::ExtInst,
        Opcode::ExtInstWithForwardRefsKHR,
    ];
    for row in
        Opcode::table().rows.iter().filter(|row| !special.contains(&Opcode(row.value as u16)))
    {
        let has_result = row.operands.iter().any(|slot| slot.kind == Kind::IdResult);
        writer.instruction(has_result, row.name, row);
    }
    writer.text
}

fn extended(set: &str) -> String {
    let text = format!("%set = OpExtInstImport \"{set}\"\n{PRELUDE}");
    let mut writer = Writer { text, ..Writer::default() };
    for row in ExtSet::named(set).table().map_or(&[][..], |table| table.rows) {
        writer.instruction(true, &format!("OpExtInst %uint %set {}", row.name), row);
    }
    writer.text
}

#[derive(Default)]
struct Writer {
    text: String,
    /// Each enumeration so far, with how many of its enumerants have been written.
    progress: Vec<(&'static Table, usize)>,
    wrote_new_enumerant: bool,
}

impl Writer {
    fn instruction(&mut self, has_result: bool, head: &str, row: &Row) {
        loop {
            if has_result {
                _ = write!(self.text, "%r{} = ", self.text.len());
            }
            self.text += head;
            self.operands(row.operands);
            self.text += "\n";
            if !std::mem::take(&mut self.wrote_new_enumerant) {
                break;
            }
        }
    }

    fn operands(&mut self, slots: &[Slot]) {
        for slot in slots {
            self.text += match slot.kind {
                Kind::IdResult => "",
                Kind::IdResultType => " %uint",
                Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => " %one",
                Kind::LiteralFloat => " 2.5",
                Kind::LiteralString => r#" "a \"b\" \\ é""#,
                Kind::LiteralSpecConstantOpInteger => " VectorShuffle %one %one 1 0",
                Kind::PairLiteralIntegerIdRef => " 3 %one",
                Kind::PairIdRefLiteralInteger => " %one 3",
                Kind::PairIdRefIdRef => " %one %one",
                Kind::Enum(table) => {
                    self.enumerant(table);
                    continue;
                }
                _ => " 8",
            };
        }
    }

    fn enumerant(&mut self, table: &'static Table) {
        let seen = self.progress.iter().position(|&(seen, _)| seen == table).unwrap_or_else(|| {
            self.progress.push((table, 0));
            self.progress.len() - 1
        });
        let written = &mut self.progress[seen].1;
        self.wrote_new_enumerant |= *written < table.rows.len();
        let row = &table.rows[*written % table.rows.len()];
        *written += 1;
        // spirv-dis stops with an internal error at this decoration's parameter.
        if row.name == "InitModeALTERA" {
            return self.enumerant(table);
        }
        _ = write!(self.text, " {}", row.name);
        self.operands(row.operands);
    }
}

/// Every pattern of a narrow format, and random ones of a wide format.
fn floats(format: FloatFormat) -> String {
    let encoding = FPEncoding::of(format).map(|encoding| encoding.to_string()).unwrap_or_default();
    let mut text = format!("%float = OpTypeFloat {} {encoding}\n", format.bits);
    let mut random = SmallRng::seed_from_u64(0);
    for index in 0..1 << format.bits.min(16) {
        let [low, high]: [u32; 2] = random.random();
        _ = match format.bits {
            64 => writeln!(text, "%c{index} = OpConstant %float !{low} !{high}"),
            32 => writeln!(text, "%c{index} = OpConstant %float !{low}"),
            _ if spirv_as_misreads(format, index) => Ok(()),
            _ => writeln!(text, "%c{index} = OpConstant %float !{index}"),
        };
    }
    text
}

/// Whether spirv-as refuses or misreads the text that spirv-dis prints for these bits.
fn spirv_as_misreads(format: FloatFormat, bits: u32) -> bool {
    let magnitude = format.decode(bits.into()).abs();
    match format {
        FloatFormat::UE8M0 => magnitude.is_nan(),
        FloatFormat::MXINT8 => magnitude == 2.0,
        // The subnormals.
        FloatFormat::E2M1 | FloatFormat::E2M3 => magnitude > 0.0 && magnitude < 1.0,
        FloatFormat::E3M2 => magnitude > 0.0 && magnitude < 0.25,
        _ => false,
    }
}
