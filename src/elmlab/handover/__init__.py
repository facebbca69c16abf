"""The target `archive` packs studies into one zip file, from which a co-author can check them."""
