"""A team's own estimators and model functions, run as their script runs them."""
