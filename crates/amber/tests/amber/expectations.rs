//! Buffers' layouts, and what an `EXPECT` lets pass.

use crate::{passes, run};

#[test]
fn columns_are_padded_as_their_layout_asks() {
    passes(
        "BUFFER v DATA_TYPE vec3<int16> DATA 1 2 3 4 5 6 END
         BUFFER m DATA_TYPE mat2x2<float> STD140 DATA 1 2 3 4 END
         BUFFER tight DATA_TYPE mat2x2<float> DATA 1 2 3 4 END
         BUFFER a DATA_TYPE uint32[] STD140 WIDTH 1 HEIGHT 2 FILL 7
         EXPECT v IDX 0 EQ 1 2 3 4 5 6
         EXPECT v IDX 6 EQ 0 4
         EXPECT m IDX 16 EQ 3 4
         EXPECT tight IDX 8 EQ 3 4
         EXPECT a IDX 12 EQ 0
         EXPECT a IDX 16 EQ 7",
    );
}

#[test]
fn numbers_take_their_buffers_type() {
    passes(
        "BUFFER bytes DATA_TYPE uint8 SIZE 3 SERIES_FROM 254 INC_BY 1
         BUFFER wide DATA_TYPE int64 DATA 0xffffffffffffffff 9007199254740993 END
         BUFFER half DATA_TYPE float16 DATA 2051 -2051 1e9 END
         EXPECT bytes IDX 0 EQ 254 -1 0
         EXPECT wide IDX 0 EQ -1
         EXPECT wide IDX 8 NE 9007199254740992
         EXPECT half IDX 0 EQ 2050 -2050 65504",
    );
}

#[test]
fn each_comparison_passes_and_fails() {
    for (holds, fails) in [
        ("IDX 0 EQ 100 -0.1", "IDX 0 EQ 100.00001"),
        ("IDX 0 NE 99", "IDX 0 NE 100"),
        ("IDX 0 LT 101", "IDX 0 LT 100"),
        ("IDX 0 LE 100", "IDX 0 LE 99"),
        ("IDX 0 GT 99", "IDX 0 GT 100"),
        ("IDX 0 GE 100", "IDX 0 GE 101"),
        ("IDX 0 TOLERANCE 0.5 EQ 100.5", "IDX 0 TOLERANCE 0.5 EQ 100.6"),
        ("IDX 0 TOLERANCE 50% EQ 200", "IDX 0 TOLERANCE 50% EQ 50"),
        ("IDX 0 TOLERANCE 0 1 EQ 100 0", "IDX 0 TOLERANCE 1 0 EQ 100 0"),
        ("IDX 0 NE nan", "IDX 0 TOLERANCE 1% EQ inf"),
        ("EQ_BUFFER a", "EQ_BUFFER b"),
        ("RMSE_BUFFER b TOLERANCE 1.42", "RMSE_BUFFER b TOLERANCE 1.41"),
    ] {
        let report = run(&format!(
            "BUFFER a DATA_TYPE vec2<float> DATA 100 -0.1 END
             BUFFER b DATA_TYPE vec2<float> DATA 102 -0.1 END
             EXPECT a {fails}
             EXPECT a {holds}"
        ));
        let lines: Vec<_> =
            report.unwrap().failures.iter().map(|it| it.place().unwrap().line).collect();
        assert_eq!(lines, [Some(4)], "{holds}, but not {fails}");
    }
}

#[test]
fn a_failure_points_at_the_first_wrong_value() {
    let report = run("BUFFER a DATA_TYPE int32 DATA 1 2 3 END\nEXPECT a IDX 0 EQ 1 5 6").unwrap();
    assert_eq!(
        report.failures[0].to_string(),
        "test.amber:3:21: `a` has 2 at byte 4, but should have 5; 2 of the 3 values are wrong"
    );
}
