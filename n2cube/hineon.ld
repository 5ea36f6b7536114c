/* SPDX-License-Identifier: MIT */
/* C++ programs import this mangled name. */
_Z21dpuProcessNormalizionPaPhiiPffi = dpuProcessNormalizion;
