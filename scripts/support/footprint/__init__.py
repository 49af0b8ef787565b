"""The measurements of scripts/footprint."""
