//! Qualcomm's conversions between arrays and cooperative matrices.

use super::model::*;
use super::shader::{Shader, subgroups};

#[test]
fn an_invocation_has_a_row_or_a_column() {
    let cases = [
        ('A', F32, [64, 8], F32, 64),
        ('A', F16, [16, 16], U32, 32),
        ('A', I8, [8, 32], I8, 8),
        ('B', F16, [16, 32], F16, 32),
        ('B', U8, [32, 16], U32, 64),
        ('B', F32, [8, 16], U32, 16),
        ('C', F16, [64, 16], U32, 64),
        ('C', I32, [16, 8], I32, 32),
    ];
    for (usage, t, [rows, columns], element, size) in cases {
        let teams = subgroups(2, size);
        let (lines, length) = if usage == 'B' { (columns, rows) } else { (rows, columns) };
        let count = length * t.size() / element.size();
        let body = format!(
            "{element} line[{count}];
             for (int i = 0; i < {count}; i++) line[i] = lines[ID * {count} + i];
             {usage}({t}, {rows}, {columns}) m; vectorToCoopmatQCOM(line, m);
             STORE(m, built, {rows}, {columns});
             LOAD(m, plain, {rows}, {columns}); coopmatToVectorQCOM(m, line);
             for (int i = 0; i < {count}; i++) extracted[ID * {count} + i] = line[i];"
        );
        let turn = |a, b| if usage == 'B' { (b, a) } else { (a, b) };
        let given = t.random(teams.invocations() * length, 1);
        let built = matrices([teams.count(), rows, columns], |team, row, column| {
            let (lane, at) = turn(row, column);
            given[(team * size + lane) * length + at]
        });
        let plain = t.random(built.len(), 2);
        let extracted = matrices([teams.count(), size, length], |team, lane, at| {
            let (row, column) = turn(lane, at);
            if lane < lines { plain[(team * rows + row) * columns + column] } else { 0.0 }
        });
        (Shader::new(teams, body).reads("lines", t, &given).seen_as(&element.to_string()))
            .writes("extracted", t, &extracted)
            .seen_as(&element.to_string())
            .reads("plain", t, &plain)
            .writes("built", t, &built)
            .check();
    }
}

#[test]
fn arrays_are_cast_and_cut_by_each_invocation() {
    let teams = subgroups(2, 8);
    let a = F16.random(teams.invocations() * 12, 1);
    let body = "float16_t halves[12]; float floats[6]; int words[6], some[2];
        for (int i = 0; i < 12; i++) halves[i] = a[ID * 12 + i];
        bitcastQCOM(halves, floats);
        bitcastQCOM(floats, words);
        extractSubArrayQCOM(words, int(ID % 5), some);
        for (int i = 0; i < 2; i++) cut[ID * 2 + i] = some[i];";
    let cut = matrices([teams.invocations(), 1, 4], |id, _, at| a[id * 12 + id % 5 * 2 + at]);
    Shader::new(teams, body).reads("a", F16, &a).writes("cut", F16, &cut).seen_as("int").check();
}
