import os

BACKEND = os.environ.get("SHOP_BACKEND", "disk")
