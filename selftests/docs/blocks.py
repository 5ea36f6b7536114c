# SPDX-License-Identifier: MIT
"""blocks.py DIR PAGE...: copy each code block of the pages to a file in DIR.

For each block, this prints its file's name, page, line and language.
"""
import sys
from pathlib import Path

from markdown_it import MarkdownIt

folder, *pages = map(Path, sys.argv[1:])
for page in pages:
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type in ("fence", "code_block"):
            line = token.map[0] + 1
            name = f"{page.stem}-{line}"
            (folder / name).write_text(token.content, encoding="utf-8")
            print(name, page, line, token.info.strip() or "none")
