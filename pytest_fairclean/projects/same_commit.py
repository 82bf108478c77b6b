"""Moved to `refusals`."""

from .refusals.same_commit import refuse_one_project_twice, refuse_todays_code_twice

__all__ = ["refuse_one_project_twice", "refuse_todays_code_twice"]
