"""`calib splits`."""


def splits() -> None:
    raise NotImplementedError
