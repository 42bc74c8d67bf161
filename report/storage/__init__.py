"""What turnlens keeps in a study directory: outputs, caches and the records of who wrote them."""
