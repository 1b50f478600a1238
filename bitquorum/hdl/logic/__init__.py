"""Small pieces of logic that many blocks are made of."""
