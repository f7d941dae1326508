"""The fence: the kernel keeps code that we cannot read from destroying files elsewhere."""
