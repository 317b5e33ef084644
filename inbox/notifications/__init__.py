"""Telling people what waits, and agents what was decided. Sweeps find both, so a proposal pays nothing."""
