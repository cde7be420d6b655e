//! Shaders, bindings and commands.

use spirula_amber::Script;

use crate::{ADD, passes, run_script, with_shader};

/// A pipeline `p` with `more` after its `ATTACH add`, and then `commands`.
fn pipeline(start: i32, more: &str, commands: &str) -> String {
    let lines = format!(
        "PIPELINE compute p
           BIND BUFFER start AS push_constant
           BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
           ATTACH add {more}
         END
         {commands}"
    );
    with_shader(start, &lines)
}

#[test]
fn commands_run_in_order() {
    let commands = "BUFFER copy DATA_TYPE int32 SIZE 4 FILL 0
        RUN p 1 1 1
        COPY words TO copy
        REPEAT 3
          RUN TIMED_EXECUTION p 1 1 1
          EXPECT words IDX 4 GT 21
        END
        EXPECT copy IDX 0 EQ 10 21 31 40
        EXPECT words IDX 0 EQ 10 24 34 40";
    passes(&pipeline(1, "", commands));
}

#[test]
fn a_constant_gets_the_bits_that_the_script_gives() {
    for value in ["int32 -2", "uint32 0xfffffffe"] {
        let more =
            format!("ENTRY_POINT main \\\n SPECIALIZE 0 AS {value} SPECIALIZE 77 AS float 1.5");
        passes(&pipeline(0, &more, "RUN p 1 1 1\nEXPECT words IDX 0 EQ 8 18 30"));
    }
}

#[test]
fn a_required_subgroup_size_wins_over_the_callers() {
    for (setting, size) in
        [("FULLY_POPULATED on", 8), ("REQUIRED_SIZE 16", 16), ("REQUIRED_SIZE MAX", 128)]
    {
        let more = format!("SPECIALIZE 1 AS int32 1\nSUBGROUP add\n{setting}\nEND");
        passes(&pipeline(0, &more, &format!("RUN p 1 1 1\nEXPECT words IDX 0 EQ {}", 11 + size)));
    }
}

#[test]
fn a_derived_pipeline_replaces_bindings_and_offsets_add_up() {
    let commands = "DERIVE_PIPELINE q FROM p
          BIND BUFFER_ARRAY start words AS storage_dynamic DESCRIPTOR_SET 0 BINDING 0 \\
            OFFSET 0 4 DESCRIPTOR_OFFSET 0 4 DESCRIPTOR_RANGE -1 4
        END
        RUN q 1 1 1
        EXPECT words IDX 0 EQ 10 20 31 40";
    passes(&pipeline(0, "SPECIALIZE 2 AS int32 1", commands));
}

#[test]
fn robust_access_clamps_what_is_otherwise_dropped() {
    let robust = "\nSHADER_OPTIMIZATION add\n--merge-return\n--graphics-robust-access\nEND";
    for (start, more, words) in
        [(9, "", "10 20 30 40"), (9, robust, "10 20 30 41"), (-9, robust, "11 20 30 40")]
    {
        passes(&pipeline(start, more, &format!("RUN p 1 1 1\nEXPECT words IDX 0 EQ {words}")));
    }
}

#[test]
fn shaders_and_data_may_come_from_files_beside_the_script() {
    let folder = tempfile::Builder::new().prefix("mes données ").tempdir().unwrap();
    let binary = spirula_spirv::Module::assemble("add", ADD).unwrap().to_bytes();
    let hexadecimal: String = binary.iter().map(|byte| format!("{byte:#04x} ")).collect();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("add.spv", &binary);
    write("add.hex", format!("\u{feff}{hexadecimal}\r\n").as_bytes());
    write("début #1.bin", &[1, 0, 0, 0]);
    write("words.txt", "\u{feff}1 2 # é\r3\r\n".as_bytes());
    for shader in [
        "SHADER compute add SPIRV-BIN FILE add.spv".to_owned(),
        "SHADER compute add SPIRV-HEX FILE \"add.hex\"".to_owned(),
        format!("SHADER multi add SPIRV-HEX\n{hexadecimal}\nEND"),
        format!("VIRTUAL_FILE a/b\n{ADD}END\nSHADER compute add SPIRV-ASM VIRTUAL_FILE a/b"),
    ] {
        let script = format!(
            "\u{feff}#!amber\n{shader} # é
             BUFFER start DATA_TYPE int32 SIZE 1 FILE BINARY \"début #1.bin\"
             BUFFER words DATA_TYPE int32 SIZE 3 FILE TEXT words.txt
             PIPELINE compute p
               ATTACH add \\
                 ENTRY_POINT main
               BIND BUFFER start AS push_constant
               BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
             END
             RUN p 1 1 1
             EXPECT words IDX 0 EQ 1 3 4"
        );
        for line_end in ["\r\n", "\r"] {
            write("test.amber", script.replace('\n', line_end).as_bytes());
            let report =
                run_script(&Script::read(&folder.path().join("test.amber")).unwrap()).unwrap();
            assert_eq!((report.expectations, report.failed), (1, 0));
        }
    }
}
