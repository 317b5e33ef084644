"""The register in the browser, and what is generated from it."""
