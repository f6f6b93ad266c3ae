RATES = {}


def total():
    """
    >>> total()
    0
    """
    return 0
