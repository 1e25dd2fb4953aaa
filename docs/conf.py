"""The manual as a site. Its sources are the repository's own Markdown, so links are the same in both."""

import tomllib
from pathlib import Path

HERE = Path(__file__).parent

project = "neurogrow"
release = tomllib.loads((HERE.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]

extensions = ["myst_parser", "sphinx_external_toc"]
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "benchmarks/README.md"]
exclude_patterns = [".*"]  # or Sphinx walks the whole of .venv
external_toc_path = str(HERE / "contents.yaml")
myst_heading_anchors = 6

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False
