"""From stored results to a site. pipeline.py has the steps, in order."""
