SECRET_KEY = "test"
TAX = 20
