"""Reports as files: HTML, Markdown and JSON."""
