"""Every part of the library beside its fastest peer. Run `python -m sweep` in benches/."""
