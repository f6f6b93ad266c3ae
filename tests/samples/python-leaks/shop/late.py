# No test module imports this one as it loads.
RATES = {"EUR": 1}
