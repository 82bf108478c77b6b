"""Running fits side by side, and sparing those that were made before."""
