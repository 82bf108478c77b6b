"""What runs inside each Python process of a copy, under the name `fairclean_inside`.

That Python may be the project's own, and older than ours. So these modules import nothing from the
rest of the package, and those that run at its start use the standard library alone.
"""
