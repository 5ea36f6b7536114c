# SPDX-License-Identifier: MIT
"""bind.py HEADER... OUT.c: has cffi write the binding of the public headers.

The C compiler then checks every structure and constant against the headers.
"""
import os
import re
import sys

import cffi  # type: ignore

*headers, output = sys.argv[1:]
builder = cffi.FFI()
for header in headers:
    with open(header) as file:
        text = file.read()
    # cffi has no preprocessor, but asks the compiler for the value of a macro
    # that is no plain number.
    text = re.sub(r"(?ms)^#ifdef __cplusplus$.*?^#endif$", "", text)
    text = re.sub(r"(?m)^(#define \w+) \D.*", r"\1 ...", text)
    builder.cdef(re.sub(r"(?m)^#(?!define \w+ ).*", "", text))

builder.cdef("""extern "Python" int run_operator(
    const struct accelq_op *, const void *const *, void *, void *);""")
builder.set_source("accelq._ffi", "".join(
    f"#include <{os.path.basename(header)}>\n" for header in headers))
builder.emit_c_code(output)
