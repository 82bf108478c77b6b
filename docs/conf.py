"""The site's settings. Its source is the whole repository, so that every link works as in a clone.

sphinx-build -W -c docs . build/site
"""

project = html_title = "pytest-fairclean"
root_doc = "docs/index"
include_patterns = ["docs/**", "benchmarks/**.md", "examples/**.md", "C*.md"]
exclude_patterns = ["**/.pytest_cache"]

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
html_theme = "furo"
html_show_copyright = False

# Docstrings mark code as Markdown does, and describe several arguments in one line.
default_role = "literal"
napoleon_use_param = napoleon_use_keyword = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
add_module_names = False


def show_examples_as_code(app, what, name, obj, options, lines):
    lines[:] = ["Example::\n" if line == "Example:" else line for line in lines]
    lines[:] = "\n".join(lines).split("\n")


def setup(app):
    app.connect("autodoc-process-docstring", show_examples_as_code, priority=0)  # before Napoleon
