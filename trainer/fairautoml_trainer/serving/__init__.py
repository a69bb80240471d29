"""The code that answers for a model. A copy ships inside every model, so what is served is what was audited.

The copy has another package name: import only relatively here, and only NumPy, pandas and a scorer's own library
(and in pyfunc.py, MLflow).
"""
