"""Functions for a helper process to run. They are here so that it need not import a test module."""

from brats_viewer.core.errors import InputError


class Particular(InputError):
    def __init__(self, count, retry):
        super().__init__(f"There are {count} of them.")
        self.count, self.retry = count, retry


class Odd(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def fail_particularly(progress):
    raise Particular(3, lambda: None)


def fail_oddly(progress):
    raise Odd(1, 2)


def echo(value, progress):
    progress("echoing", 0.5)
    return value
