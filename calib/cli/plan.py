"""`calib plan`."""


def plan() -> None:
    raise NotImplementedError
