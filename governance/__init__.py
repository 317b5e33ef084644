"""Handrail: a self-hosted gate between AI agents and the world."""
