from pathlib import Path

import spirula

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"

HEADER = """#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_debug_printf : require
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e5m2 : require
"""


def shader(declarations, body, size=1):
    """`body` has `i`, the number of its invocation."""
    main = f"void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"
    return spirula.loads(f"{HEADER}layout(local_size_x = {size}) in;\n{declarations}\n{main}")


def mapping(source, result, expression):
    """Sets each `y[i]`."""
    return shader(
        f"""layout(binding = 0) buffer X {{ {source} x[]; }};
        layout(binding = 1) buffer Y {{ {result} y[]; }};""",
        f"y[i] = {expression};",
    )
