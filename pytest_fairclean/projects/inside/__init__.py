"""What runs inside each Python process of a copy, under the name `fairclean_inside`.

That Python may be the project's own, and older than ours. So of the rest of the package these
modules import only `scratch/write_events.py`, and at its start only the standard library.
"""
