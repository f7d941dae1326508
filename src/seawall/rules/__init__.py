"""The built-in rules: one package for each pack, one module for each rule."""
