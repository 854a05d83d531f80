"""`calib.compare_many`."""


class Comparisons:
    pass


def compare_many() -> None:
    raise NotImplementedError
