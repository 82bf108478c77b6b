"""What a check records beside its verdict."""
