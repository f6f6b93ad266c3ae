test:
	python -m unittest
