"""What `calib.plan` returns."""


class Plan:
    pass
