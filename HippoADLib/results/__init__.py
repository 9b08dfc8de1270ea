"""Result folders and results.csv. Only the standard library is used, since Slicer reads them."""
