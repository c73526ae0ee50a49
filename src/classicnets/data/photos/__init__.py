"""From image files to pixels: decoding, the cache, and reading batches from either."""
