FLAGS = set()
