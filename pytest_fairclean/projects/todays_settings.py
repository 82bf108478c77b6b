"""Moved to `refusals`."""

from .refusals.todays_settings import refuse_todays_settings

__all__ = ["refuse_todays_settings"]
