"""Claim, perform, record. The claim is committed before the effect, and nothing uncertain is repeated."""
