"""Infrastructure shared by `extract`, `stats` and `report`. It imports none of them."""
