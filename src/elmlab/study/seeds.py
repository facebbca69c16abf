"""Seeds are hashed from names, so that no result depends on job order or on what else a config lists."""

from elmlab.common.files import digest


def seed_of(*names: object) -> int:
    """Hash the names into a 32-bit seed, which every scikit-learn estimator accepts."""
    return int(digest(*names)[:8], 16)
