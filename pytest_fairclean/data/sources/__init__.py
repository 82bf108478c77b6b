"""Reading a file or another library's table, and handing it back in its own kind."""
